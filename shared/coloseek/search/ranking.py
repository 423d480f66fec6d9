"""A search: propose, score, keep the best, and propose more while that can fill the page."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np

from coloseek.index.segment import RowMask
from coloseek.search.algebra import Formula, Leaf, best_case, named_leaves, wanted_leaves
from coloseek.search.hits import make_hits, with_occurrences
from coloseek.search.matcher import Candidates, Matcher
from coloseek.search.snapshot import Snapshot
from coloseek.values import SURE_SCORE, Hit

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
    deadline: float | None = None  # a time on `time.monotonic`
    hits: dict[int, Hit] = field(default_factory=dict)
    leaf_scores: dict[Leaf, dict[int, float]] = field(default_factory=dict)

    def is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def steps(self) -> _Steps:
        hurried = self.deadline is not None and self.deadline - time.monotonic() < _HURRY_SECONDS
        return _SMALL_STEPS if hurried else _LARGE_STEPS

    def add(self, rows: Candidates) -> bool:
        """Scores the rows in their order, and says whether there was time for all. There is always time for some."""
        leaves = [leaf for forms in named_leaves(self.formula) for leaf in forms]
        while len(rows):
            if self.hits and self.is_late():
                return False
            step = max(2, self.steps().scores // len(leaves))
            batch, rows = rows[:step], rows[step:]
            matches = {leaf: leaf.matcher.score(self.snapshot, batch) for leaf in leaves}
            numbers = batch.tolist()
            self.hits.update(zip(numbers, make_hits(self.snapshot, self.formula, batch, matches), strict=True))
            for leaf, found in matches.items():
                self.leaf_scores.setdefault(leaf, {}).update(zip(numbers, found.scores.tolist(), strict=True))
        return True

    def add_occurrences(self, rows: list[int]) -> list[int]:
        """Returns the rows that there was time for."""
        for done, row in enumerate(rows):
            if done and self.is_late():
                return rows[:done]
            self.hits[row] = with_occurrences(self.snapshot, self.formula, row, self.hits[row])
        return rows


def search(
    snapshot: Snapshot,
    query: Formula | Matcher,
    top: int,
    allowed: RowMask | None = None,
    deadline: float | None = None,
    *,
    min_score: float = 0.0,
    occurrences: bool = False,
) -> Ranking:
    """The best `top` live and allowed images; ties go by id. `deadline` is a time on `time.monotonic`."""
    scoring = Scoring(snapshot, _as_formula(query), deadline)
    if occurrences and deadline is not None:  # half the time is theirs
        scoring.deadline = (time.monotonic() + deadline) / 2
    complete, more = _widen(
        scoring, snapshot.live.copy() if allowed is None else snapshot.live & allowed, top, min_score
    )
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


def _widen(scoring: Scoring, unseen: RowMask, top: int, min_score: float) -> tuple[bool, bool]:
    """Scores unseen rows until the page is full, or none that is left is likely to belong on it.

    Returns whether there was time for that, and whether rows are left that may reach `min_score`.
    """
    formula, hits = scoring.formula, scoring.hits
    # One leaf's proposals are its best. Those of an AND's leaves may all fail it, and then must not end the search.
    floor = min_score or (0.0 if isinstance(formula, Leaf) else SURE_SCORE)
    ceilings = dict.fromkeys(wanted_leaves(formula), 1.0)  # what each leaf may still score on an unseen row
    limit = min(candidates_for(top), scoring.steps().first_proposals)
    while unseen.any():
        proposals: dict[Leaf, Candidates | None] = {}
        for leaf in [leaf for leaf, ceiling in ceilings.items() if ceiling >= floor] or ceilings:
            if (hits or proposals) and scoring.is_late():
                scoring.add(_in_turns(proposals.values()))
                return False, True
            proposals[leaf] = leaf.matcher.propose(scoring.snapshot, unseen, limit)
        blind = {leaf for leaf, rows in proposals.items() if rows is None}
        suffices = blind and best_case(formula, blind.__contains__) >= floor
        rows = np.flatnonzero(unseen) if suffices or blind == proposals.keys() else _in_turns(proposals.values())
        if not scoring.add(rows):
            return False, True
        if not len(rows):
            break
        unseen[rows] = False
        for leaf, proposed in proposals.items():
            if proposed is not None:
                ceilings[leaf] = max((scoring.leaf_scores[leaf][row] for row in _tail(proposed)), default=0.0)
        ceiling = best_case(formula, ceilings.__getitem__)
        missing = top - sum(hit.score >= floor for hit in hits.values())
        exhausted = ceiling < floor and (min_score or len(hits) >= top)
        if exhausted or (missing <= 0 and not _ends_in_tie(hits, rows, top)):
            return True, ceiling >= min_score and bool(unseen.any())
        limit = candidates_for(missing) if missing > 0 and not floor else 2 * limit
        limit = min(limit, scoring.steps().most_proposals)
    return True, False


def _tail(rows: Candidates) -> list[int]:
    """The last eighth of some proposals tells what the rest may score."""
    return rows[-2 - len(rows) // 8 :].tolist()


def _ends_in_tie(hits: Mapping[int, Hit], latest: Candidates, top: int) -> bool:
    """Whether copies of the page's last sure hit were still being proposed. One with a lower id may be among them."""
    last, *others = sorted((hit.score for hit in hits.values()), reverse=True)[top - 1 : top + 1]
    return last >= SURE_SCORE and last in others and any(hits[row].score == last for row in _tail(latest))


def _in_turns(proposals: Iterable[Candidates | None]) -> Candidates:
    """Each leaf's first row, then each one's second, and so on, so that a deadline cuts the least promising."""
    turns = zip_longest(*(rows.tolist() for rows in proposals if rows is not None))
    return np.array([row for row in dict.fromkeys(chain.from_iterable(turns)) if row is not None], np.intp)
