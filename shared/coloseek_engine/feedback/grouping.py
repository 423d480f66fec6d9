"""An overview in groups, and zooming in on one of them (eq. 32)."""

from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.feedback.likeness import cosines

_TRIED = 200  # vectors in each step, from the worst served on
_SWAP_ROUNDS = 3
_SAME = 1e-5  # vectors that differ at all differ by more


@dataclass(frozen=True)
class Zoom:
    """The images that are nearest to the picked one of each overview. Any image can be tested, sampled or not.

    Members score by their draw alone, so that the best of them are a fair sample; the others score 0.
    """

    shown: Array  # (n, d) int8: overview after overview
    sizes: Array  # (overviews,)
    picks: Array  # (overviews,): positions within each

    cost = 0  # only what is left after one overview is compared with the next

    def scores(self, vectors: Array, draws: Floats) -> Floats:
        members = np.arange(len(vectors))
        scores = np.zeros(len(vectors))
        for shown, pick in zip(np.split(self.shown, self.sizes.astype(np.intp).cumsum()), self.picks, strict=False):
            inside = cosines(vectors, shown).argmax(axis=1) == pick
            members, vectors = members[inside], vectors[inside]
        scores[members] = 1 - draws[members]
        return scores

    def rough(self) -> "Zoom":
        return self


def population(sampled: int, next_score: float) -> int:
    """How many members a Zoom has, from the score of the first that was left out of its sample."""
    return max(sampled + 1, round(sampled / (1 - next_score)))


def representatives(vectors: Array, count: int) -> tuple[Array, Array]:
    """Up to `count` positions that stand for all the vectors (k-medoids), and each vector's nearest among them.

    The first has the largest group. Copies share one, so there may be fewer than `count`.
    """
    alike = cosines(vectors, vectors)
    alike /= np.maximum(alike.diagonal(), 0.5)[:, None]  # rounding leaves stored vectors a little long or short
    chosen: list[int] = []
    served = np.full(len(vectors), -2, np.float32)
    for _ in range(min(count, len(vectors))):
        trying = served.argsort(kind="stable")[:: -(-len(vectors) // _TRIED)]
        gains = np.maximum(alike[trying] - served, 0).sum(axis=1)
        if gains.max() <= _SAME:
            break
        chosen.append(int(trying[gains.argmax()]))
        served = np.maximum(served, alike[chosen[-1]])
    medoids = np.array(chosen)
    for _ in range(_SWAP_ROUNDS):
        groups = alike[:, medoids].argmax(axis=1)
        members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        medoids = np.array([one[alike[np.ix_(one, one)].sum(axis=0).argmax()] for one in members])
    sizes = np.bincount(alike[:, medoids].argmax(axis=1), minlength=len(medoids))
    medoids = medoids[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
    return medoids, cosines(vectors, vectors[medoids]).argmax(axis=1)  # exactly as a Zoom decides
