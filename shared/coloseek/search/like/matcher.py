"""The matcher for `like`."""

from collections.abc import Sequence

import numpy as np

from coloseek.arrays import Array
from coloseek.index.segment import RowMask
from coloseek.model.model import Model
from coloseek.search.like.examination import Findings, examine_pixels, examine_windows
from coloseek.search.like.example import Example, prepare
from coloseek.search.like.poses import boxes_of
from coloseek.search.like.proposal import promise
from coloseek.search.like.verdict import network, worth_verifying
from coloseek.search.matcher import Candidates, Matches, best_rows
from coloseek.search.snapshot import Snapshot


class LikeMatcher:
    """Several examples are views of one thing: an image needs to show only one. A lower weight lowers a view's odds."""

    def __init__(self, model: Model, examples: Sequence[Example]) -> None:
        counted = [example for example in examples if example.weight > 0]
        weights = np.array([example.weight for example in counted])
        self._examples = [prepare(model, example.pixels) for example in counted]
        self._weights = weights / weights.max()
        self._screened: tuple[Snapshot, Array, list[Findings]] | None = None  # kept from `propose` for `score`

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        """The index names more rows than `limit`, and their own windows decide among them."""
        rows, screened = np.flatnonzero(allowed), 24 + limit * 3 // 2
        if len(rows) > screened:
            promises = np.array([promise(example, snapshot, allowed, screened) for example in self._examples])
            rows = np.sort(best_rows(self._weights @ promises, allowed, screened))
        findings = [examine_windows(example, snapshot, rows) for example in self._examples]
        self._screened = snapshot, rows, findings
        odds = np.array([network("windows").log_odds(found.evidence).max(axis=1) for found in findings])
        return np.asarray(rows[np.argsort(-(odds.T + np.log(self._weights)).max(axis=1), kind="stable")[:limit]])

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        each, odds, boxes = np.arange(len(candidates)), [], []
        for example, first in zip(self._examples, self._window_findings(snapshot, candidates), strict=True):
            wanted = worth_verifying(network("windows").log_odds(first.evidence))
            final = examine_pixels(example, snapshot, candidates, first, wanted)
            by_pose = np.where(wanted, network("pixels").log_odds(final.evidence), -np.inf)
            best = by_pose.argmax(axis=1)
            odds.append(by_pose[each, best])
            boxes.append(boxes_of(final.poses[each, best], example.corners, snapshot.working_sizes[candidates]))
        by_view = np.array(odds).T + np.log(self._weights)
        view = by_view.argmax(axis=1)
        return Matches(score_of(by_view[each, view]), np.array(boxes)[view, each])

    def _window_findings(self, snapshot: Snapshot, rows: Array) -> list[Findings]:
        if self._screened:
            seen, known, findings = self._screened
            positions = known.searchsorted(rows)
            if seen is snapshot and (positions < len(known)).all() and (known[positions] == rows).all():
                return [found.take(positions) for found in findings]
        return [examine_windows(example, snapshot, rows) for example in self._examples]


def score_of(log_odds: Array) -> Array:
    """From 0 to 1, and 0.5 at even odds. Flatter than the logistic curve, so that sure hits still differ in print."""
    return np.asarray(0.5 + 0.5 * log_odds / np.hypot(log_odds, 6))
