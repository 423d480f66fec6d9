"""How one kind of descriptor becomes a code.

A descriptor is first embedded: projected into a common space and scaled to unit length. Its code is that vector in
the basis of the nearest cell, as int8.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek.arrays import Array, Floats, Pixels
from coloseek.model.clustering import nearest
from coloseek.model.codes import CODE_LENGTH, UNIT, best_matches, cosine_of, pack_probes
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

    def embed(self, descriptors: Pixels) -> Floats:
        return unit((descriptors - self.mean) @ self.projection)

    def encode(self, vectors: Floats, lengths: Floats | None = None) -> tuple[Pixels, Array]:
        """The cell and the code of each embedded vector. Codes have length 1 unless `lengths` are given."""
        cells = nearest(vectors, self.centers).astype(np.uint8)
        lengths = np.ones(len(vectors), np.float32) if lengths is None else lengths
        return cells, _encode(vectors, cells, lengths, self.bases, self.steps)

    def stored_codes(self, descriptors: Pixels) -> tuple[Pixels, Array]:
        """Cells and codes for the index. A window that resembles everything is shortened, so that it matches less."""
        vectors = self.embed(descriptors)
        chance = self.chance(self.probes(vectors), groups=3)[: len(vectors)]
        return self.encode(vectors, 1 - f32(_DISCOUNT) * (chance - self.usual_chance))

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
def _encode(vectors: Floats, cells: Pixels, lengths: Floats, bases: Floats, steps: Floats) -> Array:
    codes, values = np.empty((len(vectors), CODE_LENGTH), np.int8), np.empty(CODE_LENGTH, np.float32)
    for number, cell in enumerate(cells):
        energy = f32(1e-12)
        for axis in range(CODE_LENGTH):
            value = f32(0)
            for at in range(vectors.shape[1]):
                value += bases[cell, axis, at] * vectors[number, at]
            values[axis] = value
            energy += value * value
        stretch = lengths[number] / np.sqrt(energy)
        for axis in range(CODE_LENGTH):
            codes[number, axis] = min(max(np.rint(values[axis] * stretch / steps[cell, axis]), -127), 127)
    return codes


@kernel
def _group_maxima(cells: Pixels, codes: Array, blocks: Array, groups: int) -> Floats:
    maxima = np.empty((groups, len(blocks) * blocks.shape[3]), np.float32)
    for group in range(groups):
        members = slice(group * CHANCE_GROUP_SIZE, (group + 1) * CHANCE_GROUP_SIZE)
        for probe, match in enumerate(best_matches(cells[members], codes[members], blocks)[0]):
            maxima[group, probe] = cosine_of(match)
    return maxima
