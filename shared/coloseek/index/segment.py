"""A segment: the coded windows and thumbnails of some images, as named arrays that are never changed.

Everything is stored image by image, so that scoring an image reads one stretch. `Lists` adds the other direction.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coloseek.arrays import Array, Arrays, Pixels, frozen, group
from coloseek.index.lists import Lists
from coloseek.windows.extraction import KINDS

RowMask = NDArray[np.bool_]


@dataclass(frozen=True)
class WindowTable:
    """The windows of one kind. Row r owns those from `starts[r]` to `starts[r + 1]`, sorted by cell."""

    starts: Array
    cells: Pixels
    codes: Array
    places: Array
    lists: Lists | None

    def of_row(self, row: int) -> tuple[Pixels, Array, Array]:
        span = slice(self.starts[row], self.starts[row + 1])
        return self.cells[span], self.codes[span], self.places[span]


class Segment:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = {name: frozen(array) for name, array in arrays.items()}
        self.sizes = self.arrays["sizes"]  # (rows, 2): width and height of the working copies
        self.tables = {kind: _table(group(kind, self.arrays)) for kind in KINDS}

    @property
    def rows(self) -> int:
        return len(self.sizes)

    @property
    def windows(self) -> int:
        return sum(len(table.codes) for table in self.tables.values())

    def thumbnail(self, row: int) -> Pixels:
        starts = self.arrays["thumbnail/starts"]
        return self.arrays["thumbnail/bytes"][starts[row] : starts[row + 1]]


def _table(arrays: Arrays) -> WindowTable:
    lists = group("lists", arrays)
    return WindowTable(
        arrays["starts"], arrays["cells"], arrays["codes"], arrays["places"], Lists(lists) if lists else None
    )
