"""The pattern channel. Its settings are a `PatternTraining` as JSON."""

from collections.abc import Sequence

import numpy as np

from coloseek.types.pattern_training import PatternTraining
from coloseek_engine.arrays import Arrays, nest
from coloseek_engine.channel import Channel, Sample, SecondView
from coloseek_engine.channels.pattern.codebook import PatternCodebook
from coloseek_engine.channels.pattern.lists import place_lists
from coloseek_engine.channels.pattern.table import PatternTable, build_pattern_table, encode_patterns
from coloseek_engine.channels.pattern.training import train_patterns
from coloseek_engine.channels.pattern.windows import Patterns, cut_patterns
from coloseek_engine.imaging.picture import Picture


class PatternChannel(Channel[PatternCodebook, PatternTable]):
    name = "pattern"
    version = 2
    has_lists = True

    def describe(self, picture: Picture, settings: str) -> Arrays:
        return cut_patterns(picture.pixels)._asdict()

    def study(self, described: Arrays, picture: Picture, view: SecondView | None) -> Arrays:
        return {name: array.copy() for name, array in described.items()}

    def fit(self, sample: Sample, settings: str) -> Arrays:
        own, stand_ins = ([Patterns(**it) for it in part] for part in (sample.own, sample.stand_ins))
        training = PatternTraining.from_json(settings or "{}")
        return train_patterns(own, stand_ins, training, np.random.default_rng(sample.seed)).to_arrays()

    def grow(self, fitted: PatternCodebook, rows: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
        table = PatternTable(**build_pattern_table(rows))
        return nest("lists", place_lists(fitted.lists.maps, table.cells, table.projections(fitted), rng))

    def open_model(self, arrays: Arrays) -> PatternCodebook:
        return PatternCodebook.from_arrays(arrays)

    def encode(self, fitted: PatternCodebook, described: Arrays) -> Arrays:
        return encode_patterns(fitted, Patterns(**described))

    def build(self, fitted: PatternCodebook, rows: Sequence[Arrays]) -> Arrays:
        return build_pattern_table(rows)

    def open_table(self, arrays: Arrays) -> PatternTable:
        return PatternTable(**arrays)

    def row(self, table: PatternTable, number: int) -> Arrays:
        return table.row(number)


PATTERN = PatternChannel()
