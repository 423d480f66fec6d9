"""How one kind of descriptor becomes a code.

A descriptor is first embedded: projected into a common space and scaled to unit length. Its code is that vector in
the basis of the nearest cell, as int8 of which four bits are kept.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.channels.windows.lists import Lists
from coloseek_engine.kernels.codes import CODE_LENGTH, PROBE_BLOCK, UNIT, best_matches, cosine_of, pack_probes
from coloseek_engine.kernels.nibbles import round_codes, widen
from coloseek_engine.kernels.simd import LANES, f32, kernel, load, splat, total
from coloseek_engine.learning.clustering import nearest

CHANCE_GROUPS, CHANCE_GROUP_SIZE = 7, 512
_MOST_CHANCE = 0.9  # however common a window is, a near copy of it is a match
_DISCOUNT = 0.25
_PULL_RANGE = 0.04
_MORE_READS = 0.6  # the power of the growth of lists in how many must be read


@dataclass(frozen=True)
class Codebook:
    mean: Floats  # (descriptor,)
    projection: Floats  # (descriptor, common), where common is a multiple of `LANES`
    centers: Floats  # (cells, common)
    bases: Floats  # (cells, code, common), orthonormal: the cell's mean, then its principal components
    steps: Floats  # (cells, code): the size of one int8 step
    eigenvalues: Floats  # (cells, code - 1)
    chance_cells: Pixels  # groups of random windows of the collection, each about as many as one image has
    chance_codes: Array
    usual_chance: Floats  # (1,): the mean of a window's list's chance times their cosine
    list_starts: Array  # see `Lists`
    list_centers: Array
    list_chances: Floats
    loadings: Floats  # (common, descriptor): what goes with each axis
    # A large collection is filed in more lists. The first ones still shorten the codes, so that no score changes.
    grown_starts: Array | None = None
    grown_centers: Array | None = None

    def embed(self, descriptors: Pixels) -> Floats:
        """(n, descriptor) to (n, common), of length 1."""
        return unit((descriptors - self.mean) @ self.projection)

    def locate(self, vectors: Floats) -> tuple[Pixels, Floats]:
        """Each embedded vector's cell, and the vector in that cell's basis."""
        cells = nearest(vectors, self.centers).astype(np.uint8)
        return cells, _in_bases(frozen(vectors), cells, self.bases)

    def encode(self, vectors: Floats) -> tuple[Pixels, Array]:
        """The cell and the int8 code, of length 1, of each embedded vector."""
        cells, local = self.locate(vectors)
        return cells, widen(frozen(round_codes(unit(local), cells, self.steps)))

    def stored_codes(self, descriptors: Pixels) -> tuple[Array, Array]:
        """Lists and packed codes for the index. A window that resembles everything is shortened, to match less."""
        cells, local = self.locate(self.embed(descriptors))
        lists, cosines = self._nearest_lists(cells, local)
        # Its list's chance, as far as it resembles the list, foretells a window's own nearly as well as measuring it.
        lengths = 1 - f32(_DISCOUNT) * (self.list_chances[lists] * cosines - self.usual_chance)
        codes = round_codes(unit(local) * lengths[:, None], cells, self.steps)
        return lists if self.lists is self._first_lists else self.lists_of(cells, codes), codes

    def decode(self, cells: Pixels, codes: Array) -> Floats:
        """Packed codes as vectors in their cells' bases."""
        return np.asarray(widen(frozen(codes)) * self.steps[cells])

    def lists_of(self, cells: Pixels, codes: Array) -> Array:
        """The list that each packed code is filed in."""
        return self.lists.assign(self._own_probes(cells, self.decode(cells, codes)), cells)[0]

    def nearest_lists(self, vectors: Floats) -> tuple[Array, Floats]:
        """Each embedded vector's nearest among the first lists, and its cosine with that list's center."""
        return self._nearest_lists(*self.locate(vectors))

    def _nearest_lists(self, cells: Pixels, local: Floats) -> tuple[Array, Floats]:
        return self._first_lists.assign(self._own_probes(cells, local), cells)

    def _own_probes(self, cells: Pixels, local: Floats) -> Array:
        return pack_probes(local * self.steps[cells] * f32(UNIT))

    @cached_property
    def lists(self) -> Lists:
        if self.grown_starts is None or self.grown_centers is None:
            return self._first_lists
        growth = max(1, int(self.grown_starts[-1]) / len(self._first_lists))
        return Lists(self.grown_starts, self.grown_centers, growth**_MORE_READS)

    @cached_property
    def _first_lists(self) -> Lists:
        return Lists(self.list_starts, self.list_centers)

    def probes(self, vectors: Floats) -> Array:
        """Embedded vectors as the blocks that `codes.best_matches` takes."""
        return pack_probes(vectors @ self._probe_weights)

    def by_cell(self, vectors: Floats, least_pull: float) -> tuple[Array, Array]:
        """An order in which each block of probes lies near few cells; and for each block, a mask of the far ones.

        A probe pulls its nearest cell by 1, and others less. A far cell is nobody's nearest, and is pulled little.
        """
        nearness = self.centers @ vectors.T - np.square(self.centers).sum(axis=1, keepdims=True) / 2
        pulls = np.exp((nearness - nearness.max(axis=0)) / f32(_PULL_RANGE))
        order = np.lexsort(((pulls * (pulls < 1)).argmax(axis=0), pulls.argmax(axis=0)))
        pulls = pulls.T[order]
        starts = np.arange(0, len(order), PROBE_BLOCK)
        return order, (np.add.reduceat(pulls, starts) < least_pull) & (np.maximum.reduceat(pulls, starts) < 1)

    def chance(self, blocks: Array, groups: int = CHANCE_GROUPS) -> Floats:
        """For each probe, the best cosine that it finds in a typical unrelated image."""
        maxima = _group_maxima(self.chance_cells, self.chance_codes, blocks, groups)
        return np.asarray(np.minimum(np.sort(maxima, axis=0)[groups // 2], f32(_MOST_CHANCE)))

    @cached_property
    def _probe_weights(self) -> Floats:
        return np.ascontiguousarray((self.bases * self.steps[..., None] * UNIT).reshape(-1, self.bases.shape[2]).T)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + f32(1e-12))[:, None])


@kernel
def _in_bases(vectors: Floats, cells: Pixels, bases: Floats) -> Floats:
    local = np.empty((len(vectors), CODE_LENGTH), np.float32)
    for number, cell in enumerate(cells):
        start, length = cell * CODE_LENGTH * vectors.shape[1], vectors.shape[1]
        for axis in range(CODE_LENGTH):
            sums = splat(0)
            for at in range(0, length, LANES):
                sums += load(bases, start + axis * length + at) * load(vectors, number * length + at)
            local[number, axis] = total(sums)
    return local


@kernel
def _group_maxima(cells: Pixels, codes: Array, blocks: Array, groups: int) -> Floats:
    maxima = np.empty((groups, len(blocks) * blocks.shape[3]), np.float32)
    for group in range(groups):
        members = slice(group * CHANCE_GROUP_SIZE, (group + 1) * CHANCE_GROUP_SIZE)
        for probe, match in enumerate(best_matches(cells[members], codes[members], blocks)[0]):
            maxima[group, probe] = cosine_of(match)
    return maxima
