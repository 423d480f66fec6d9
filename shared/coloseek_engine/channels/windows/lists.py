"""Lists: the model's fine partition of each cell. All segments share it, so a probe is routed once for all of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.kernels.codes import NO_MATCH, NUMBER_BITS, closest_codes, cosine_of, number_of
from coloseek_engine.kernels.nibbles import aim_probe, products, widen
from coloseek_engine.kernels.simd import LANES, i32, kernel, splat_int, store
from coloseek_engine.learning.clustering import quantize

SAMPLE_PER_LIST = 12


@dataclass(frozen=True)
class Lists:
    """Cell c has the lists from `starts[c]` to `starts[c + 1]`."""

    starts: Array
    centers: Array  # packed codes

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def cells(self) -> Pixels:
        return frozen(np.repeat(np.arange(len(self.starts) - 1, dtype=np.uint8), np.diff(self.starts)))

    def assign(self, blocks: Array, cells: Pixels) -> tuple[Array, Floats]:
        """Each window's nearest list in its own cell, and their cosine. `blocks` hold it in that cell's basis alone."""
        return _assign(self.centers, self.starts, blocks, cells)

    def route(self, blocks: Array, count: int) -> Array:
        """The `count` nearest lists of each probe, in any cell, nearest first."""
        return closest_codes(self.cells, self._wide_centers, blocks, count)

    @cached_property
    def _wide_centers(self) -> Array:
        return frozen(widen(frozen(self.centers[: len(self)])))


def list_centers(members: Floats, rng: np.random.Generator) -> Floats:
    """For the sample's windows in one cell."""
    return quantize(members, max(1, len(members) // SAMPLE_PER_LIST), rng, rounds=3)


@kernel
def _assign(centers: Array, starts: Array, blocks: Array, cells: Pixels) -> tuple[Array, Floats]:
    lists, cosines = np.empty(len(cells), np.uint16), np.empty(len(cells), np.float32)
    scratch, found = np.empty(2 * LANES, np.int32), np.empty(starts[-1] + LANES, np.int32)
    for probe, cell in enumerate(cells):
        aimed, first, count = aim_probe(blocks, probe, 0, scratch), starts[cell], starts[cell + 1] - starts[cell]
        for at in range(0, count, LANES):
            store(found, at, products(centers, first + at, aimed) << splat_int(NUMBER_BITS))
        best = i32(NO_MATCH)
        for at in range(count):
            best = max(best, i32(found[at] + i32(at)))
        lists[probe], cosines[probe] = first + number_of(best), cosine_of(best)
    return lists, cosines
