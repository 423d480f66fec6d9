"""The default feature: each part of a picture's appearance, on the principal axes of the collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, frozen, group, nest
from coloseek_engine.kernels.simd import LANES, f32, kernel, load, splat, total
from coloseek_engine.learning.pca import principal_axes

PARTS = {"color": slice(0, 48), "texture": slice(48, 160), "layout": slice(160, 192)}
DIMENSIONS, LENGTH = 192, 127  # of a stored vector
# Each part's length in the stored vector, and in the other views of it.
_LENGTHS = {
    "appearance": (0.55, 1, 0.35),
    "composition": (0.6, 0.5, 1),
    "color": (1, 0, 0),
    "texture": (0, 1, 0),
    "layout": (0, 0, 1),
}
_STORED_LENGTHS = np.array(_LENGTHS["appearance"]) / np.linalg.norm(_LENGTHS["appearance"])
# Each group's spread over the collection, within its part.
_SPREADS = {
    "color": {"covariance": 0.4, "histogram": 1.0},
    "texture": {"covariance": 1.4, "luma": 0.8, "chroma": 0.8},
    "layout": {"covariance": 0.7, "grid": 1.0},
}
_FLATTEN, _LARGE_SHARE = 0.25, 0.005  # axes with more than this share of the variance are divided by this power of it


@dataclass(frozen=True)
class Projection:
    means: Arrays  # for each part
    axes: Arrays  # for each part: (numbers, dimensions), float16

    @classmethod
    def fit(cls, sample: Sequence[Arrays]) -> "Projection":
        means, axes = {}, {}
        for part, span in PARTS.items():
            groups = {name: np.array([one[f"{part}/{name}"] for one in sample]) for name in _SPREADS[part]}
            scales = np.concatenate(
                [
                    np.full(rows.shape[1], _SPREADS[part][name] / np.sqrt(rows.var(axis=0).sum() + 1e-9))
                    for name, rows in groups.items()
                ]
            )
            rows = np.hstack(list(groups.values()))
            means[part] = rows.mean(axis=0)
            found = scales[:, None] * _flattened_axes((rows - means[part]) * scales, span.stop - span.start)
            axes[part] = (found / abs(found).max()).astype(np.float16)
        return cls(means, axes)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Projection":
        return cls(group("means", arrays), group("axes", arrays))

    def to_arrays(self) -> Arrays:
        return nest("means", self.means) | nest("axes", self.axes)

    def encode(self, appearance: Arrays) -> Array:
        parts = []
        for part, length in zip(PARTS, _STORED_LENGTHS, strict=True):
            numbers = np.concatenate([appearance[f"{part}/{name}"] for name in _SPREADS[part]])
            projected = (numbers - self.means[part]) @ self._axes[part]
            parts.append(projected * (LENGTH * length / (np.sqrt(projected @ projected) + 1e-9)))
        return np.rint(np.concatenate(parts)).astype(np.int8)

    @cached_property
    def _axes(self) -> Arrays:
        return {part: axes.astype(np.float32) for part, axes in self.axes.items()}


def _flattened_axes(centered: Floats, count: int) -> Floats:
    """(numbers, count). Where the sample is too small for so many, random axes keep what its own ones miss."""
    values, turns = principal_axes(centered @ centered.T, count)
    rank = int((values > 1e-5 * values[0]).sum())
    own = (turns[:rank] @ centered).T / np.sqrt(values[:rank])
    others = np.random.default_rng(0).normal(size=(centered.shape[1], count - rank)) / max(1, count - rank) ** 0.5
    gains = (1 + values[:rank] / np.square(centered).sum() / _LARGE_SHARE) ** -_FLATTEN
    return np.hstack([own * gains, (others - own @ (own.T @ others)) * gains[-1]])


def view_weights(view: str) -> Floats:
    """What each dimension's squared difference counts in a view."""
    factors = np.array(_LENGTHS[view]) / np.linalg.norm(_LENGTHS[view]) / _STORED_LENGTHS / LENGTH
    return np.repeat(factors**2, [span.stop - span.start for span in PARTS.values()]).astype(np.float32)


def vector_distances(queries: Array, vectors: Array, rows: Array, weights: Floats) -> Floats:
    """(queries, rows), from 0 to 2, between int8 vectors."""
    return _distances(queries.astype(np.float32), frozen(vectors), frozen(rows.astype(np.int64, copy=False)), weights)


@kernel
def _distances(queries: Floats, vectors: Array, rows: Array, weights: Floats) -> Floats:
    distances = np.empty((len(queries), len(rows)), np.float32)
    width = len(weights)
    for number, row in enumerate(rows):
        for query in range(len(queries)):
            sums = splat(0)
            for at in range(0, width, LANES):
                offsets = load(vectors, row * width + at) - load(queries, query * width + at)
                sums += offsets * offsets * load(weights, at)
            distances[query, number] = np.sqrt(f32(total(sums)))
    return distances
