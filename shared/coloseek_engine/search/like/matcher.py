"""The matcher for `like`."""

from collections.abc import Callable, Sequence

import numpy as np

from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.matcher import Candidates, Matcher, Matches, best_rows, distinct_places, in_turns
from coloseek_engine.model import Model
from coloseek_engine.search.like.evidence import Aspect
from coloseek_engine.search.like.examination import Findings, examine_windows
from coloseek_engine.search.like.example import Example, PreparedExample, prepare
from coloseek_engine.search.like.network_evidence import nearest_rows, prepare_meaning
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.search.like.second_opinion import SecondOpinion, fitted_opinion
from coloseek_engine.search.like.verdict import Judged, Verdict, fitted_verdict, score_of
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

MAX_OCCURRENCES = 64
_MISSES = 3  # places that are tried in vain before an image is taken to hold no more
_NEAR_MISS = -2.0  # a second place with these log-odds may be sure once the first is hidden more exactly
_SCREENED_BASE, _SCREENED_EACH = 10, 1.8  # images whose windows are matched, for the candidates that are asked for


class LikeMatcher(Matcher):
    """Several examples are views of one thing: an image needs to show only one. A low weight lowers a view's odds."""

    def __init__(
        self,
        model: Model,
        examples: Sequence[Example],
        by: Aspect = "both",
        verdict: Verdict | None = None,
        opinion: SecondOpinion | None = None,
    ) -> None:
        counted = [example for example in examples if example.weight > 0]
        weights = np.array([example.weight for example in counted])
        self._examples = [prepare(model, example, by) for example in counted]
        self._meanings = [prepare_meaning(it.seen, it.mask) if it.seen else None for it in counted]
        self._weights = weights / weights.max()
        self._verdict = verdict or fitted_verdict(by)
        self._opinion = opinion
        self._examined: tuple[Snapshot, Array, list[Findings]] | None = None

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        """The index names more rows than `limit`, and their own windows and patches decide among them."""
        rows = np.flatnonzero(allowed)
        screened = _SCREENED_BASE + int(_SCREENED_EACH * limit)
        if len(rows) > screened:
            promises = np.array([promise(it.probes, snapshot, allowed, screened) for it in self._examples])
            nearest = in_turns(nearest_rows(it.vector, snapshot, allowed, limit) for it in self._meanings if it)
            rows = np.union1d(best_rows(self._weights @ promises, allowed, screened), nearest[:limit])
        odds, _ = self._weigh(self._verdict.guess, snapshot, rows, self._findings(snapshot, rows))
        return rows[np.argsort(-odds, kind="stable")[:limit]]

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        return self._verify(snapshot, candidates, self._findings(snapshot, candidates))

    def occurrences(self, snapshot: Snapshot, row: int, cut: float = SURE_SCORE) -> Matches:
        """Every place in one image that scores `cut` or more, best first. Each is hidden from the next try.

        The network speaks of the whole image. So it is heard on the first place, and no other may then score more.
        """
        rows = np.array([row])
        match = self.score(snapshot, rows)
        most = match.scores[0] if any(self._meanings) else 1
        tried = match.boxes
        places = [(match.scores[0], match.boxes[0])]
        while True:
            found = distinct_places(place for place in places if place[0] >= cut)
            if len(found.scores) == MAX_OCCURRENCES or len(tried) >= len(found.scores) + _MISSES or most < cut:
                return found
            findings = [examine_windows(it, snapshot, rows, tried[None]) for it in self._examples]
            match = self._verify(snapshot, rows, findings, by_network=False)
            places.append((min(match.scores[0], most), match.boxes[0]))
            tried = np.vstack([tried, match.boxes])

    def repeats(self, snapshot: Snapshot, rows: Array) -> RowMask:
        """Where a second place shows once the likeliest is hidden. Far cheaper than `occurrences`."""
        again = np.zeros(len(rows), bool)
        for example, first in zip(self._examples, self._findings(snapshot, rows), strict=True):
            hidden = self._verdict.guess(example, snapshot, rows, first).boxes[:, None]
            second = examine_windows(example, snapshot, rows, hidden)
            again |= self._verdict.judge(example, snapshot, rows, second).odds >= _NEAR_MISS
        return again

    def _findings(self, snapshot: Snapshot, rows: Array) -> list[Findings]:
        """Each example's, by windows. The last ones are kept, since `score` and `repeats` ask for them again."""
        if self._examined:
            seen, known, findings = self._examined
            positions = known.searchsorted(rows)
            if seen is snapshot and (positions < len(known)).all() and (known[positions] == rows).all():
                return [found.take(positions) for found in findings]
        findings = [examine_windows(example, snapshot, rows) for example in self._examples]
        order = rows.argsort()
        self._examined = snapshot, rows[order], [found.take(order) for found in findings]
        return findings

    def _verify(self, snapshot: Snapshot, rows: Array, findings: list[Findings], by_network: bool = True) -> Matches:
        odds, boxes = self._weigh(self._verdict.judge, snapshot, rows, findings, by_network)
        return Matches(score_of(odds), boxes)

    def _weigh(
        self,
        judge: Callable[[PreparedExample, Snapshot, Array, Findings], Judged],
        snapshot: Snapshot,
        rows: Array,
        findings: list[Findings],
        by_network: bool = True,
    ) -> tuple[Floats, Floats]:
        """Each row's log-odds and box, by the example that it shows best."""
        views = []
        for example, meaning, first in zip(self._examples, self._meanings, findings, strict=True):
            judged = judge(example, snapshot, rows, first)
            if meaning and by_network:
                judged = (self._opinion or fitted_opinion()).revise(meaning, example.traits, snapshot, rows, judged)
            views.append(judged)
        odds = np.array([it.odds for it in views]).T + np.log(self._weights)
        view, each = odds.argmax(axis=1), np.arange(len(rows))
        return odds[each, view], np.array([it.boxes for it in views])[view, each]
