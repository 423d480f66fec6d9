"""Whole-image likeness to one example or to a group of them (Worring and Gevers §5.2)."""

from collections.abc import Sequence

import numpy as np

from coloseek.arrays import Array, Arrays, Floats, Pixels
from coloseek.color.advisor import Needs
from coloseek.color.reduction import reduced
from coloseek.color.summary import summarize
from coloseek.index.segment import RowMask
from coloseek.model.features import FeatureModel, as_floats
from coloseek.search.matcher import Candidates, Matches, best_rows
from coloseek.search.snapshot import Snapshot

_USUAL = Needs()


def describe(model: FeatureModel, pixels: Pixels) -> Arrays:
    """The row that an sRGB picture would be stored as."""
    return model.encode(summarize(reduced(pixels), model.specs))


class SimilarMatcher:
    def __init__(
        self,
        model: FeatureModel,
        rows: Sequence[Arrays],
        weights: Sequence[float],
        needs: Needs = _USUAL,
        feature: str | None = None,
    ) -> None:
        self.note = ""
        sought = np.array(weights, np.float32) @ as_floats(np.array([row["vector"] for row in rows]))
        self._sought = sought / (np.linalg.norm(sought) + 1e-9)

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        return best_rows(
            np.concatenate([self._scores(one.features.vectors) for one in snapshot.segments]), allowed, limit
        )

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        scores = np.zeros(len(candidates), np.float32)
        for segment, positions, rows in snapshot.split(candidates):
            scores[positions] = self._scores(segment.features.vectors[rows])
        return Matches(scores, np.tile(np.array([0, 0, 1, 1], np.float32), (len(scores), 1)))

    def _scores(self, vectors: Array) -> Floats:
        return np.clip((as_floats(vectors) * self._sought).sum(axis=1), 0, 1)
