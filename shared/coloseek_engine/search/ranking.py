"""A search: propose, score, keep the best, and propose more while that can fill the page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from coloseek.types.hits import SURE_SCORE, Hit
from coloseek_engine.arrays import Array
from coloseek_engine.channels.vectors.matcher import NearestMatcher
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_engine.matcher import Candidates, Matcher, in_turns
from coloseek_engine.search.algebra import Formula, Leaf, all_leaves, wanted_leaves
from coloseek_engine.search.hits import make_hits, with_occurrences
from coloseek_engine.search.screening import Screen
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot


@dataclass(frozen=True)
class _Steps:
    """How much is done between two looks at the clock. Large steps are cheaper, and small ones stop sooner."""

    scores: int
    first_proposals: int
    most_proposals: int


_LARGE_STEPS, _SMALL_STEPS = _Steps(64, 256, 1024), _Steps(16, 32, 64)
_HURRY_SECONDS = 0.5


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    complete: bool  # False if the deadline cut the search short
    more: bool = False  # whether a further page may have hits


class _End(NamedTuple):
    in_time: bool
    more: bool  # whether rows are left that may reach `min_score`


@dataclass
class Scoring:
    """The rows that one query has been scored on so far."""

    snapshot: Snapshot
    formula: Formula
    deadline: Deadline = NEVER
    hits: dict[int, Hit] = field(default_factory=dict)
    promises: dict[Leaf, dict[int, list[float]]] = field(default_factory=dict)  # by row, as in Matches

    def steps(self) -> _Steps:
        return _SMALL_STEPS if self.deadline.seconds_left() < _HURRY_SECONDS else _LARGE_STEPS

    def add(self, rows: Candidates) -> bool:
        """Scores the rows in their order, and says whether there was time for all. There is always time for some."""
        leaves = all_leaves(self.formula)
        while len(rows):
            if self.hits and self.deadline.has_passed():
                return False
            step = max(2, self.steps().scores // len(leaves))
            batch, rows = rows[:step], rows[step:]
            matches = {leaf: leaf.matcher.score(self.snapshot, batch) for leaf in leaves}
            numbers = batch.tolist()
            self.hits.update(zip(numbers, make_hits(self.snapshot, self.formula, batch, matches), strict=True))
            for leaf, found in matches.items():
                self.promises.setdefault(leaf, {}).update(zip(numbers, found.promises().T.tolist(), strict=True))
        return True

    def add_occurrences(self, rows: list[int], cut: float = SURE_SCORE) -> list[int]:
        """Lists the places that score `cut` or more. Returns the rows that there was time for."""
        for done, row in enumerate(rows):
            if done and self.deadline.has_passed():
                return rows[:done]
            self.hits[row] = with_occurrences(self.snapshot, self.formula, row, self.hits[row], cut)
        return rows


def search(
    snapshot: Snapshot,
    query: Formula | Matcher,
    top: int,
    allowed: RowMask | None = None,
    deadline: Deadline = NEVER,
    *,
    min_score: float = 0.0,
    occurrences: bool = False,
) -> Ranking:
    """The best `top` live and allowed images that score `min_score` or more, from 0 to 1; ties go by id.

    `allowed` is a mask over the snapshot's rows. Boxes are in pixels of the originals. Occurrences are listed from a
    score of 0.5, or from a `min_score` that is lower.
    """
    scoring = Scoring(snapshot, _as_formula(query), deadline)
    if occurrences:  # half the time is theirs
        scoring.deadline = deadline.share(0.5)
    live = snapshot.live if allowed is None else snapshot.live & allowed
    if isinstance(scoring.formula, Leaf) and isinstance(scoring.formula.matcher, NearestMatcher):
        live = scoring.formula.matcher.shortlist(snapshot, live, top)
    screen = Screen(snapshot, scoring.formula, live, scoring.deadline.has_passed)
    is_scanned = all(leaf in screen for leaf in all_leaves(scoring.formula))
    is_ordered = any(isinstance(leaf.matcher, NearestMatcher) for leaf in wanted_leaves(scoring.formula))
    if is_scanned:
        end = _take_best(scoring, screen, top, min_score)
    else:
        end = (_Ordering if is_ordered else _Widening)(scoring, screen, top, min_score).run()
    complete, more = end.in_time and screen.complete, end.more or not screen.complete
    hits, scoring.deadline = scoring.hits, deadline
    passed = [row for row, hit in hits.items() if hit.score >= min_score]
    rows = sorted(passed, key=lambda row: (-hits[row].score, hits[row].image_id))[:top]
    shown = scoring.add_occurrences(rows, min(min_score or 1, SURE_SCORE)) if occurrences else rows
    return Ranking([hits[row] for row in shown], complete and len(shown) == len(rows), more or len(passed) > len(shown))


def score_rows(snapshot: Snapshot, query: Formula | Matcher, rows: Candidates) -> list[Hit]:
    """A hit for each row, in their order."""
    scoring = Scoring(snapshot, _as_formula(query))
    scoring.add(rows)
    return [scoring.hits[row] for row in rows.tolist()]


def candidates_for(top: int) -> int:
    """A short list gets the effort of one of 20, or its best hits would often not be among the candidates."""
    return max(20, top) * 11 // 10


def _as_formula(query: Formula | Matcher) -> Formula:
    return query if isinstance(query, Formula) else Leaf(query)


def _take_best(scoring: Scoring, screen: Screen, top: int, min_score: float) -> _End:
    """For a formula whose leaves have all been scanned. Nothing is missed."""
    rows, scores = screen.best(screen.allowed, top + 1)
    rows = rows[scores.astype(float) >= min_score]
    complete = scoring.add(rows[:top])
    return _End(complete, len(rows) > top or not complete)


class _Widening:
    """Scores unseen rows, round after round, until the page is full or none that is left is likely to belong on it."""

    def __init__(self, scoring: Scoring, screen: Screen, top: int, min_score: float) -> None:
        self.scoring, self.screen, self.top, self.min_score = scoring, screen, top, min_score
        formula = scoring.formula
        # One leaf's proposals are its best. Those of an AND's leaves may all fail it, and must not end the search then.
        is_lone = isinstance(formula, Leaf) and not formula.matcher.is_composite
        self.floor = min_score or (0.0 if is_lone else SURE_SCORE)  # from here on, a hit helps to fill the page
        # What each costly leaf may still score on an unseen row.
        self.ceilings = {leaf: 1.0 for leaf in wanted_leaves(formula) if leaf not in screen}
        self.hopeful = screen.hopes(lambda _: 1.0) >= self.floor  # the rows that the cheap leaves do not rule out
        self.unseen = screen.allowed.copy()
        self.limit = min(candidates_for(top), scoring.steps().first_proposals)  # of one leaf's proposals in one round

    def run(self) -> _End:
        while (among := self._open_rows()).any():
            proposals, in_time = self._propose(among)
            rows = self._candidates(among, proposals) if in_time else in_turns(proposals.values())
            if not (self.scoring.add(rows) and in_time):
                return _End(in_time=False, more=True)
            if not len(rows):
                break
            self.unseen[rows] = False
            if end := self._settled(self._lower_ceilings(proposals)):
                return end
            self._raise_limit()
        return _End(in_time=True, more=False)

    def _open_rows(self) -> RowMask:
        """The hopeful ones. After those, the page is filled up with rows that fail, unless there is a `min_score`."""
        if (hopeful := self.unseen & self.hopeful).any() or self.min_score:
            return hopeful
        self.limit = min(self.limit, max(1, self.top - len(self.scoring.hits)))
        return self.unseen

    def _propose(self, among: RowMask) -> tuple[dict[Leaf, Candidates | None], bool]:
        """Asks each costly leaf that may still reach the floor. Also says whether there was time for all."""
        proposals: dict[Leaf, Candidates | None] = {}
        for leaf in [leaf for leaf, ceiling in self.ceilings.items() if ceiling >= self.floor] or self.ceilings:
            if (self.scoring.hits or proposals) and self.scoring.deadline.has_passed():
                return proposals, False
            proposals[leaf] = leaf.matcher.propose(self.scoring.snapshot, among, self.limit)
        return proposals, True

    def _candidates(self, among: RowMask, proposals: Mapping[Leaf, Candidates | None]) -> Candidates:
        """The proposals and the cheap leaves' own best; or every row, if leaves that cannot propose could decide."""
        screen = self.screen
        blind = {leaf for leaf, rows in proposals.items() if rows is None}
        has_cheap = any(leaf in screen for leaf in all_leaves(self.scoring.formula))
        unaided = None
        if has_cheap and (not self.ceilings or _highest(screen.hopes(lambda _: 0.0), among) > 0):
            unaided, _ = screen.best(among, self.limit)
        blind_suffice = blind and _highest(screen.hopes(blind.__contains__), among) >= self.floor
        if blind_suffice or (blind == proposals.keys() and unaided is None):
            return np.flatnonzero(among)
        return in_turns([unaided, *proposals.values()])

    def _lower_ceilings(self, proposals: Mapping[Leaf, Candidates | None]) -> list[dict[int, list[float]]]:
        """To what each leaf's last proposals scored. Returns their promises by row."""
        tails = []
        for leaf, rows in proposals.items():
            if rows is not None:
                tails.append({row: self.scoring.promises[leaf][row] for row in _tail(rows)})
                self.ceilings[leaf] = min(map(max, zip(*tails[-1].values(), strict=True)), default=0.0)
        return tails

    def _settled(self, tails: Iterable[Mapping[int, list[float]]]) -> _End | None:
        """The end, if the page is full or no unseen row may reach the floor."""
        hits = self.scoring.hits
        ceiling = _highest(self.screen.hopes(self.ceilings.__getitem__), self.unseen)
        is_exhausted = ceiling < self.floor and (self.min_score or len(hits) >= self.top)
        if is_exhausted or (self._missing() <= 0 and not _ends_in_tie(hits, tails, self.top)):
            return _End(in_time=True, more=ceiling >= self.min_score and bool(self.unseen.any()))
        return None

    def _raise_limit(self) -> None:
        missing = self._missing()
        wanted = candidates_for(missing) if missing > 0 and not self.floor else 2 * self.limit
        self.limit = min(wanted, self.scoring.steps().most_proposals)

    def _missing(self) -> int:
        return self.top - sum(hit.score >= self.floor for hit in self.scoring.hits.values())


