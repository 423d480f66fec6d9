"""The paper's search database (Heidemann §3.3): each window's place, cell and projection, image by image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels
from coloseek_engine.channels.pattern.codebook import COMPONENTS, PatternCodebook
from coloseek_engine.channels.pattern.windows import Patterns, reduction
from coloseek_engine.kernels.simd import f32, kernel

_COLUMNS = ("cells", "codes", "gains", "places")
_SHIFTS = np.array([0, 10, 20], np.uint32)  # of left, top and side
_BITS, _MOST = 5, 15  # of each number in a code
_GAINS = (2 ** ((np.arange(256) - 160) / 16)).astype(np.float32)
FAR = 1e30  # the squared distance of an image with no window in the cell


class PatternTable(NamedTuple):
    cells: Pixels
    codes: Pixels  # (n, 25): a projection is its code, times its gain, times the cell's spreads
    gains: Pixels
    places: Array
    starts: Array  # row r has the windows from starts[r] to starts[r + 1]

    def row(self, number: int) -> Arrays:
        return {name: getattr(self, name)[self.starts[number] : self.starts[number + 1]] for name in _COLUMNS}

    def boxes(self, windows: Array, sizes: Array) -> Floats:
        """Left, top, right and bottom as shares of each window's image, whose working copy has this size."""
        left, top, side = (self.places[windows] >> _SHIFTS[:, None] & 1023) * reduction(sizes)
        return np.minimum(np.column_stack([left, top, left + side, top + side]) / np.tile(sizes, 2), 1)


def encode_patterns(codebook: PatternCodebook, patterns: Patterns) -> Arrays:
    """One image's row."""
    accepted = patterns.accepted(codebook.thresholds)
    cells, projections = codebook.project(patterns.pixels[accepted])
    codes, gains = _pack(projections / codebook.spreads[cells])
    places = (patterns.places[accepted] << _SHIFTS).sum(axis=1, dtype=np.uint32)
    return {"cells": cells.astype(np.uint8), "codes": codes, "gains": gains, "places": places}


def _pack(values: Floats) -> tuple[Pixels, Pixels]:
    gains = _GAINS[:-1].searchsorted(np.abs(values).max(axis=1) / _MOST).astype(np.uint8)
    numbers = (np.rint(values / _GAINS[gains, None]).clip(-_MOST, _MOST) + _MOST).astype(np.uint8)
    bits = np.unpackbits(numbers[:, :, None], axis=2, count=_BITS, bitorder="little")
    return np.packbits(bits.reshape(len(values), -1), axis=1, bitorder="little"), gains


def build_pattern_table(rows: Sequence[Arrays]) -> Arrays:
    starts = np.cumsum([0, *(len(row["cells"]) for row in rows)], dtype=np.uint32)
    return {name: np.concatenate([row[name] for row in rows]) for name in _COLUMNS} | {"starts": starts}


@kernel
def nearest_windows(
    table: PatternTable, rows: Array, cell: int, projection: Floats, spreads: Floats
) -> tuple[Floats, Array]:
    """Each row's least squared distance within the cell (eq. 19), and the window that has it (eq. 20).

    A row with no window in the cell gets `FAR` and its global window.
    """
    distances, windows = np.full(len(rows), FAR, np.float32), np.empty(len(rows), np.int64)
    for number, row in enumerate(rows):
        windows[number] = table.starts[row]
        for window in range(table.starts[row], table.starts[row + 1]):
            if table.cells[window] == cell:
                distance, gain = f32(0), _GAINS[table.gains[window]]
                for eighth in range(COMPONENTS // 8):  # eight numbers fill five bytes
                    word = 0
                    for byte in range(_BITS):
                        word |= int(table.codes[window, eighth * _BITS + byte]) << 8 * byte
                    for axis in range(8 * eighth, 8 * eighth + 8):
                        gap = f32((word & 31) - _MOST) * gain * spreads[axis] - projection[axis]
                        distance, word = distance + gap * gap, word >> _BITS
                if distance < distances[number]:
                    distances[number], windows[number] = distance, window
    return distances, windows
