"""A segment's windows of one kind. They lie in slots, list by list, so that a search reads long stretches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen
from coloseek_engine.channels.windows.codebook import Codebook
from coloseek_engine.channels.windows.lists import Lists
from coloseek_engine.channels.windows.pyramids import FINEST_LEVEL, Windows
from coloseek_engine.imaging.pyramid import SIDE
from coloseek_engine.kernels.nibbles import PACKED_WORDS, padded, widen
from coloseek_engine.kernels.simd import f32, kernel, prefetch

ROW = np.uint16

_SIDES = (SIDE * 2 ** ((FINEST_LEVEL + np.arange(32)) / 2)).astype(np.float32)
_TURNS = np.exp(2j * np.pi * np.arange(64) / 64).astype(np.complex64)


class WindowTable(NamedTuple):
    codes: Array  # by slot, packed
    places: Array  # by slot
    rows: Array  # by slot
    list_starts: Array  # list l has the slots from list_starts[l] to list_starts[l + 1]
    cell_starts: Array  # the same for cells
    starts: Array  # row r has the entries from starts[r] to starts[r + 1] of `slots`
    slots: Array  # rising within each row

    def row(self, number: int) -> Arrays:
        """As `encode_windows` gave it."""
        slots = self.slots[self.starts[number] : self.starts[number + 1]]
        lists = (self.list_starts.searchsorted(slots, side="right") - 1).astype(np.int32)
        return {"lists": lists, "codes": self.codes.take(slots, axis=0), "places": self.places.take(slots)}


class ImageWindows(NamedTuple):
    cells: Pixels
    codes: Array  # int8
    places: Array


def encode_windows(codebook: Codebook, windows: Windows, size: Array) -> Arrays:
    """One image's row. `size` is its width and height."""
    lists, codes = codebook.stored_codes(windows.descriptors)
    order = np.argsort(lists, kind="stable")
    return {"lists": lists[order], "codes": codes[order], "places": pack_places(windows.places, size)[order]}


def build_window_table(lists: Lists, rows: Sequence[Arrays]) -> Arrays:
    sizes = np.zeros(len(lists) + 1, np.uint32)
    for row in rows:
        np.add.at(sizes[1:], row["lists"], np.uint32(1))
    list_starts = sizes.cumsum(dtype=np.uint32)
    starts = np.cumsum([0, *(len(row["lists"]) for row in rows)])
    places, owners, slots = (np.empty(starts[-1], kind) for kind in (np.uint32, ROW, np.uint32))
    table = WindowTable(padded(starts[-1]), places, owners, list_starts, list_starts[lists.starts], starts, slots)
    free = list_starts.copy()
    for number, row in enumerate(rows):
        _file(table, free, number, frozen(row["lists"]), frozen(row["codes"]), frozen(row["places"]))
    return table._asdict()


@kernel
def _file(table: WindowTable, free: Array, row: int, lists: Array, codes: Array, places: Array) -> None:
    """Put one row's windows in the next free slots of their lists."""
    for number, owner in enumerate(lists):
        slot = free[owner]
        free[owner] += 1
        table.slots[table.starts[row] + number], table.places[slot], table.rows[slot] = slot, places[number], row
        for word in range(PACKED_WORDS):
            table.codes[slot, word] = codes[number, word]


@kernel
def windows_of(table: WindowTable, row: int) -> ImageWindows:
    slots, stored, ends = table.slots[table.starts[row] : table.starts[row + 1]], table.codes, table.cell_starts[1:]
    for slot in slots:
        prefetch(stored, slot * PACKED_WORDS)
    packed = np.empty((len(slots), PACKED_WORDS), np.int32)
    cells = np.empty(len(slots), np.uint8)
    cell = 0
    for number, slot in enumerate(slots):
        prefetch(table.places, slot)
        while slot >= ends[cell]:
            cell += 1
        cells[number] = cell
        for word in range(PACKED_WORDS):
            packed[number, word] = stored[slot, word]
    return ImageWindows(cells, widen(packed), table.places[slots])


def pack_places(places: Floats, size: Array) -> Array:
    """Windows' places in 32 bits each: the number of a point on the picture's `grid_of`, the level, and the turn."""
    pitch, columns = grid_of(complex(*size))
    x, y = np.rint(np.clip(places[:, :2], 0, size).T / pitch).astype(np.uint32)
    level = np.rint(2 * np.log2(places[:, 2] / SIDE) - FINEST_LEVEL).astype(np.uint32)
    angle = (np.rint(places[:, 3] * (32 / np.pi)) % 64).astype(np.uint32)
    return np.asarray(y * np.uint32(columns) + x | level << 21 | angle << 26)


@kernel
def grid_of(size: complex) -> tuple[float, int]:
    """The pitch in pixels and the columns of a grid of under 2²¹ points over a picture of any shape."""
    pitch = f32(np.sqrt(size.real * size.imag) / 1400 + (size.real + size.imag) / 30000)
    return pitch, int(size.real / pitch) + 2


@kernel
def unpack_place(place: int, grid: tuple[float, int]) -> tuple[complex, complex]:
    """The center as x + iy, and the side and angle as one complex number."""
    point = np.uint32(place & (1 << 21) - 1)
    pitch = grid[0]
    columns = np.uint32(grid[1])
    center = complex(f32(point % columns) * pitch, f32(point // columns) * pitch)
    return center, _TURNS[place >> 26] * _SIDES[place >> 21 & 31]
