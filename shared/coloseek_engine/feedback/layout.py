"""A map of images: places on a plane whose distances reflect the images' own, and links between neighbors (§5.3)."""

from collections.abc import Iterable

import numpy as np

from coloseek_engine.arrays import Array, Floats

_NEIGHBORHOOD = 4  # ties weaken by a factor of e over this many ranks
_EMBEDDING_STEPS, _RELAXING_STEPS = 80, 10


def lay_out(distances: Floats, dragged: Iterable[tuple[int, int, bool]] = ()) -> Floats:
    """(n, 2), centered in the unit square. `dragged` are pairs of positions, and whether they are wanted apart."""
    if len(distances) < 2:
        return np.full((len(distances), 2), 0.5)
    pairs = [(([first, second], [second, first]), apart) for first, second, apart in dragged]
    ties = np.exp(-_ranks(distances) / _NEIGHBORHOOD) - np.eye(len(distances), dtype=np.float32)
    for both, apart in pairs:
        ties[both] = 1e-6 if apart else _NEIGHBORHOOD
    places = _embed(_principal_places(distances), ties + ties.T)
    wanted = _evened(places)
    pulls = 1 / wanted**2
    for both, apart in pairs:
        wanted[both], pulls[both] = wanted.max() if apart else wanted.min(), pulls[both[0][0]].sum()
    places = _relax(places, wanted, pulls)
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


def _embed(places: Floats, ties: Floats) -> Floats:
    """t-SNE, which keeps twice as many neighbors together as scaling does. Ties count fourfold at first."""
    count = len(places)
    ties = ties / ties.sum()
    speed = np.zeros_like(places)
    places = 0.3 * places / places.std()
    for step in range(_EMBEDDING_STEPS):
        nearness = 1 / (1 + _squared_distances(places))
        forces = (ties * (4 if step < _EMBEDDING_STEPS // 4 else 1) - nearness / (nearness.sum() - count)) * nearness
        speed = 0.7 * speed + count / 2 * (forces @ places - forces.sum(axis=1, keepdims=True) * places)
        places = places + speed
    return places


def _evened(places: Floats) -> Floats:
    """The distances that evenly spread points in the same order would have. In clumps, pictures hide each other."""
    ranks = _ranks(_squared_distances(places))
    return np.sqrt(np.maximum((ranks + ranks.T) / 2, 1) / len(places))


def _ranks(distances: Floats) -> Floats:
    """Along each row; an image's own is 0."""
    ranks = np.empty(distances.shape, np.float32)
    order = (distances - np.eye(len(distances), dtype=np.float32)).argsort(axis=1)
    np.put_along_axis(ranks, order, np.arange(len(distances)), axis=1)
    return ranks


def _squared_distances(places: Floats) -> Floats:
    x, y = places.T
    return (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2


def _relax(places: Floats, wanted: Floats, pulls: Floats) -> Floats:
    """Stress majorization: each pair is a spring of the wanted length."""
    pulls = pulls - np.diag(pulls.diagonal())
    inverse = np.linalg.inv(np.diag(pulls.sum(axis=1)) - pulls + 1).astype(np.float32)
    pushes = pulls * wanted
    for _ in range(_RELAXING_STEPS):
        forces = pushes / np.sqrt(_squared_distances(places) + 1e-8)
        places = inverse @ (forces.sum(axis=1, keepdims=True) * places - forces @ places)
    return places
