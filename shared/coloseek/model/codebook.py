"""How one kind of descriptor becomes a code.

A descriptor is first embedded: projected into a common space and scaled to unit length. Its code is that vector in
the basis of the nearest cell, as int8 of which four bits are kept.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek.arrays import Array, Floats, Pixels, frozen
from coloseek.model.clustering import nearest
from coloseek.model.codes import CODE_LENGTH, UNIT, best_matches, cosine_of, pack_probes
from coloseek.model.lists import Lists
from coloseek.model.nibbles import PACKED_WORDS, round_code, widen
from coloseek.simd import f32, kernel

CHANCE_GROUPS, CHANCE_GROUP_SIZE = 7, 512
_MOST_CHANCE = 0.9  # however common a window is, a near copy of it is a match
_DISCOUNT = 0.35


@dataclass(frozen=True)
class Codebook:
    mean: Floats  # (descriptor,)
    projection: Floats  # (descriptor, common)
    centers: Floats  # (cells, common)
    bases: Floats  # (cells, code, common), orthonormal: the cell's mean, then its principal components
    steps: Floats  # (cells, code): the size of one int8 step
    eigenvalues: Floats  # (cells, code - 1)
    chance_cells: Pixels  # groups of random windows of the collection, each about as many as one image has
    chance_codes: Array
    usual_chance: Floats  # (1,): the mean of `chance` over the collection's windows
    list_starts: Array  # see `Lists`
    list_centers: Array

    def embed(self, descriptors: Pixels) -> Floats:
        return unit((descriptors - self.mean) @ self.projection)

    def encode(self, vectors: Floats) -> tuple[Pixels, Array]:
        """The cell and the int8 code, of length 1, of each embedded vector."""
        cells = self.cells_of(vectors)
        return cells, widen(frozen(self.pack(vectors, cells, np.ones(len(vectors), np.float32))))

    def stored_codes(self, descriptors: Pixels) -> tuple[Array, Array]:
        """Lists and packed codes for the index. A window that resembles everything is shortened, to match less."""
        vectors = self.embed(descriptors)
        cells, blocks = self.cells_of(vectors), self.probes(vectors)
        chance = self.chance(blocks, groups=3)[: len(vectors)]
        codes = self.pack(vectors, cells, 1 - f32(_DISCOUNT) * (chance - self.usual_chance))
        return self.lists.assign(blocks, cells), codes

    def kept_share(self, descriptors: Pixels) -> float:
        """How much of the embedded descriptors' squared length lies in their cells' bases."""
        vectors = self.embed(descriptors)
        inside = np.einsum("wcd,wd->wc", self.bases[self.cells_of(vectors)], vectors)
        return float((inside**2).sum() / max(len(vectors), 1))

    def cells_of(self, vectors: Floats) -> Pixels:
        return nearest(vectors, self.centers).astype(np.uint8)

    def pack(self, vectors: Floats, cells: Pixels, lengths: Floats) -> Array:
        return _pack(vectors, cells, lengths, self.bases, self.steps)

    @cached_property
    def lists(self) -> Lists:
        return Lists(self.list_starts, self.list_centers)

    def probes(self, vectors: Floats) -> Array:
        """Embedded vectors as the blocks that `codes.best_matches` takes."""
        return pack_probes(vectors @ self._probe_weights)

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
def _pack(vectors: Floats, cells: Pixels, lengths: Floats, bases: Floats, steps: Floats) -> Array:
    codes, values = np.empty((len(vectors), 4 * PACKED_WORDS), np.uint8), np.empty(CODE_LENGTH, np.float32)
    for number, cell in enumerate(cells):
        energy = f32(1e-12)
        for axis in range(CODE_LENGTH):
            value = f32(0)
            for at in range(vectors.shape[1]):
                value += bases[cell, axis, at] * vectors[number, at]
            values[axis] = value
            energy += value * value
        values *= lengths[number] / np.sqrt(energy)
        round_code(values, steps[cell], codes[number])
    return codes.view(np.int32)


@kernel
def _group_maxima(cells: Pixels, codes: Array, blocks: Array, groups: int) -> Floats:
    maxima = np.empty((groups, len(blocks) * blocks.shape[3]), np.float32)
    for group in range(groups):
        members = slice(group * CHANCE_GROUP_SIZE, (group + 1) * CHANCE_GROUP_SIZE)
        for probe, match in enumerate(best_matches(cells[members], codes[members], blocks)[0]):
            maxima[group, probe] = cosine_of(match)
    return maxima
