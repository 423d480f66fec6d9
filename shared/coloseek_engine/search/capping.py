"""The matcher for a `like` whose examples have a `max_score`."""

from collections.abc import Mapping

import numpy as np

from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.matcher import Candidates, Matcher, Matches, distinct_places, in_turns
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot


class CappedMatcher(Matcher):
    """The best of several matchers, each of which scores at most its cap. A tie goes to the higher cap."""

    def __init__(self, by_cap: Mapping[float, Matcher]) -> None:
        self._parts = sorted(by_cap.items(), key=lambda part: -part[0])

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        """Each gets the whole limit, so that no hit of one is crowded out by the guesses of the others."""
        return in_turns(matcher.propose(snapshot, allowed, limit) for _, matcher in self._parts)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        scores = np.full(len(candidates), -1.0)
        boxes = np.zeros((len(candidates), 4))
        for cap, matcher in self._parts:
            if len(below := np.flatnonzero(scores < cap)):
                found = matcher.score(snapshot, candidates[below])
                capped = np.minimum(found.scores, cap, dtype=float)
                better = capped > scores[below]
                scores[below[better]], boxes[below[better]] = capped[better], found.boxes[better]
        return Matches(scores, boxes)

    def repeats(self, snapshot: Snapshot, rows: Array) -> RowMask:
        return np.logical_or.reduce([matcher.repeats(snapshot, rows) for _, matcher in self._parts])

    def occurrences(self, snapshot: Snapshot, row: int, cut: float = SURE_SCORE) -> Matches:
        places: list[tuple[float, Floats]] = []
        for cap, matcher in self._parts:
            if cap >= cut:
                found = matcher.occurrences(snapshot, row, cut)
                places += zip(np.minimum(found.scores, cap, dtype=float).tolist(), found.boxes, strict=True)
        return distinct_places(places)