class _Ordering(_Widening):
    """For a query with `nearest`, where it is not enough to fill the page with images that show the thing.

    They must be the nearest of those. So the floor is the page's last score, which rules out more rows in each round.
    """

    def __init__(self, scoring: Scoring, screen: Screen, top: int, min_score: float) -> None:
        super().__init__(scoring, screen, top, min_score)
        self.floor = min_score
        self.hopeful = screen.hopes(lambda _: 1.0) >= min_score

    def _settled(self, tails: Iterable[Mapping[int, list[float]]]) -> _End | None:
        hopes, ceilings = self.screen.hopes, self.ceilings
        more = bool(self.unseen.any()) and _highest(hopes(ceilings.__getitem__), self.unseen) >= self.min_score
        scores = sorted(hit.score for hit in self.scoring.hits.values() if hit.score >= self.min_score)
        if not more or len(scores) < self.top:
            return None if more else _End(in_time=True, more=False)
        self.floor = scores[-self.top]
        self.hopeful = hopes(lambda _: 1.0) > self.floor
        # No effort goes into the order of the images in which a thing is not found.
        best = _highest(hopes(lambda leaf: ceilings[leaf] * (ceilings[leaf] >= SURE_SCORE)), self.unseen)
        return None if best > self.floor else _End(in_time=True, more=True)

    def _raise_limit(self) -> None:
        self.limit = min(2 * self.limit, self.scoring.steps().most_proposals)


def _highest(hopes: Array, rows: RowMask) -> float:
    return float(hopes.max(initial=0, where=rows) if hopes.ndim else hopes)


def _tail(rows: Candidates) -> list[int]:
    """The last eighth of some proposals tells what the rest may score."""
    return rows[-2 - len(rows) // 8 :].tolist()


def _ends_in_tie(hits: Mapping[int, Hit], tails: Iterable[Mapping[int, list[float]]], top: int) -> bool:
    """Whether copies of the page's last sure hit were still being proposed. One with a lower id may be among them."""
    last, *others = sorted((hit.score for hit in hits.values()), reverse=True)[top - 1 : top + 1]
    copies = (hits[row].score == last <= min(promises) for tail in tails for row, promises in tail.items())
    return last >= SURE_SCORE and last in others and any(copies)
