"""A segment's whole-image features: one column each, with a row per image."""

from collections.abc import Sequence

import numpy as np

from coloseek.arrays import Array, Arrays, group, nest
from coloseek.model.features import FeatureModel


def build_feature_table(feature_model: FeatureModel, rows: Sequence[Arrays]) -> Arrays:
    return nest("columns", {name: np.array([row[name] for row in rows]) for name in rows[0]})


class FeatureTable:
    def __init__(self, arrays: Arrays) -> None:
        self.columns = group("columns", arrays)

    @property
    def vectors(self) -> Array:
        """(rows, dimensions) int8: the default vectors."""
        return self.columns["vector"]

    def row(self, number: int) -> Arrays:
        """What `FeatureModel.encode` gave for that image."""
        return {name: column[number] for name, column in self.columns.items()}
