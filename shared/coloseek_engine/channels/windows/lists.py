"""Lists: the model's fine partition of each cell. All segments share it, so a probe is routed once for all of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.kernels.codes import (
    NO_MATCH,
    NUMBER_BITS,
    PROBE_BLOCK,
    WORDS,
    best_matches,
    cosine_of,
    number_of,
)
from coloseek_engine.kernels.nibbles import aim_probe, products, widen
from coloseek_engine.kernels.simd import LANES, i32, i64, kernel, load, splat_int, store

_LEAST_CELLS = 3  # whose lists a probe is compared with; those of further cells were not found to add a neighbor


@dataclass(frozen=True)
class Lists:
    """Cell c has the lists from `starts[c]` to `starts[c + 1]`."""

    starts: Array
    centers: Array  # packed codes
    reads: float = 1  # how many of them find as much as one list of a small collection

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def cells(self) -> Pixels:
        return frozen(np.repeat(np.arange(len(self.starts) - 1, dtype=np.uint8), np.diff(self.starts)))

    def assign(self, blocks: Array, cells: Pixels) -> tuple[Array, Floats]:
        """Each window's nearest list in its own cell, and their cosine. `blocks` hold it in that cell's basis alone."""
        return _assign(self.centers, self.starts, blocks, cells)

    def route(self, blocks: Array, count: int) -> Array:
        """Most of the `count` nearest lists of each probe, in any cell, nearest first. -1 stands for none."""
        cells = min(len(self._signs), max(_LEAST_CELLS, len(self._signs) // 5) + count // 12)
        return _route(self.starts, self._wide_centers, self._signs, blocks, cells, count)

    @cached_property
    def _wide_centers(self) -> Array:
        return frozen(widen(frozen(self.centers[: len(self)])))

    @cached_property
    def _signs(self) -> Array:
        """A code's first axis is its cell's mean, or the opposite."""
        return np.sign(np.add.reduceat(self._wide_centers[:, 0], self.starts[:-1], dtype=np.int64))


@kernel
def _assign(centers: Array, starts: Array, blocks: Array, cells: Pixels) -> tuple[Array, Floats]:
    lists, cosines = np.empty(len(cells), np.int32), np.empty(len(cells), np.float32)
    scratch, found = np.empty(2 * LANES, np.int32), np.empty(starts[-1] + LANES, np.int32)
    for probe, cell in enumerate(cells):
        aimed = aim_probe(blocks, probe, 0, scratch)
        first = starts[cell]
        count = starts[cell + 1] - starts[cell]
        for at in range(0, count, LANES):
            store(found, at, products(centers, first + at, aimed) << splat_int(NUMBER_BITS))
        best = i32(NO_MATCH)
        for at in range(count):
            best = max(best, i32(found[at] + i32(at)))
        lists[probe] = first + number_of(best)
        cosines[probe] = cosine_of(best)
    return lists, cosines


@kernel
def _route(starts: Array, centers: Array, signs: Array, blocks: Array, cells: int, count: int) -> Array:
    """Each probe's best lists in the `cells` cells whose means are nearest to it."""
    width = len(blocks) * PROBE_BLOCK
    members = np.empty((len(signs), width), np.int32)
    sizes = np.zeros(len(signs), np.int64)
    nearness = np.empty(len(signs), np.int32)
    for probe in range(width):
        for cell in range(len(signs)):
            along = (blocks[probe // PROBE_BLOCK, cell, 0, probe % PROBE_BLOCK] & 255) - 128
            nearness[cell] = along * signs[cell] << 8 | cell
        for _ in range(cells):
            best = i32(NO_MATCH)
            for cell in range(len(signs)):
                best = max(best, nearness[cell])
            cell = best & 255
            members[cell, sizes[cell]], nearness[cell] = probe, NO_MATCH
            sizes[cell] += 1
    kept = np.full((width, count), -(2**62) - 1)  # dot products above the lists' numbers
    for cell, size in enumerate(sizes):
        own = np.zeros((-(-size // PROBE_BLOCK), 1, WORDS, PROBE_BLOCK), np.int32)
        for at in range(size):
            block, lane = divmod(members[cell, at], PROBE_BLOCK)
            for word in range(WORDS):
                own[at // PROBE_BLOCK, 0, word, at % PROBE_BLOCK] = blocks[block, cell, word, lane]
        matches = _closest(centers[starts[cell] : starts[cell + 1]], own, count)
        for at in range(size):
            probe = members[cell, at]
            for rank in range(count):
                key = i64(matches[rank, at] >> NUMBER_BITS) << 32 | starts[cell] + number_of(matches[rank, at])
                if key <= kept[probe, count - 1] or matches[rank, at] == NO_MATCH:
                    break
                for place in range(rank, count):
                    kept[probe, place], key = max(kept[probe, place], key), min(kept[probe, place], key)
    return kept.astype(np.int32)


@kernel
def _closest(codes: Array, blocks: Array, count: int) -> Array:
    """Nearly always each probe's `count` best matches among one cell's codes, as (count, probes padded to blocks)."""
    width = len(blocks) * PROBE_BLOCK
    stretch = max(3, min(256, len(codes) // count))
    best = np.full((count, width), NO_MATCH, np.int32)
    cells = np.zeros(stretch, np.uint8)
    for start in range(0, len(codes), stretch):
        matches = best_matches(cells, codes[start : start + stretch], blocks)
        for at in range(0, min(3, len(codes) - start) * width, LANES):
            match = load(matches, at) + splat_int(start)
            for kept in range(at % width, best.size, width):
                other = load(best, kept)
                store(best, kept, max(other, match))
                match = min(other, match)
    return best
