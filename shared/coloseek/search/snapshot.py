"""One generation of a collection, opened for searching."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek.arrays import Array
from coloseek.index.segment import RowMask, Segment
from coloseek.model.model import Model


@dataclass(frozen=True)
class Snapshot:
    """Rows are numbered through the segments in order."""

    model: Model
    segments: Sequence[Segment]
    ids: Sequence[str]
    sizes: Array  # (rows, 2): width and height of the originals
    live: RowMask

    @cached_property
    def starts(self) -> Array:
        return np.cumsum([0] + [segment.rows for segment in self.segments])

    def spans(self) -> Iterator[tuple[Segment, slice]]:
        """Each segment with its rows."""
        return zip(self.segments, map(slice, self.starts[:-1], self.starts[1:]), strict=True)

    def locate(self, row: int) -> tuple[Segment, int]:
        """A row's segment, and its number there."""
        number = int(self.starts.searchsorted(row, side="right")) - 1
        return self.segments[number], int(row - self.starts[number])
