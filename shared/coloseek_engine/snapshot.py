"""One generation of a collection, opened for searching."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek_engine.arrays import Array, frozen
from coloseek_engine.model import Model
from coloseek_engine.segment import RowMask, Segment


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

    @cached_property
    def working_sizes(self) -> Array:
        return frozen(np.concatenate([segment.sizes for segment in self.segments]))

    def spans(self) -> Iterator[tuple[Segment, slice]]:
        """Each segment with its rows."""
        return zip(self.segments, map(slice, self.starts[:-1], self.starts[1:]), strict=True)

    def split(self, rows: Array) -> Iterator[tuple[Segment, Array, Array]]:
        """Each segment that holds some of `rows`, with their positions in `rows` and their numbers in the segment."""
        if (rows[1:] >= rows[:-1]).all():
            order, ascending = np.arange(len(rows)), rows
        else:
            order = rows.argsort(kind="stable")
            ascending = rows[order]
        cuts = ascending.searchsorted(self.starts).tolist()
        for segment, start, first, last in zip(self.segments, self.starts, cuts, cuts[1:], strict=False):
            if first < last:
                yield segment, order[first:last], ascending[first:last] - start
