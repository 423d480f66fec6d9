"""What every kind of query provides."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Protocol, TypeGuard, runtime_checkable

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.search.snapshot import Snapshot
from coloseek_engine.segment import RowMask

Candidates = Array  # rows of a snapshot, the most promising first


@dataclass(frozen=True)
class Matches:
    """One entry for each candidate."""

    scores: Array  # in [0, 1]; 0.5 or more means that it is there
    boxes: Floats  # (n, 4): left, top, right and bottom, as shares of the image's width and height
    parts: Array | None = None  # (k, n): the scores that the candidates were proposed for, if those are not `scores`

    def promises(self) -> Array:
        """(k, n): a less promising row is not expected to score more than the lowest of a candidate's k."""
        return self.scores[None] if self.parts is None else self.parts


class Matcher(Protocol):
    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates | None:
        """The `limit` most promising allowed rows, or all of them if there are fewer. None if it cannot tell."""

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        """A score reads only the query, the model and that one image."""


@runtime_checkable
class RepeatingMatcher(Protocol):
    """A matcher that can find its thing more than once in an image."""

    def occurrences(self, snapshot: Snapshot, row: int) -> Matches:
        """Every place that scores 0.5 or more, best first."""


class ScanningMatcher(Matcher, Protocol):
    """A matcher that is cheap enough to score a whole collection, so that nothing need be proposed."""

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        """The scores that `score` gives, without boxes."""


@runtime_checkable
class BoundedMatcher(Protocol):
    """A scanning matcher that can tell more cheaply still what a row scores at most."""

    def bounds(self, snapshot: Snapshot, rows: Array) -> Floats:
        """Never below what `scan` gives."""


def can_scan(matcher: Matcher) -> TypeGuard[ScanningMatcher]:
    """A matcher that is cheap only for some queries tells the others by `is_costly`."""
    return hasattr(matcher, "scan") and not getattr(matcher, "is_costly", False)


def is_composite(matcher: Matcher) -> bool:
    """Whether it asks more than its proposals have, so that the best of them may all fail."""
    return getattr(matcher, "is_composite", False)


def finds_things(matcher: Matcher) -> bool:
    """Whether its box is around a thing that was looked for, and not around a color or the whole image."""
    return getattr(matcher, "finds_things", not can_scan(matcher))


def whole_images(scores: Array) -> Matches:
    return Matches(scores, np.tile(np.array([0, 0, 1, 1], np.float32), (len(scores), 1)))


def best_scanned(matcher: ScanningMatcher, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
    scores = np.zeros(len(allowed), np.float32)
    scores[allowed] = matcher.scan(snapshot, np.flatnonzero(allowed))
    return best_rows(scores, allowed, limit)


def in_turns(proposals: Iterable[Candidates | None]) -> Candidates:
    """The first row of each, then the second of each, and so on, so that a deadline cuts the least promising."""
    turns = zip_longest(*(rows.tolist() for rows in proposals if rows is not None))
    return np.array([row for row in dict.fromkeys(chain.from_iterable(turns)) if row is not None], np.intp)


def best_rows(promise: Floats, allowed: RowMask, limit: int) -> Candidates:
    """The allowed rows of highest promise, highest first."""
    (rows,) = allowed.nonzero()
    if len(rows) > limit:
        rows = rows[(-promise[rows]).argpartition(limit)[:limit]]
    return rows[(-promise[rows]).argsort(kind="stable")]
