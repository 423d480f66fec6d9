"""The likeness of default vectors, under weights on their parts, and how those weights are learned (eq. 34)."""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.features import vectors as appearance
from coloseek_engine.channels.features.vectors import LENGTH
from coloseek_engine.channels.network import channel as network

# Vectors and weights have the last part only in a collection with a network.
PARTS = appearance.PARTS | {"network": slice(appearance.DIMENSIONS, appearance.DIMENSIONS + network.DIMENSIONS)}
EVEN = np.ones(len(appearance.PARTS), np.float32)
_STEP = 1 / 32  # weights are its multiples, so that every sum is exact and no score depends on its batch
_PLASTICITY = 2.0
_MOST_CHANGE = 1.5  # of a weight's logarithm, so that no part silences the others
_PRIOR_PAIRS = 2  # evidence counts by half when it rests on this many pairs


def cosines(vectors: Array, centers: Array, weights: Floats = EVEN) -> Floats:
    """(vectors, centers), from -1 to 1. Unrelated images are near 0, since the vectors are centered."""
    if not (len(vectors) and len(centers)):
        return np.zeros((len(vectors), len(centers)), np.float32)
    rows, columns = vectors.astype(np.float32), centers.astype(np.float32)
    scales = np.ones(rows.shape[1], np.float32)
    for part, weight in zip(PARTS.values(), weights, strict=False):
        scales[part] = weight
    products: Floats = rows @ (columns * scales).T
    products /= _lengths(columns, scales)
    products /= LENGTH if (weights == 1).all() else _lengths(rows, scales)[:, None]
    return products


def distances(vectors: Array, centers: Array, weights: Floats = EVEN) -> Floats:
    """(vectors, centers), from 0 to 2."""
    return np.sqrt(np.maximum(2 - 2 * cosines(vectors, centers, weights), 0))


def learn_weights(vectors: Array, levels: Floats, pairs: Array, apart: Array) -> Floats:
    """A part gains weight where it agrees on what belongs together, and disagrees on what does not.

    Relevant `vectors` belong together, and away from irrelevant ones. `pairs` (n, 2, d) were dragged together, or
    `apart`. The weights average 1, and stay near it while there is little evidence.
    """
    good, bad = np.maximum(levels, 0), np.maximum(-levels, 0)
    together = np.triu(np.outer(good, good), 1)
    opposed = np.outer(good, bad)
    parts = [part for part in PARTS.values() if part.start < max(vectors.shape[-1], pairs.shape[-1])]
    evidence = np.zeros(len(parts))
    for number, part in enumerate(parts):
        judged, dragged = _unit(vectors[:, part]), _unit(pairs[:, :, part])
        among = judged @ judged.T
        within = (dragged[:, 0] * dragged[:, 1]).sum(axis=1)
        evidence[number] = _shrunk_mean(among, together) - _shrunk_mean(among, opposed)
        evidence[number] += _shrunk_mean(within, ~apart) - _shrunk_mean(within, apart)
    weights = np.exp(_MOST_CHANGE * np.tanh(_PLASTICITY * evidence))
    return (np.maximum(np.rint(weights / weights.mean() / _STEP), 1) * _STEP).astype(np.float32)


def _shrunk_mean(values: Floats, counts: Array) -> float:
    return float((values * counts).sum() / (counts.sum() + _PRIOR_PAIRS))


def _lengths(vectors: Floats, scales: Floats) -> Floats:
    return np.sqrt(np.maximum((vectors * vectors) @ scales, 1))


def _unit(vectors: Array) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1)
