"""The paper's search database (Heidemann §3.3): each window's place, cell and projection, image by image."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen
from coloseek_engine.channels.pattern.codebook import COMPONENTS, PatternCodebook
from coloseek_engine.channels.pattern.windows import Patterns, reduction
from coloseek_engine.kernels.simd import f32, kernel, prefetch

_COLUMNS = ("cells", "codes", "gains", "places", "lists")
_SHIFTS = np.array([0, 10, 20], np.uint32)  # of left, top and side
_BITS, _MOST = 5, 15  # of each number in a code
_GAINS = (2 ** ((np.arange(256) - 160) / 16)).astype(np.float32)
FAR = 1e30  # the squared distance of an image with no window in the cell
_AHEAD = 16  # windows


class Aim(NamedTuple):
    """A sought window, as it is compared with the stored ones of each cell."""

    projections: Floats
    spreads: Floats
    surcharges: Floats  # on the squared distance, for what a cell cannot express of it


@dataclass(frozen=True)
class PatternTable:
    cells: Pixels
    codes: Pixels  # (n, 25): a projection is its code, times its gain, times the cell's spreads
    gains: Pixels
    places: Array
    lists: Array
    starts: Array  # row r has the windows from starts[r] to starts[r + 1]

    def row(self, number: int) -> Arrays:
        return {name: getattr(self, name)[self.starts[number] : self.starts[number + 1]] for name in _COLUMNS}

    def projections(self, codebook: PatternCodebook) -> Floats:
        bits = np.unpackbits(self.codes, axis=1, bitorder="little").reshape(-1, COMPONENTS, _BITS)
        numbers = np.packbits(bits, axis=2, bitorder="little")[..., 0] - np.float32(_MOST)
        return np.asarray(numbers * _GAINS[self.gains, None] * codebook.spreads[self.cells])

    def nearest_in_rows(self, rows: Array, aim: Aim) -> tuple[Floats, Array]:
        """Each row's least squared distance, and the window that has it; or `FAR` and its global window."""
        distances = np.full(len(rows), FAR, np.float32)
        nearest = self.starts[rows].astype(np.int64)
        _nearest(self._compared, *_ranges(self.starts, rows), aim, distances, nearest)
        return distances, nearest

    def nearest_in_lists(self, lists: Array, aim: Aim) -> tuple[Array, Floats]:
        """The row and the squared distance of every window in these lists."""
        order, rows, starts = self._by_list
        entries = _ranges(starts, lists[lists < len(starts) - 1])[0]
        windows = order[entries].astype(np.int64)
        distances = np.full(len(entries), FAR, np.float32)
        _nearest(self._compared, windows, np.arange(len(windows)), aim, distances, np.empty_like(windows))
        return rows[entries], distances

    @cached_property
    def _compared(self) -> tuple[Pixels, Pixels, Pixels]:
        return frozen(self.cells), frozen(self.codes), frozen(self.gains)

    @cached_property
    def _by_list(self) -> tuple[Array, Array, Array]:
        """The windows in the order of their lists, their rows, and where each list starts. Too quick to store."""
        order = self.lists.argsort(kind="stable").astype(np.uint32)
        rows = np.arange(len(self.starts) - 1, dtype=np.uint16).repeat(np.diff(self.starts))
        return order, rows[order], np.append(0, np.bincount(self.lists).cumsum())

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
    lists = codebook.lists.file(cells, projections)
    return {"cells": cells.astype(np.uint8), "codes": codes, "gains": gains, "places": places, "lists": lists}


def _pack(values: Floats) -> tuple[Pixels, Pixels]:
    gains = _GAINS[:-1].searchsorted(np.abs(values).max(axis=1) / _MOST).astype(np.uint8)
    numbers = (np.rint(values / _GAINS[gains, None]).clip(-_MOST, _MOST) + _MOST).astype(np.uint8)
    bits = np.unpackbits(numbers[:, :, None], axis=2, count=_BITS, bitorder="little")
    return np.packbits(bits.reshape(len(values), -1), axis=1, bitorder="little"), gains


def build_pattern_table(rows: Sequence[Arrays]) -> Arrays:
    starts = np.cumsum([0, *(len(row["cells"]) for row in rows)], dtype=np.uint32)
    return {name: np.concatenate([row[name] for row in rows]) for name in _COLUMNS} | {"starts": starts}


@kernel
def _nearest(
    columns: tuple[Pixels, Pixels, Pixels], windows: Array, owners: Array, aim: Aim, distances: Floats, nearest: Array
) -> None:
    """Lower each owner's squared distance (eq. 19) to that of its windows, and note the window that has it (eq. 20)."""
    (cells, codes, gains), (projections, spreads, surcharges) = columns, aim
    for at, window in enumerate(windows):
        soon = windows[min(at + _AHEAD, len(windows) - 1)]
        prefetch(codes, soon * codes.shape[1])
        prefetch(cells, soon)
        prefetch(gains, soon)
        cell, gain, owner = cells[window], _GAINS[gains[window]], owners[at]
        distance = surcharges[cell]
        for eighth in range(COMPONENTS // 8):  # eight numbers fill five bytes
            if distance >= distances[owner]:
                break
            word = 0
            for byte in range(_BITS):
                word |= int(codes[window, eighth * _BITS + byte]) << 8 * byte
            for axis in range(8 * eighth, 8 * eighth + 8):
                gap = f32((word & 31) - _MOST) * gain * spreads[cell, axis] - projections[cell, axis]
                distance, word = distance + gap * gap, word >> _BITS
        if distance < distances[owner]:
            distances[owner], nearest[owner] = distance, window


def _ranges(starts: Array, chosen: Array) -> tuple[Array, Array]:
    """The numbers from `starts[n]` to `starts[n + 1]` for each chosen n, and for each of them the place of its n."""
    firsts = starts[chosen].astype(np.int64)
    sizes = starts[chosen + 1] - firsts
    owners = np.arange(len(chosen)).repeat(sizes)
    return (firsts + sizes - sizes.cumsum())[owners] + np.arange(len(owners)), owners
