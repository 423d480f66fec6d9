"""The features channel. Its settings are the added specs, with spaces between."""

from collections.abc import Sequence

from coloseek_engine.arrays import Arrays
from coloseek_engine.channel import Channel, Sample, SecondView
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.features.registry import summarize_picture
from coloseek_engine.channels.features.table import FeatureTable, build_feature_table
from coloseek_engine.imaging.picture import Picture


class FeatureChannel(Channel[FeatureModel, FeatureTable]):
    name = "features"
    version = 3

    def describe(self, picture: Picture, settings: str) -> Arrays:
        return summarize_picture(picture, settings.split())

    def study(self, described: Arrays, picture: Picture, view: SecondView | None) -> Arrays:
        return {name: array.copy() for name, array in described.items()}

    def fit(self, sample: Sample, settings: str) -> Arrays:
        return FeatureModel.fit(sample.own, settings.split()).to_arrays()

    def open_model(self, arrays: Arrays) -> FeatureModel:
        return FeatureModel.from_arrays(arrays)

    def encode(self, fitted: FeatureModel, described: Arrays) -> Arrays:
        return fitted.encode(described)

    def build(self, fitted: FeatureModel, rows: Sequence[Arrays]) -> Arrays:
        return build_feature_table(fitted, rows)

    def open_table(self, arrays: Arrays) -> FeatureTable:
        return FeatureTable(arrays)

    def row(self, table: FeatureTable, number: int) -> Arrays:
        return table.row(number)


FEATURES = FeatureChannel()
