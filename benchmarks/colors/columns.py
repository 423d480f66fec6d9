"""Snapshots that hold nothing but color maps, and so can be made at any size."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from coloseek_engine.arrays import Arrays, frozen
from coloseek_engine.model import Model
from coloseek_engine.segment import Segment
from coloseek_engine.snapshot import Snapshot


@dataclass(frozen=True)
class _Colors:
    rows: int
    colors: Arrays

    def __getitem__(self, _channel: object) -> Arrays:
        return self.colors


def snapshot_of(columns: Arrays, rows: int, segments: int = 1) -> Snapshot:
    """The columns are repeated to fill the rows. Every image is 100 by 100, so boxes are in percent."""
    parts = [
        _Colors(len(own), {name: frozen(column[own % len(column)]) for name, column in columns.items()})
        for own in np.array_split(np.arange(rows), segments)
    ]
    ids = [f"{row:03}" for row in range(rows)]
    sizes = np.full((rows, 2), 100)
    return Snapshot(cast(Model, None), cast(list[Segment], parts), ids, sizes, np.ones(rows, bool))


def stacked(maps: list[Arrays]) -> Arrays:
    return {name: np.array([one[name] for one in maps]) for name in maps[0]}
