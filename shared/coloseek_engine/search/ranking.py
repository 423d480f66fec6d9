"""A search: propose, score, keep the best, and propose more while that can fill the page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from coloseek.types.values import SURE_SCORE, Hit
from coloseek_engine.arrays import Array
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_engine.search.algebra import Formula, Leaf, all_leaves, wanted_leaves
from coloseek_engine.search.hits import make_hits, with_occurrences
from coloseek_engine.search.matcher import Candidates, Matcher, in_turns, is_composite
from coloseek_engine.search.screening import Screen
from coloseek_engine.search.snapshot import Snapshot
from coloseek_engine.segment import RowMask

__all__ = ["Hit", "Ranking", "Scoring", "score_rows", "search"]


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

    def add_occurrences(self, rows: list[int]) -> list[int]:
        """Returns the rows that there was time for."""
        for done, row in enumerate(rows):
            if done and self.deadline.has_passed():
                return rows[:done]
            self.hits[row] = with_occurrences(self.snapshot, self.formula, row, self.hits[row])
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
    """The best `top` live and allowed images; ties go by id."""
    scoring = Scoring(snapshot, _as_formula(query), deadline)
    if occurrences:  # half the time is theirs
        scoring.deadline = deadline.share(0.5)
    live = snapshot.live if allowed is None else snapshot.live & allowed
    screen = Screen(snapshot, scoring.formula, live, scoring.deadline.has_passed)
    find = _take_best if all(leaf in screen for leaf in all_leaves(scoring.formula)) else _widen
    complete, more = find(scoring, screen, top, min_score)
    complete, more = complete and screen.complete, more or not screen.complete
    hits, scoring.deadline = scoring.hits, deadline
    passed = [row for row, hit in hits.items() if hit.score >= min_score]
    rows = sorted(passed, key=lambda row: (-hits[row].score, hits[row].image_id))[:top]
    shown = scoring.add_occurrences(rows) if occurrences else rows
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


def _take_best(scoring: Scoring, screen: Screen, top: int, min_score: float) -> tuple[bool, bool]:
    """As `_widen`, for a formula whose leaves have all been scanned. Nothing is missed."""
    rows, scores = screen.best(screen.allowed, top + 1)
    rows = rows[scores.astype(float) >= min_score]
    complete = scoring.add(rows[:top])
    return complete, len(rows) > top or not complete


def _widen(scoring: Scoring, screen: Screen, top: int, min_score: float) -> tuple[bool, bool]:
    """Scores unseen rows until the page is full, or none that is left is likely to belong on it.

    Returns whether there was time for that, and whether rows are left that may reach `min_score`.
    """
    formula, hits, unseen = scoring.formula, scoring.hits, screen.allowed.copy()
    # One leaf's proposals are its best. Those of an AND's leaves may all fail it, and then must not end the search.
    is_lone = isinstance(formula, Leaf) and not is_composite(formula.matcher)
    floor = min_score or (0.0 if is_lone else SURE_SCORE)
    # What each costly leaf may still score on an unseen row.
    ceilings = {leaf: 1.0 for leaf in wanted_leaves(formula) if leaf not in screen}
    has_cheap = any(leaf in screen for leaf in all_leaves(formula))
    limit = min(candidates_for(top), scoring.steps().first_proposals)
    hopeful = screen.hopes(lambda _: 1.0) >= floor  # the rows that the cheap leaves do not rule out
    while unseen.any():
        is_filling = not (unseen & hopeful).any()  # the page is filled up with rows that fail
        if is_filling and min_score:
            break
        among = unseen if is_filling else unseen & hopeful
        if is_filling:
            limit = min(limit, max(1, top - len(hits)))
        proposals: dict[Leaf, Candidates | None] = {}
        for leaf in [leaf for leaf, ceiling in ceilings.items() if ceiling >= floor] or ceilings:
            if (hits or proposals) and scoring.deadline.has_passed():
                scoring.add(in_turns(proposals.values()))
                return False, True
            proposals[leaf] = leaf.matcher.propose(scoring.snapshot, among, limit)
        blind = {leaf for leaf, rows in proposals.items() if rows is None}
        unaided = None  # the rows that the cheap leaves put forward by themselves
        if has_cheap and (not ceilings or _highest(screen.hopes(lambda _: 0.0), among) > 0):
            unaided, _ = screen.best(among, limit)
        suffices = blind and _highest(screen.hopes(blind.__contains__), among) >= floor
        if suffices or (blind == proposals.keys() and unaided is None):
            rows = np.flatnonzero(among)
        else:
            rows = in_turns([unaided, *proposals.values()])
        if not scoring.add(rows):
            return False, True
        if not len(rows):
            break
        unseen[rows] = False
        tails = {
            leaf: {row: scoring.promises[leaf][row] for row in _tail(proposed)}
            for leaf, proposed in proposals.items()
            if proposed is not None
        }
        for leaf, tail in tails.items():
            ceilings[leaf] = min(map(max, zip(*tail.values(), strict=True)), default=0.0)
        ceiling = _highest(screen.hopes(ceilings.__getitem__), unseen)
        missing = top - sum(hit.score >= floor for hit in hits.values())
        exhausted = ceiling < floor and (min_score or len(hits) >= top)
        if exhausted or (missing <= 0 and not _ends_in_tie(hits, tails.values(), top)):
            return True, ceiling >= min_score and bool(unseen.any())
        limit = candidates_for(missing) if missing > 0 and not floor else 2 * limit
        limit = min(limit, scoring.steps().most_proposals)
    return True, False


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
