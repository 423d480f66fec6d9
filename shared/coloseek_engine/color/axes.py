"""The division of a color space's axes into bins."""

import functools
from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.color.spaces import Axis
from coloseek_engine.kernels.simd import f32, kernel

_HUE_DETAIL = 2.5  # a hue has this many times the bins of another axis


Axes = tuple[Axis, ...]


@dataclass(frozen=True)
class Bins:
    """A grid of bins. Their centers include both ends of an axis, unless it is cyclic, which only the first may be."""

    axes: Axes
    shape: tuple[int, ...]

    @property
    def count(self) -> int:
        return int(np.prod(self.shape))

    @functools.cached_property
    def steps(self) -> Floats:
        """How many bins apart the ends of each axis are."""
        return np.array(
            [size - (not axis.cyclic) for axis, size in zip(self.axes, self.shape, strict=True)], np.float32
        )

    @functools.cached_property
    def centers(self) -> Floats:
        """(count, coordinates), as `points`."""
        return points(self.axes, np.indices(self.shape, np.float32).reshape(len(self.shape), -1) / self.steps[:, None])

    def nearest(self, positions: Floats) -> Array:
        """The number of the bin of each of (axes, n) positions."""
        return np.ravel_multi_index(tuple(np.rint(positions * self.steps[:, None]).astype(int)), self.shape, "wrap")

    def shares(self, positions: Floats, weights: Floats, groups: Array | None = None, count: int = 1) -> Floats:
        """(count, bins): the sum of the weights in each group, each shared among the bins around its position."""
        owners = np.zeros(len(weights), np.int64) if groups is None else groups.astype(np.int64)
        scaled = np.ascontiguousarray(positions * self.steps[:, None], np.float32)
        return _spread(scaled, weights.astype(np.float32), owners, count, np.array(self.shape))


@functools.cache
def bins(axes: Axes, about: int) -> Bins:
    """About so many bins. An axis that is crowded in its middle gets a bin there."""
    details = np.array([_HUE_DETAIL if axis.cyclic else 1 for axis in axes])
    sizes = np.maximum(2, np.rint(details * (about / details.prod()) ** (1 / len(axes)))).astype(int).tolist()
    return Bins(axes, tuple(size | bool(axis.crowded is not None) for axis, size in zip(axes, sizes, strict=True)))


def points(axes: Axes, positions: Floats) -> Floats:
    """(n, coordinates) that can be averaged and subtracted: a cyclic axis becomes a circle."""
    if not axes[0].cyclic:
        return positions.T
    angles = 2 * np.pi * positions[0]
    return np.vstack([np.cos(angles) / 2, np.sin(angles) / 2, positions[1:]]).T


def positions_of(axes: Axes, means: Floats) -> Floats:
    """The inverse of `points`."""
    if not axes[0].cyclic:
        return means.T
    return np.vstack([np.arctan2(means[:, 1], means[:, 0]) / (2 * np.pi) % 1, means.T[2:]])


@kernel
def _spread(places: Floats, weights: Floats, groups: Array, count: int, shape: Array) -> Floats:
    """Up to three axes. Each gets a spare bin at its end, which is folded onto the first, as a cyclic axis needs."""
    axes, sizes = len(shape), np.ones(3, np.int64)
    for axis in range(axes):
        sizes[axis] = shape[axis]
    sums = np.zeros((count, sizes[0] + 2, sizes[1] + 1, sizes[2] + 1), np.float32)
    one = f32(1)
    for number, weight in enumerate(weights):
        x = places[0, number]
        y = places[1, number] if axes > 1 else f32(0)
        z = places[2, number] if axes > 2 else f32(0)
        i, j, k, group = np.uint32(x), np.uint32(y), np.uint32(z), np.uint32(groups[number])
        x, y, z = x - f32(i), y - f32(j), z - f32(k)
        for across in range(2):
            for down in range(min(2, axes)):
                part = weight * (x if across else one - x) * (y if down else one - y)
                sums[group, np.uint32(i + across), np.uint32(j + down), k] += part - part * z
                if axes > 2:
                    sums[group, np.uint32(i + across), np.uint32(j + down), np.uint32(k + 1)] += part * z
    shares = np.zeros((count, sizes[0] * sizes[1] * sizes[2]), np.float32)
    for owner, first, second, third in np.ndindex(count, sizes[0] + 1, sizes[1], sizes[2]):
        shares[owner, (first % sizes[0] * sizes[1] + second) * sizes[2] + third] += sums[owner, first, second, third]
    return shares
