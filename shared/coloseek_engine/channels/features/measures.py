"""The registry of measures (Worring and Gevers §4.2): a way to turn a feature's rows into points, and their distance.

The general measures compare shares by their square roots, which vary equally in full and in nearly empty bins.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from coloseek_engine.arrays import Floats

Placing = Callable[[Floats], Floats]  # (n, numbers) normalized rows -> (n, coordinates)
Distance = Callable[[Floats, Floats], Floats]  # the query's point and (n, coordinates) -> (n,)


def euclidean(query: Floats, points: Floats) -> Floats:
    """Eq. 22."""
    offsets = points - query
    return np.sqrt(np.vecdot(offsets, offsets))


def manhattan(query: Floats, points: Floats) -> Floats:
    """Minkowski's distance (eq. 21) for k = 1."""
    return _sums(abs(points - query))


def chebyshev(query: Floats, points: Floats) -> Floats:
    """Its limit for large k."""
    return abs(points - query).max(axis=1)


def intersection(query: Floats, points: Floats) -> Floats:
    """Eq. 25: the part of the query that an image lacks."""
    return _sums(np.maximum(query - points, 0)) / (query.sum() + 1e-9)


def _sums(rows: Floats) -> Floats:
    return np.vecdot(rows, np.ones(rows.shape[1], rows.dtype))  # several times as quick as `sum` on short rows


def _as_they_are(rows: Floats) -> Floats:
    return rows


def _directions(rows: Floats) -> Floats:
    """Between these, half the squared Euclidean distance is the cosine distance (eq. 23)."""
    return rows / (np.sqrt(np.vecdot(rows, rows))[:, None] + 1e-9)


def _centered_directions(rows: Floats) -> Floats:
    return _directions(rows - _sums(rows)[:, None] / rows.shape[1])


def _mixing(matrix: Floats) -> Placing:
    # In double precision, so that a row's point does not depend on which rows it is multiplied with.
    return lambda roots: (np.square(roots) @ matrix.astype(np.float64)).astype(np.float32)


def _quadratic(centers: Floats) -> Placing:
    """Eq. 29 with A = 1 − d / d_max, which is a Euclidean distance after multiplying by a root of A."""
    distances = np.linalg.norm(centers[:, None] - centers, axis=2).astype(np.float64)
    values, axes = np.linalg.eigh(1 - distances / (distances.max() + 1e-9))
    return _mixing(axes * np.sqrt(np.maximum(values, 0)))


@dataclass(frozen=True)
class Measure:
    placing: Callable[[Floats], Placing]  # given the colors that the numbers stand for
    distance: Distance = euclidean
    # What a graph holds, so that Euclidean neighbors are near by this measure: its points, the rows, or nothing.
    outline: Literal["points", "rows"] | None = "points"
    reaches: tuple[int, ...] = (1,)  # the multiples of a query to look near; a larger one finds rows rich in everything


MEASURES = {
    "euclidean": Measure(lambda _: _as_they_are),
    "manhattan": Measure(lambda _: _as_they_are, manhattan),
    "chebyshev": Measure(lambda _: _as_they_are, chebyshev, None),
    "cosine": Measure(lambda _: _directions),
    "cross-correlation": Measure(lambda _: _centered_directions),
    "intersection": Measure(lambda _: np.square, intersection, "rows", reaches=(1, 3)),
    "quadratic": Measure(_quadratic),
    "average-color": Measure(_mixing),  # eq. 30
}
