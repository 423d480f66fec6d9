"""A trained pattern model: projecting windows (eq. 13), and projecting them back (eq. 18)."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from coloseek.types.pattern_training import PatternTraining, Space
from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen, group, nest
from coloseek_engine.channels.pattern.lists import PatternLists
from coloseek_engine.channels.pattern.windows import PATTERN_SIDE
from coloseek_engine.kernels.simd import LANES, kernel, load, splat, total
from coloseek_engine.learning.clustering import nearest

COMPONENTS = 40
_ARRAYS = ("thresholds", "means", "eigenvalues", "compressed_components")

_MASK_SIGMA = 6
_FADE = np.exp(-0.5 * ((np.arange(PATTERN_SIDE, dtype=np.float32) - (PATTERN_SIDE - 1) / 2) / _MASK_SIGMA) ** 2)
_MASK = np.outer(_FADE, _FADE)[:, :, None]
_LAB_GAIN = 2.55  # so that black and white are as far apart as in the other spaces

_LEVELS = 127


@dataclass(frozen=True)
class PatternCodebook:
    training: PatternTraining
    thresholds: Floats  # the least saliency of an accepted point, for each detector
    means: Floats  # float16 (cells, dimensions)
    eigenvalues: Floats  # (cells, components)
    compressed_components: Pixels
    list_arrays: Arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PatternCodebook":
        training = arrays["training"]
        thresholds, means, values, components = (arrays[name] for name in _ARRAYS)
        lists = group("lists", arrays)
        return cls(PatternTraining.from_json(training.tobytes()), thresholds, means, values, components, lists)

    def to_arrays(self) -> Arrays:
        own = {name: getattr(self, name) for name in _ARRAYS} | nest("lists", self.list_arrays)
        return {"training": np.frombuffer(self.training.to_json().encode(), np.uint8)} | own

    @cached_property
    def lists(self) -> PatternLists:
        return PatternLists(self.list_arrays["maps"], self.list_arrays["centers"], group("links", self.list_arrays))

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
        vectors = as_vectors(windows, self.training)
        axes, scales = self._axes
        cells = nearest(vectors, self._centers)
        return cells, _products(vectors, cells, cells.argsort(), self._centers, axes) * scales[cells]

    def project_everywhere(self, vector: Floats) -> tuple[Floats, Floats]:
        """One of `as_vectors` in every cell: its projections, and the squared lengths of what they leave out."""
        axes, scales = self._axes
        cells = np.arange(len(self.means))
        vectors = np.tile(vector, (len(cells), 1))
        projections = _products(vectors, cells, cells, self._centers, axes) * scales
        return projections, np.einsum("cd,cd->c", vectors, vectors) - (projections**2).sum(axis=1)

    def back_project(self, cell: int, projection: Floats) -> Floats:
        return self._centers[cell] + projection @ self.components(cell)

    def eigenwindows(self) -> Pixels:
        """(cells, components, 32, 32, 3) sRGB: each component at full contrast around middle gray."""
        gray = as_vectors(np.full((1, 32, 32, 3), 128, np.uint8), PatternTraining(self.training.space))
        return as_pictures(gray + self._axes[0], self.training.space)


@kernel
def _products(vectors: Floats, cells: Array, order: Array, centers: Floats, axes: Array) -> Floats:
    """Centers the vectors in place."""
    length = vectors.shape[1]
    products = np.empty((len(vectors), COMPONENTS), np.float32)
    for number in order:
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


def as_vectors(windows: Pixels, training: PatternTraining) -> Floats:
    """(n, 32, 32, 3) sRGB to (n, 3072), or to (n, 1024) in gray."""
    strip = windows.reshape(-1, PATTERN_SIDE, 3)
    if training.space == "lab":
        values = cv2.cvtColor(strip * np.float32(1 / 255), cv2.COLOR_RGB2Lab) * np.float32(_LAB_GAIN)
    else:
        values = (cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY) if training.space == "gray" else strip).astype(np.float32)
    if training.gaussian_mask:
        values = values.reshape(len(windows), PATTERN_SIDE, PATTERN_SIDE, -1) * _MASK
    return values.reshape(len(windows), -1)


def as_pictures(vectors: Floats, space: Space) -> Pixels:
    """(..., dimensions) to (..., 32, 32, 3) sRGB, clipped."""
    strip: Array = vectors.astype(np.float32).reshape(-1, PATTERN_SIDE, 1 if space == "gray" else 3)
    if space == "lab":
        strip = cv2.cvtColor(strip / np.float32(_LAB_GAIN), cv2.COLOR_Lab2RGB) * 255
    strip = np.broadcast_to(strip, (len(strip), PATTERN_SIDE, 3))
    return np.clip(strip + 0.5, 0, 255).astype(np.uint8).reshape(*vectors.shape[:-1], PATTERN_SIDE, PATTERN_SIDE, 3)


def compress(components: Floats) -> Pixels:
    """Unit vectors (count, dimensions) as bytes. Each comes back within about four degrees.

    Components are smooth, so as rounded cosine coefficients they take a thirtieth of their 8 MB.
    """
    space, channels = _cosines(PATTERN_SIDE), _cosines(components.shape[1] // PATTERN_SIDE**2)
    planes = channels @ components.reshape(len(components), -1, len(channels)).transpose(0, 2, 1)
    coefficients = space @ planes.reshape(-1, PATTERN_SIDE, PATTERN_SIDE) @ space.T
    rounded = np.rint(coefficients * _LEVELS).astype(np.int8)
    return np.frombuffer(zlib.compress(rounded.reshape(len(components), -1).T.tobytes(), 4), np.uint8)


def expand(data: Pixels, dimensions: int) -> Floats:
    """The inverse of `compress`."""
    space, channels = _cosines(PATTERN_SIDE), _cosines(dimensions // PATTERN_SIDE**2)
    rounded = np.frombuffer(zlib.decompress(data.data), np.int8).reshape(dimensions, -1).T
    planes = space.T @ (rounded.reshape(-1, PATTERN_SIDE, PATTERN_SIDE) * np.float32(1 / _LEVELS)) @ space
    return (planes.reshape(len(rounded), len(channels), -1).transpose(0, 2, 1) @ channels).reshape(-1, dimensions)


def _cosines(size: int) -> Floats:
    """The orthonormal cosine transform. Across three channels it gives brightness and two opponent colors."""
    waves = np.cos(np.pi / size * np.outer(np.arange(size), np.arange(size) + 0.5))
    return (waves / np.linalg.norm(waves, axis=1, keepdims=True)).astype(np.float32)
