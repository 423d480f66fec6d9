"""A segment: the coded windows and thumbnails of some images, as named arrays that are never changed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coloseek.arrays import Array, Arrays, Pixels, frozen, group
from coloseek.index.lists import Lists
from coloseek.index.patterns import PatternTable
from coloseek.model.codes import CODE_LENGTH
from coloseek.simd import kernel, prefetch
from coloseek.windows.extraction import KINDS

RowMask = NDArray[np.bool_]
MAX_ROWS = 1 << 16


class WindowTable(NamedTuple):
    """The windows of one kind. They lie in slots, list by list, so that a search reads long stretches."""

    codes: Array  # by slot
    places: Array
    rows: Array
    starts: Array  # row r has the entries from starts[r] to starts[r + 1] of the next two
    slots: Array
    cells: Pixels


class Segment:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = {name: frozen(array) for name, array in arrays.items()}
        self.sizes = self.arrays["sizes"]  # (rows, 2): width and height of the working copies
        self.tables = {
            kind: WindowTable(*(self.arrays[f"{kind}/{name}"] for name in WindowTable._fields)) for kind in KINDS
        }
        self.patterns = PatternTable(**group("pattern", self.arrays))
        self.lists = {kind: Lists(lists) for kind in KINDS if (lists := group(f"{kind}/lists", self.arrays))}

    @property
    def rows(self) -> int:
        return len(self.sizes)

    @property
    def windows(self) -> int:
        return sum(len(table.codes) for table in self.tables.values())

    def thumbnail(self, row: int) -> Pixels:
        starts = self.arrays["thumbnail/starts"]
        return self.arrays["thumbnail/bytes"][starts[row] : starts[row + 1]]


@kernel
def windows_of(table: WindowTable, row: int) -> tuple[Pixels, Array, Array]:
    """The cells, codes and slots of one image's windows."""
    span = slice(table.starts[row], table.starts[row + 1])
    slots, stored = table.slots[span], table.codes.view(np.int64)
    for slot in slots:
        prefetch(table.codes, slot * CODE_LENGTH)
    codes = np.empty((len(slots), CODE_LENGTH // 8), np.int64)
    for number, slot in enumerate(slots):
        prefetch(table.places, slot)
        for word in range(CODE_LENGTH // 8):
            codes[number, word] = stored[slot, word]
    return table.cells[span], codes.view(np.int8), slots
