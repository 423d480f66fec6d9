"""A trained pattern model: projecting windows (eq. 13), and projecting them back (eq. 18)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek.types.pattern_training import PatternTraining
from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen
from coloseek_engine.channels.pattern.compression import expand
from coloseek_engine.channels.pattern.vectors import as_pictures, as_vectors
from coloseek_engine.kernels.simd import LANES, kernel, load, splat, total
from coloseek_engine.learning.clustering import nearest

COMPONENTS = 40
_ARRAYS = ("thresholds", "means", "eigenvalues", "compressed_components")


@dataclass(frozen=True)
class PatternCodebook:
    training: PatternTraining
    thresholds: Floats  # the least saliency of an accepted point, for each detector
    means: Floats  # float16 (cells, dimensions)
    eigenvalues: Floats  # (cells, components)
    compressed_components: Pixels

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PatternCodebook":
        return cls(PatternTraining.from_json(arrays["training"].tobytes()), *(arrays[name] for name in _ARRAYS))

    def to_arrays(self) -> Arrays:
        training = np.frombuffer(self.training.to_json().encode(), np.uint8)
        return {"training": training} | {name: getattr(self, name) for name in _ARRAYS}

    @cached_property
    def spreads(self) -> Floats:
        """(cells, components): about each component's standard deviation, but never tiny."""
        deviations = np.sqrt(self.eigenvalues)
        return frozen(deviations + deviations[:, :1] / 30 + 1)

    @cached_property
    def _centers(self) -> Floats:
        return self.means.astype(np.float32)

    @cached_property
    def _axes(self) -> tuple[Array, Floats]:
        """The components as int8, which stay in the processor's cache, and each one's scale."""
        axes = expand(self.compressed_components, self.means.shape[1]).reshape(*self.eigenvalues.shape, -1)
        scales = np.maximum(np.abs(axes).max(axis=2), 1e-9) / 127
        return np.rint(axes / scales[:, :, None]).astype(np.int8), scales

    def components(self, cell: int) -> Floats:
        """(components, dimensions)."""
        axes, scales = self._axes
        return axes[cell] * scales[cell, :, None]

    def project(self, windows: Pixels) -> tuple[Array, Floats]:
        """The best match cell of each (32, 32, 3) sRGB window, and its projection there."""
        vectors, (axes, scales) = as_vectors(windows, self.training), self._axes
        cells = nearest(vectors, self._centers)
        return cells, _products(vectors, cells, self._centers, axes) * scales[cells]

    def back_project(self, cell: int, projection: Floats) -> Floats:
        return self._centers[cell] + projection @ self.components(cell)

    def eigenwindows(self) -> Pixels:
        """(cells, components, 32, 32, 3) sRGB: each component at full contrast around middle gray."""
        gray = as_vectors(np.full((1, 32, 32, 3), 128, np.uint8), PatternTraining(self.training.space))
        return as_pictures(gray + self._axes[0], self.training.space)


@kernel
def _products(vectors: Floats, cells: Array, centers: Floats, axes: Array) -> Floats:
    """Centers the vectors in place."""
    length = vectors.shape[1]
    products = np.empty((len(vectors), COMPONENTS), np.float32)
    for number in np.argsort(cells):
        for axis in range(length):
            vectors[number, axis] -= centers[cells[number], axis]
        for first in range(0, COMPONENTS, 4):
            start = (cells[number] * COMPONENTS + first) * length
            a, b, c, d = splat(0), splat(0), splat(0), splat(0)
            for at in range(0, length, LANES):
                values = load(vectors, number * length + at)
                a += values * load(axes, start + at)
                b += values * load(axes, start + length + at)
                c += values * load(axes, start + 2 * length + at)
                d += values * load(axes, start + 3 * length + at)
            for offset, sums in enumerate((total(a), total(b), total(c), total(d))):
                products[number, first + offset] = sums
    return products
