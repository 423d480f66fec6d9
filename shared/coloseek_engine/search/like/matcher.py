"""The matcher for `like`."""

from collections.abc import Sequence

import numpy as np

from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.matcher import Candidates, Matcher, Matches, best_rows
from coloseek_engine.model import Model
from coloseek_engine.search.like.evidence import Aspect
from coloseek_engine.search.like.examination import Findings, examine_windows
from coloseek_engine.search.like.example import Example, prepare
from coloseek_engine.search.like.poses import boxes_of
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.search.like.verdict import Verdict, fitted_verdict, score_of
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

MAX_OCCURRENCES = 64
_SAME_PLACE = 0.3  # boxes that overlap more show the same occurrence
_MISSES = 3  # places that are tried in vain before an image is taken to hold no more
_NEAR_MISS = -2.0  # a second place with these log-odds may be sure once the first is hidden more exactly
_SCREENED_BASE, _SCREENED_EACH = 10, 1.8  # images whose windows are matched, for the candidates that are asked for


class LikeMatcher(Matcher):
    """Several examples are views of one thing: an image needs to show only one. A low weight lowers a view's odds."""

    def __init__(
        self, model: Model, examples: Sequence[Example], by: Aspect = "both", verdict: Verdict | None = None
    ) -> None:
        counted = [example for example in examples if example.weight > 0]
        weights = np.array([example.weight for example in counted])
        self._examples = [prepare(model, example, by) for example in counted]
        self._weights, self._verdict = weights / weights.max(), verdict or fitted_verdict(by)
        self._examined: tuple[Snapshot, Array, list[Findings]] | None = None

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        """The index names more rows than `limit`, and their own windows decide among them."""
        rows, screened = np.flatnonzero(allowed), _SCREENED_BASE + int(_SCREENED_EACH * limit)
        if len(rows) > screened:
            promises = np.array([promise(it.probes, snapshot, allowed, screened) for it in self._examples])
            rows = np.sort(best_rows(self._weights @ promises, allowed, screened))
        odds = np.array([self._verdict.first_odds(found).max(axis=1) for found in self._findings(snapshot, rows)])
        return rows[np.argsort(-(odds.T + np.log(self._weights)).max(axis=1), kind="stable")[:limit]]

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        return self._verify(snapshot, candidates, self._findings(snapshot, candidates))

    def occurrences(self, snapshot: Snapshot, row: int, cut: float = SURE_SCORE) -> Matches:
        """Every place in one image that scores `cut` or more, best first. Each is hidden from the next try."""
        tried: Floats = np.empty((0, 4))
        rows = np.array([row])
        found: dict[Box, tuple[float, Floats]] = {}
        while len(found) < MAX_OCCURRENCES and len(tried) < len(found) + _MISSES:
            match = self._verify(
                snapshot, rows, [examine_windows(it, snapshot, rows, tried[None]) for it in self._examples]
            )
            (score,), (corners,) = match.scores, match.boxes
            box, tried = Box(corners[0], corners[1], *(corners[2:] - corners[:2])), np.vstack([tried, corners])
            if score >= cut and all(box.overlap(other) < _SAME_PLACE for other in found):
                found[box] = score, corners
        best = sorted(found.values(), key=lambda occurrence: -occurrence[0])
        return Matches(np.array([score for score, _ in best]), np.reshape([corners for _, corners in best], (-1, 4)))

    def repeats(self, snapshot: Snapshot, rows: Array) -> RowMask:
        """Where a second place shows once the likeliest is hidden. Far cheaper than `occurrences`."""
        again = np.zeros(len(rows), bool)
        for example, first in zip(self._examples, self._findings(snapshot, rows), strict=True):
            poses = first.poses[np.arange(len(rows)), self._verdict.first_odds(first).argmax(axis=1)]
            hidden = boxes_of(poses, example.outline, snapshot.working_sizes[rows])[:, None]
            second = examine_windows(example, snapshot, rows, hidden)
            again |= self._verdict.judge(example, snapshot, rows, second)[0] >= _NEAR_MISS
        return again

    def _findings(self, snapshot: Snapshot, rows: Array) -> list[Findings]:
        """Each example's, by windows. The last ones are kept, since `score` and `repeats` ask for them again."""
        if self._examined:
            seen, known, findings = self._examined
            positions = known.searchsorted(rows)
            if seen is snapshot and (positions < len(known)).all() and (known[positions] == rows).all():
                return [found.take(positions) for found in findings]
        findings, order = [examine_windows(example, snapshot, rows) for example in self._examples], rows.argsort()
        self._examined = snapshot, rows[order], [found.take(order) for found in findings]
        return findings

    def _verify(self, snapshot: Snapshot, rows: Array, findings: list[Findings]) -> Matches:
        views = zip(self._examples, findings, strict=True)
        judged = (self._verdict.judge(example, snapshot, rows, first) for example, first in views)
        odds, boxes = map(np.array, zip(*judged, strict=True))
        by_view, each = odds.T + np.log(self._weights), np.arange(len(rows))
        view = by_view.argmax(axis=1)
        return Matches(score_of(by_view[each, view]), boxes[view, each])
