"""How one kind of descriptor becomes a code, and how codes are compared with an example's windows.

A descriptor is first embedded: projected into a common space and scaled to unit length. Its code is that vector in
the basis of the nearest cell, as int8. An example's window is written in the basis of every cell, so a similarity
is one short dot product, a cosine, across cell borders.
"""

from dataclasses import dataclass

import numpy as np

from coloseek.arrays import Array, Floats, Pixels
from coloseek.model.clustering import nearest
from coloseek.simd import LANES, kernel, larger, load, splat, store

CODE_LENGTH = 32
CHANCE_GROUPS, CHANCE_GROUP_SIZE = 7, 512
PROBE_BLOCK = 2 * LANES


@dataclass(frozen=True)
class Codebook:
    mean: Floats  # (descriptor,)
    projection: Floats  # (descriptor, common)
    centers: Floats  # (cells, common)
    bases: Floats  # (cells, code, common): orthonormal; the cell's mean, then its principal components
    steps: Floats  # (cells, code): the size of one int8 step
    eigenvalues: Floats  # (cells, code - 1)
    chance_cells: Pixels  # groups of random windows of the collection, each as many as one image has
    chance_codes: Array

    def embed(self, descriptors: Pixels) -> Floats:
        return unit((descriptors - self.mean) @ self.projection)

    def encode(self, vectors: Floats) -> tuple[Pixels, Array]:
        """The cell and the int8 code of each embedded vector."""
        cells = nearest(vectors, self.centers).astype(np.uint8)
        return cells, _encode(vectors, cells, self.bases, self.steps)

    def decode(self, cell: int, codes: Array) -> Floats:
        """The embedded vectors that codes of one cell stand for."""
        return np.asarray((codes * self.steps[cell]) @ self.bases[cell])

    def probes(self, vectors: Floats) -> Floats:
        """Embedded vectors as (blocks, cells, code, `PROBE_BLOCK`), the layout that `similarities` reads in order."""
        padded = np.zeros((len(vectors) + -len(vectors) % PROBE_BLOCK, vectors.shape[1]), np.float32)
        padded[: len(vectors)] = vectors
        blocks = padded.reshape(-1, PROBE_BLOCK, vectors.shape[1]).transpose(0, 2, 1)
        scaled = (self.bases * self.steps[..., None]).reshape(-1, vectors.shape[1])
        return np.asarray((scaled @ blocks).reshape(len(blocks), *self.steps.shape, PROBE_BLOCK))

    def chance(self, probes: Floats) -> Floats:
        """For each probe, the best similarity that it finds in a typical unrelated image."""
        return np.asarray(
            np.sort(_group_maxima(self.chance_cells, self.chance_codes, probes), axis=0)[CHANCE_GROUPS // 2]
        )


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-12))[:, None])


@kernel
def _encode(vectors: Floats, cells: Pixels, bases: Floats, steps: Floats) -> Array:
    codes, values = np.empty((len(vectors), CODE_LENGTH), np.int8), np.empty(CODE_LENGTH, np.float32)
    for number, cell in enumerate(cells):
        energy = np.float32(1e-12)
        for axis in range(CODE_LENGTH):
            value = np.float32(0)
            for at in range(vectors.shape[1]):
                value += bases[cell, axis, at] * vectors[number, at]
            values[axis] = value
            energy += value * value
        length = np.sqrt(energy)
        for axis in range(CODE_LENGTH):
            codes[number, axis] = min(max(np.rint(values[axis] / (length * steps[cell, axis])), -127), 127)
    return codes


@kernel
def similarities(cells: Pixels, codes: Array, probes: Floats) -> Floats:
    """The cosine of every code with every probe, as (blocks, codes, `PROBE_BLOCK`). Quick when `cells` is sorted."""
    count = len(codes)
    result, values = (
        np.empty((len(probes), count + 3, PROBE_BLOCK), np.float32),
        np.zeros((count + 3, CODE_LENGTH), np.float32),
    )
    for at in range(0, count * CODE_LENGTH, LANES):
        store(values, at, load(codes, at))
    for block in range(len(probes)):
        row = 0
        while row < count:
            # Four codes at a time; those of them that belong to the next cell are overwritten by the next turn.
            start = (block * probes.shape[1] + cells[row]) * CODE_LENGTH * PROBE_BLOCK
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(0)
            for axis in range(CODE_LENGTH):
                low, high = load(probes, start + axis * PROBE_BLOCK), load(probes, start + axis * PROBE_BLOCK + LANES)
                at = np.uint64(row)
                a, b = splat(values[at, axis]), splat(values[at + np.uint64(1), axis])
                c, d = splat(values[at + np.uint64(2), axis]), splat(values[at + np.uint64(3), axis])
                a0, a1, b0, b1 = a0 + a * low, a1 + a * high, b0 + b * low, b1 + b * high
                c0, c1, d0, d1 = c0 + c * low, c1 + c * high, d0 + d * low, d1 + d * high
            for part, sums in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                store(result, (block * (count + 3) + row) * PROBE_BLOCK + part * LANES, sums)
            first, row = row, row + 1
            while row < min(count, first + 4) and cells[row] == cells[first]:
                row += 1
    return result


@kernel
def _group_maxima(cells: Pixels, codes: Array, probes: Floats) -> Floats:
    maxima = np.empty((CHANCE_GROUPS, len(probes) * PROBE_BLOCK), np.float32)
    for group in range(CHANCE_GROUPS):
        members = slice(group * CHANCE_GROUP_SIZE, (group + 1) * CHANCE_GROUP_SIZE)
        cosines = similarities(cells[members], codes[members], probes)
        for lane in range(0, maxima.shape[1], LANES):
            start, best = lane // PROBE_BLOCK * cosines[0].size + lane % PROBE_BLOCK, splat(-1)
            for member in range(CHANCE_GROUP_SIZE):
                best = larger(best, load(cosines, start + member * PROBE_BLOCK))
            store(maxima, group * maxima.shape[1] + lane, best)
    return maxima
