"""Ranking by something learned, among the images that meet a query's conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE, Hit
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_engine.matcher import ScanningMatcher, best_rows
from coloseek_engine.search.algebra import Formula, all_leaves, best_case, judge
from coloseek_engine.search.default_vector import default_vectors, whole_image_columns
from coloseek_engine.search.ranking import Ranking, search
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

_COMPARISONS = 1_000_000  # of an image with a center, that one search can afford
_LEAST_SHORTLIST = 4_000
_BLOCK = 512  # rows that are scored at a time, to stay in the cache
_CHECKS = 32  # rows whose conditions are checked between two looks at the clock
_MOST_FOUND = 10_000  # images that a thing in the conditions is looked for in
_APPROVED = 0.999
_DIGITS = 12  # beyond these, sums depend on the batch


class Scorer(Protocol):
    def scores(self, vectors: Array, starts: Floats, /) -> Floats:
        """(n,) from 0, which leaves the image out, to 1, of (n, d) int8 vectors.

        An image starts from the query's own score if the search has those, or else from its draw: a fixed random
        number between 0 and 1.
        """


class Guide(Scorer, Protocol):
    @property
    def cost(self) -> int:
        """How many vectors each image is compared with."""

    def rough(self) -> Scorer:
        """A cheap likeness of it, which draws up a shortlist in a large collection."""


@dataclass(frozen=True)
class Constant(ScanningMatcher):
    """Stands in for a leaf that is no condition."""

    is_found: bool = True

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        return np.full(len(rows), float(self.is_found))


@dataclass(frozen=True)
class GuidedSearch:
    snapshot: Snapshot
    hashes: Array  # of each row's id
    guide: Guide
    conditions: Formula | None = None
    deadline: Deadline = NEVER
    own_scores: Floats | None = None  # the query's, for every row
    approved: Sequence[int] = ()  # rows that go before all others

    def run(self, top: int, allowed: RowMask | None = None, min_score: float = 0.0) -> Ranking:
        """The best `top` images on which the conditions score 0.5 or more; ties go by id."""
        left = self.snapshot.live.copy() if allowed is None else self.snapshot.live & allowed
        doubtful, complete = self._narrow(left)
        found: dict[int, float] = {}
        while left.any() and len(found) <= top:
            rows = self._shortlist(left, top)
            left[rows] = False
            scores = self._scan(self.guide, rows).round(_DIGITS)
            passed = (scores > 0) & (scores >= min_score)
            if not self._collect(rows[passed], scores[passed], doubtful, top + 1, found):
                complete = False
                break
            if not passed.all():  # the shortlist reached below what is wanted
                break
        rows_by_rank = sorted(found, key=lambda row: (-found[row], self.snapshot.ids[row]))[:top]
        hits = [
            Hit(self.snapshot.ids[row], found[row], Box(0, 0, *size))
            for row, size in zip(rows_by_rank, self.snapshot.sizes[rows_by_rank].tolist(), strict=True)
        ]
        return Ranking(hits, complete, more=len(found) > top or not complete)

    def _narrow(self, left: RowMask) -> tuple[RowMask, bool]:
        """Takes out what is known to fail the conditions. Returns the rows still to check, and whether it had time."""
        doubtful = np.zeros_like(left)
        if self.conditions is None:
            return doubtful, True
        rows = np.flatnonzero(left)
        conditions = self.conditions
        scanned = {it: it.matcher.scan(self.snapshot, rows) for it in all_leaves(conditions) if it.matcher.is_cheap}

        def holds(if_wanted: float, if_negated: float) -> Array:
            """With these scores for the leaves that cannot be scanned."""
            scores = best_case(conditions, lambda leaf, wanted: scanned.get(leaf, if_wanted if wanted else if_negated))
            return np.broadcast_to(scores >= SURE_SCORE, len(rows))

        surely, without_things, possibly = holds(0, 1), holds(0, 0), holds(1, 0)
        left[rows], doubtful[rows] = without_things, without_things & ~surely
        needing = np.zeros_like(left)
        needing[rows] = possibly & ~without_things
        if not needing.any():
            return doubtful, True
        ranking = search(self.snapshot, self.conditions, _MOST_FOUND, needing, self.deadline, min_score=SURE_SCORE)
        ids = {hit.image_id for hit in ranking.hits}
        left[[row for row in np.flatnonzero(needing).tolist() if self.snapshot.ids[row] in ids]] = True
        return doubtful, ranking.complete

    def _shortlist(self, left: RowMask, top: int) -> Array:
        rows = np.flatnonzero(left)
        size = max(_COMPARISONS // max(self.guide.cost, 1), _LEAST_SHORTLIST, 4 * top)
        if len(rows) <= 2 * size:
            return rows
        promise = np.zeros(len(left))
        promise[rows] = self._scan(self.guide.rough(), rows)
        return np.sort(best_rows(promise, left, size))

    def _scan(self, scorer: Scorer, rows: Array) -> Floats:
        scores = np.zeros(len(rows))
        starts = ((self.hashes[rows] >> 32) + 0.5) / 2**32 if self.own_scores is None else self.own_scores[rows]
        for segment, positions, numbers in self.snapshot.split(rows):
            columns = whole_image_columns(segment)
            for start in range(0, len(numbers), _BLOCK):
                block = positions[start : start + _BLOCK]
                scores[block] = scorer.scores(default_vectors(columns, numbers[start : start + _BLOCK]), starts[block])
        return np.where(np.isin(rows, self.approved), _APPROVED + (1 - _APPROVED) * starts, scores)

    def _collect(self, rows: Array, scores: Floats, doubtful: RowMask, wanted: int, found: dict[int, float]) -> bool:
        """Adds the best rows that meet the conditions, and those tied with the last. Says whether it had time."""
        order, start = (-scores).argsort(), 0
        rows, falling = rows[order], -scores[order]
        while start < len(rows) and len(found) < wanted:
            step = wanted - len(found)
            if doubtful.any():
                if start and self.deadline.has_passed():
                    return False
                step = _CHECKS
            stop = int(falling.searchsorted(falling[min(start + step, len(rows)) - 1], side="right"))
            batch, passed = rows[start:stop], ~doubtful[rows[start:stop]]
            if self.conditions and not passed.all():
                matches = {it: it.matcher.score(self.snapshot, batch[~passed]) for it in all_leaves(self.conditions)}
                passed[~passed] = judge(self.conditions, matches).scores >= SURE_SCORE
            found.update(zip(batch[passed].tolist(), (-falling[start:stop][passed]).tolist(), strict=True))
            start = stop
        return True
