"""A map of images: places on a plane whose distances reflect the images' own, and links between neighbors (§5.3)."""

from collections.abc import Iterable

import numpy as np

from coloseek.arrays import Array, Floats

_ROUNDS = 60


def lay_out(distances: Floats, dragged: Iterable[tuple[int, int, bool]] = ()) -> Floats:
    """(n, 2), centered in the unit square. `dragged` are pairs of positions, and whether they are wanted apart."""
    if len(distances) < 2:
        return np.full((len(distances), 2), 0.5)
    wanted = _evened(distances)
    pulls = 1 / wanted**2
    for first, second, apart in dragged:
        both = [first, second], [second, first]
        wanted[both], pulls[both] = wanted.max() if apart else wanted.min(), pulls[first].sum()
    places = _relax(_principal_places(distances), wanted, pulls)
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return 0.5 + places / max(2 * abs(places).max(), 1e-9)


def neighbor_links(distances: Floats, count: int) -> Array:
    """(links, 2): each image with its `count` nearest, every pair once."""
    nearest = _nearest(distances, count)
    pairs = np.column_stack([np.repeat(np.arange(len(nearest)), nearest.shape[1]), nearest.ravel()])
    return np.unique(np.sort(pairs, axis=1), axis=0)


def _nearest(distances: Floats, count: int) -> Array:
    others = distances + np.diag(np.full(len(distances), np.inf))
    return others.argsort(axis=1, kind="stable")[:, : min(count, len(distances) - 1)]


def _principal_places(distances: Floats) -> Floats:
    """Classical scaling, by power iteration from a fixed start, so that a small change does not flip a map."""
    products = -(distances**2) / 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    start = np.random.default_rng(0).standard_normal((len(distances), 2)).astype(np.float32)
    axes = start
    for _ in range(20):
        axes, lengths = np.linalg.qr(products @ axes)
        axes = axes * np.where(lengths.diagonal() < 0, -1, 1)
    return (axes * np.sqrt(abs(lengths.diagonal())) + 1e-3 * start).astype(np.float32)  # copies must be able to part


def _evened(distances: Floats) -> Floats:
    """Distances from ranks, as among evenly spread points. Raw ones are all much the same, and would form a ring."""
    count = len(distances)
    ranks = (distances - np.eye(count)).argsort(axis=1, kind="stable").argsort(axis=1)
    return np.sqrt(np.maximum((ranks + ranks.T) / (2 * count), 1 / count)).astype(np.float32)


def _relax(places: Floats, wanted: Floats, pulls: Floats) -> Floats:
    """Stress majorization: each pair is a spring of the wanted length."""
    pulls = pulls - np.diag(pulls.diagonal())
    inverse = np.linalg.inv(np.diag(pulls.sum(axis=1)) - pulls + 1).astype(np.float32)
    pushes = pulls * wanted
    for _ in range(_ROUNDS):
        x, y = places.T
        forces = pushes / np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + 1e-8)
        places = inverse @ (forces.sum(axis=1, keepdims=True) * places - forces @ places)
    return places
