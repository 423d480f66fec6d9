"""Object search: what was judged right stays right, and what was judged wrong casts doubt on its like."""

from collections.abc import Callable, Mapping

import numpy as np

from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Floats
from coloseek_engine.matcher import Candidates, Matcher, Matches
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

_HOPELESS = 0.25  # doubt lowers a score to this at most, so lower ones need not be checked
_CONFIRMED = 0.99


class JudgedMatcher(Matcher):
    """An image needs to show the thing better than it shows a look-alike."""

    def __init__(
        self, thing: Matcher, look_alikes: Callable[[], Matcher] | None, confirmed: Mapping[int, Floats | None]
    ) -> None:
        """`look_alikes` is called only if needed. `confirmed` has the rows judged right, with boxes as in Matches."""
        self.thing, self.look_alikes, self.confirmed = thing, look_alikes, confirmed
        self.is_composite = thing.is_composite

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates | None:
        known = np.array([row for row in self.confirmed if allowed[row]], np.intp)
        others = allowed.copy()
        others[known] = False
        rows = self.thing.propose(snapshot, others, limit) if others.any() else known[:0]
        return None if rows is None else np.concatenate([known, rows])

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        found = self.thing.score(snapshot, candidates)
        scores = found.scores.astype(np.float64)
        boxes = found.boxes.copy()
        hopeful = (scores > _HOPELESS) & ~np.isin(candidates, list(self.confirmed))
        if self.look_alikes and hopeful.any():
            own = scores[hopeful]
            theirs = self.look_alikes().score(snapshot, candidates[hopeful]).scores
            doubt = np.maximum(theirs - own, 0) / np.maximum(1 - own, 1e-9)
            scores[hopeful] -= doubt * (own - _HOPELESS)
        for position, row in enumerate(candidates.tolist()):
            if row in self.confirmed:
                scores[position] = max(scores[position], _CONFIRMED)
                if (box := self.confirmed[row]) is not None:
                    boxes[position] = box
        return Matches(scores, boxes, found.promises())

    def occurrences(self, snapshot: Snapshot, row: int, cut: float = SURE_SCORE) -> Matches:
        """An image that is sure only because it was judged so has that one place."""
        found = self.thing.occurrences(snapshot, row, cut)
        return found if (found.scores >= cut).any() else self.score(snapshot, np.array([row]))
