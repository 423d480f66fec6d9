"""Object search: judged boxes are further views of the thing, or look-alikes of it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from coloseek.arrays import Floats
from coloseek.index.segment import RowMask
from coloseek.search.matcher import Candidates, Matcher, Matches, RepeatingMatcher, in_turns
from coloseek.search.snapshot import Snapshot

_DOUBT = 1.0  # how much of a look-alike's lead counts against an image
_CONFIRMED = 0.99


@dataclass(frozen=True)
class JudgedMatcher:
    """An image needs to show the query's example or a right view, and better than it shows a look-alike."""

    original: Matcher
    right: Matcher | None
    wrong: Matcher | None
    confirmed: Mapping[int, Floats | None]  # the rows that were judged right, with their boxes as in Matches

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates | None:
        if (rows := self.original.propose(snapshot, allowed, limit)) is None:
            return None
        known = np.array([row for row in self.confirmed if allowed[row]], np.intp)
        others = in_turns([rows, self.right.propose(snapshot, allowed, limit) if self.right else None])
        return np.concatenate([known, others[~np.isin(others, known)]])

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        found = self.original.score(snapshot, candidates)
        scores, boxes = found.scores.astype(np.float64), found.boxes.copy()
        if self.right:
            other = self.right.score(snapshot, candidates)
            boxes = np.where((other.scores > scores)[:, None], other.boxes, boxes)
            scores = np.maximum(scores, other.scores)
        if self.wrong:
            scores *= 1 - _DOUBT * np.maximum(self.wrong.score(snapshot, candidates).scores - scores, 0)
        for position, row in enumerate(candidates.tolist()):
            if row in self.confirmed:
                scores[position] = max(scores[position], _CONFIRMED)
                if (box := self.confirmed[row]) is not None:
                    boxes[position] = box
        return Matches(scores, boxes)

    def occurrences(self, snapshot: Snapshot, row: int) -> Matches:
        """Those of the query's own example or, failing that, the best place."""
        if isinstance(self.original, RepeatingMatcher):
            found = self.original.occurrences(snapshot, row)
            if len(found.scores):
                return found
        return self.score(snapshot, np.array([row]))
