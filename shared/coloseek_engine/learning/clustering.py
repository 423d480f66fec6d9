"""Vector quantization with activity equalization (Heidemann §3.1). It forms both the cells and the lists."""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.kernels.simd import kernel

_STARVED = 0.15  # of the mean number of wins
_BLOCK = 1 << 17  # distances computed at a time, to stay in the cache


def quantize(vectors: Floats, count: int, rng: np.random.Generator, rounds: int = 8) -> Floats:
    """At most `count` reference vectors, each of which is the nearest one for a fair share of `vectors`.

    The winner takes all. After each round a starved reference vector moves next to a busy one; after the last round
    it is dropped.
    """
    references = vectors[rng.choice(len(vectors), min(count, len(vectors)), replace=False)]
    for remaining in reversed(range(rounds)):
        winners = nearest(vectors, references)
        middles, wins = means(vectors, winners, len(references))
        starved = wins < _STARVED * wins.mean()
        if remaining:
            references = middles
            for idle, busy in zip(np.flatnonzero(starved), np.argsort(-wins, kind="stable"), strict=False):
                if not starved[busy]:
                    member = vectors[rng.choice(np.flatnonzero(winners == busy))]
                    references[idle] = references[busy] + 0.1 * (member - references[busy])
    return references[~starved]


def nearest(vectors: Floats, references: Floats) -> Array:
    """The number of each vector's nearest reference vector (eq. 9)."""
    offsets = 0.5 * (references**2).sum(axis=1)
    step = max(1, _BLOCK // len(references))
    winners = np.empty(len(vectors), np.int64)
    for start in range(0, len(vectors), step):
        closeness = vectors[start : start + step] @ references.T
        closeness -= offsets
        closeness.argmax(axis=1, out=winners[start : start + step])
    return winners


@kernel
def means(vectors: Floats, groups: Array, count: int) -> tuple[Floats, Array]:
    """The mean and the size of each of `count` groups."""
    sums, sizes = np.zeros((count, vectors.shape[1]), np.float32), np.zeros(count, np.int64)
    for number, owner in enumerate(groups):
        sizes[owner] += 1
        for axis in range(vectors.shape[1]):
            sums[owner, axis] += vectors[number, axis]
    for owner in range(count):
        sums[owner] /= max(sizes[owner], 1)
    return sums, sizes
