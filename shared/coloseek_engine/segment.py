"""A segment: each channel's rows for some images, as arrays that are never changed. And making one."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from coloseek_engine.arrays import Arrays, frozen, group, nest
from coloseek_engine.channel import Channel, Table
from coloseek_engine.model import Model
from coloseek_engine.recipe import Recipe

MAX_ROWS = 2**16  # so that a channel can keep a row's number in 16 bits
RowMask = NDArray[np.bool_]


class Segment:
    """`segment[channel]` is that channel's table."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = {name: frozen(array) for name, array in arrays.items()}
        self.recipe = Recipe.from_arrays(arrays)
        self.sizes = self.arrays["sizes"]  # (rows, 2): width and height of the working copies
        self._tables = {it.name: it.channel.open_table(group(it.name, self.arrays)) for it in self.recipe.ingredients}

    def __getitem__(self, channel: Channel[Any, Table]) -> Table:
        return cast(Table, self._tables[channel.name])

    @property
    def rows(self) -> int:
        return len(self.sizes)

    def row(self, number: int) -> Arrays:
        """What `encode_image` gave for that image."""
        row = {"size": self.sizes[number]}
        for it in self.recipe.ingredients:
            row |= nest(it.name, it.channel.row(self[it.channel], number))
        return row


def encode_image(model: Model, described: Arrays) -> Arrays:
    """One image's row, from what `describe` gave by the model's recipe."""
    row = {"size": described["size"].copy()}
    for it in model.recipe.ingredients:
        row |= nest(it.name, it.channel.encode(model[it.channel], group(it.name, described)))
    return row


def build_segment(model: Model, rows: Sequence[Arrays]) -> Arrays:
    """The arrays of a segment with these rows, in this order."""
    if not 0 < len(rows) <= MAX_ROWS:
        raise ValueError(f"a segment holds 1 to {MAX_ROWS} images, not {len(rows)}")
    arrays = model.recipe.to_arrays() | {"sizes": np.array([row["size"] for row in rows])}
    for it in model.recipe.ingredients:
        arrays |= nest(it.name, it.channel.build(model[it.channel], [group(it.name, row) for row in rows]))
    return arrays


def merge_segments(model: Model, parts: Sequence[tuple[Segment, RowMask]]) -> Arrays:
    """The arrays of a segment with the rows that the masks keep, in the order given."""
    return build_segment(model, [segment.row(row) for segment, keep in parts for row in np.flatnonzero(keep).tolist()])
