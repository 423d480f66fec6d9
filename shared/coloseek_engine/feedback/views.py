"""Object search: what was judged right stays right, and what was judged wrong casts doubt on its like."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Floats
from coloseek_engine.search.matcher import Candidates, Matcher, Matches, RepeatingMatcher, is_composite
from coloseek_engine.search.snapshot import Snapshot
from coloseek_engine.segment import RowMask

_HOPELESS = 0.25  # doubt lowers a score to this at most, so lower ones need not be checked
_CONFIRMED = 0.99


@dataclass(frozen=True)
class JudgedMatcher:
    """An image needs to show the thing better than it shows a look-alike."""

    thing: Matcher
    look_alikes: Callable[[], Matcher] | None  # prepared only if some image needs the check
    confirmed: Mapping[int, Floats | None]  # the rows that were judged right, with their boxes as in Matches

    @property
    def is_composite(self) -> bool:
        return is_composite(self.thing)

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates | None:
        known = np.array([row for row in self.confirmed if allowed[row]], np.intp)
        others = allowed.copy()
        others[known] = False
        rows = self.thing.propose(snapshot, others, limit) if others.any() else known[:0]
        return None if rows is None else np.concatenate([known, rows])

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        found = self.thing.score(snapshot, candidates)
        scores, boxes = found.scores.astype(np.float64), found.boxes.copy()
        hopeful = (scores > _HOPELESS) & ~np.isin(candidates, list(self.confirmed))
        if self.look_alikes and hopeful.any():
            own, theirs = scores[hopeful], self.look_alikes().score(snapshot, candidates[hopeful]).scores
            doubt = np.maximum(theirs - own, 0) / np.maximum(1 - own, 1e-9)
            scores[hopeful] -= doubt * (own - _HOPELESS)
        for position, row in enumerate(candidates.tolist()):
            if row in self.confirmed:
                scores[position] = max(scores[position], _CONFIRMED)
                if (box := self.confirmed[row]) is not None:
                    boxes[position] = box
        return Matches(scores, boxes, found.promises())

    def occurrences(self, snapshot: Snapshot, row: int) -> Matches:
        """An image that is sure only because it was judged so has that one place."""
        found = self.thing.occurrences(snapshot, row) if isinstance(self.thing, RepeatingMatcher) else None
        return found if found and len(found.scores) else self.score(snapshot, np.array([row]))
