"""What every kind of leaf is compiled to: something that proposes rows and scores them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

Candidates = Array  # rows of a snapshot, the most promising first
_SAME_PLACE = 0.3  # boxes that overlap more show the same occurrence


@dataclass(frozen=True)
class Matches:
    """One entry for each candidate."""

    scores: Array  # (n,) in [0, 1]; 0.5 or more means that it is there
    boxes: Floats  # (n, 4): left, top, right and bottom, as shares of the image's width and height
    parts: Array | None = None  # (k, n): the scores that the candidates were proposed for, if those are not `scores`

    def promises(self) -> Array:
        """(k, n): a less promising row is not expected to score more than the lowest of a candidate's k."""
        return self.scores[None] if self.parts is None else self.parts


class Matcher(ABC):
    """`rows` and `candidates` are (n,) numbers of a snapshot's rows; `allowed` is a mask over all of them."""

    is_cheap = False  # `scan` can go through a whole collection, so that nothing need be proposed
    is_bounded = False  # `bounds` is cheaper still
    is_composite = False  # it asks more than its proposals have, so that the best of them may all fail
    finds_things = True  # its box is around a thing that was looked for, not around a color or the whole image
    note = ""  # a sentence for the user
    rejected: Sequence[int] = ()  # the examples that it left out, counted from 0

    @abstractmethod
    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates | None:
        """The `limit` most promising allowed rows, or all of them if there are fewer. None if it cannot tell."""

    @abstractmethod
    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        """A score reads only the query, the model and that one image."""

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        """(n,): the scores that `score` gives, without boxes."""
        return self.score(snapshot, rows).scores

    def bounds(self, snapshot: Snapshot, rows: Array) -> Floats:
        """(n,): never below what `scan` gives."""
        return self.scan(snapshot, rows)

    def repeats(self, snapshot: Snapshot, rows: Array) -> RowMask:
        """(n,): where its thing may be there more than once."""
        return np.zeros(len(rows), bool)

    def occurrences(self, snapshot: Snapshot, row: int, cut: float = SURE_SCORE) -> Matches:
        """Every place in one image that scores `cut` or more, best first. It may hold a lesser one too."""
        return self.score(snapshot, np.array([row]))


class ScanningMatcher(Matcher):
    """A cheap matcher, which need only say how it scans."""

    is_cheap, finds_things = True, False

    @abstractmethod
    def scan(self, snapshot: Snapshot, rows: Array) -> Floats: ...

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates | None:
        scores = np.zeros(len(allowed), np.float32)
        scores[allowed] = self.scan(snapshot, np.flatnonzero(allowed))
        return best_rows(scores, allowed, limit)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        return whole_images(self.scan(snapshot, candidates))


class NothingMatcher(ScanningMatcher):
    """For a leaf whose examples have nothing in them."""

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        return np.zeros(len(rows), np.float32)


def whole_images(scores: Array) -> Matches:
    """(n,) scores, each with a box around all of its image."""
    return Matches(scores, np.tile(np.array([0, 0, 1, 1], np.float32), (len(scores), 1)))


def distinct_places(places: Iterable[tuple[float, Floats]]) -> Matches:
    """Of the scores and boxes in one image, best first, those that do not show the same occurrence as a better one."""
    kept: dict[Box, tuple[float, Floats]] = {}
    for score, corners in sorted(places, key=lambda place: -place[0]):
        box = Box(*corners[:2], *(corners[2:] - corners[:2]))
        if all(box.overlap(other) < _SAME_PLACE for other in kept):
            kept[box] = score, corners
    return Matches(np.array([it for it, _ in kept.values()]), np.reshape([it for _, it in kept.values()], (-1, 4)))


def in_turns(proposals: Iterable[Candidates | None]) -> Candidates:
    """The first row of each, then the second of each, and so on, so that a deadline cuts the least promising."""
    turns = zip_longest(*(rows.tolist() for rows in proposals if rows is not None))
    return np.array([row for row in dict.fromkeys(chain.from_iterable(turns)) if row is not None], np.intp)


def best_rows(promise: Floats, allowed: RowMask, limit: int) -> Candidates:
    """Up to `limit` allowed rows of highest promise, highest first. `promise` has a number for every row."""
    (rows,) = allowed.nonzero()
    if len(rows) > limit:
        rows = rows[(-promise[rows]).argpartition(limit)[:limit]]
    return rows[(-promise[rows]).argsort(kind="stable")]
