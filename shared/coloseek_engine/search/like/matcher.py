"""The matcher for `like`."""

from collections.abc import Sequence

import numpy as np

from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.matcher import Candidates, Matcher, Matches, best_rows
from coloseek_engine.model import Model
from coloseek_engine.search.like.examination import Findings, examine_pixels, examine_windows
from coloseek_engine.search.like.example import Aspect, Example, prepare
from coloseek_engine.search.like.poses import boxes_of
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.search.like.verdict import final_odds, is_hopeless, pose_odds, score_of, worth_verifying
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

MAX_OCCURRENCES = 64
_SAME_PLACE = 0.3  # boxes that overlap more show the same occurrence
_MISSES = 3  # places that are tried in vain before an image is taken to hold no more
_NEAR_MISS = 0.35  # a second place that scores this much may be sure once the first is hidden more exactly
_SCREENED_BASE, _SCREENED_EACH = 10, 1.8  # images whose windows are matched, for the candidates that are asked for


class LikeMatcher(Matcher):
    """Several examples are views of one thing: an image needs to show only one. A low weight lowers a view's odds."""

    def __init__(self, model: Model, examples: Sequence[Example], by: Aspect = "both") -> None:
        counted = [example for example in examples if example.weight > 0]
        weights = np.array([example.weight for example in counted])
        self._examples = [prepare(model, example.pixels, by) for example in counted]
        self._weights, self._by = weights / weights.max(), by
        self._screened: tuple[Snapshot, Array, list[Findings]] | None = None  # kept from `propose` for `score`

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        """The index names more rows than `limit`, and their own windows decide among them."""
        rows, screened = np.flatnonzero(allowed), _SCREENED_BASE + int(_SCREENED_EACH * limit)
        if len(rows) > screened:
            promises = np.array([promise(example, snapshot, allowed, screened) for example in self._examples])
            rows = np.sort(best_rows(self._weights @ promises, allowed, screened))
        findings = [examine_windows(example, snapshot, rows) for example in self._examples]
        self._screened = snapshot, rows, findings
        odds = np.array([pose_odds(found.evidence, self._by, "windows").max(axis=1) for found in findings])
        return rows[np.argsort(-(odds.T + np.log(self._weights)).max(axis=1), kind="stable")[:limit]]

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        if self._screened:
            seen, known, findings = self._screened
            positions = known.searchsorted(candidates)
            if seen is snapshot and (positions < len(known)).all() and (known[positions] == candidates).all():
                return self._verify(snapshot, candidates, [found.take(positions) for found in findings])
        return self._examine(snapshot, candidates, None)

    def occurrences(self, snapshot: Snapshot, row: int, cut: float = SURE_SCORE) -> Matches:
        """Every place in one image that scores `cut` or more, best first. Each is hidden from the next try."""
        tried: Floats = np.empty((0, 4))
        found: dict[Box, tuple[float, Floats]] = {}
        while len(found) < MAX_OCCURRENCES and len(tried) < len(found) + _MISSES:
            match = self._examine(snapshot, np.array([row]), tried)
            (score,), (corners,) = match.scores, match.boxes
            box, tried = Box(corners[0], corners[1], *(corners[2:] - corners[:2])), np.vstack([tried, corners])
            if score >= cut and all(box.overlap(other) < _SAME_PLACE for other in found):
                found[box] = score, corners
        best = sorted(found.values(), key=lambda occurrence: -occurrence[0])
        return Matches(np.array([score for score, _ in best]), np.reshape([corners for _, corners in best], (-1, 4)))

    def repeats(self, snapshot: Snapshot, rows: Array) -> RowMask:
        """Where a second place shows once the likeliest is hidden. Far cheaper than `occurrences`."""
        again = np.zeros(len(rows), bool)
        for example in self._examples:
            first = examine_windows(example, snapshot, rows)
            poses = first.poses[np.arange(len(rows)), pose_odds(first.evidence, self._by, "windows").argmax(axis=1)]
            for number, box in enumerate(boxes_of(poses, example.outline, snapshot.working_sizes[rows])):
                row, hidden = rows[[number]], box[None]
                second = examine_windows(example, snapshot, row, hidden)
                if not again[number] and not is_hopeless(pose_odds(second.evidence, self._by, "windows"))[0]:
                    again[number] = self._examine(snapshot, row, hidden).scores[0] >= _NEAR_MISS
        return again

    def _examine(self, snapshot: Snapshot, rows: Array, hidden: Floats | None) -> Matches:
        return self._verify(
            snapshot, rows, [examine_windows(example, snapshot, rows, hidden) for example in self._examples]
        )

    def _verify(self, snapshot: Snapshot, rows: Array, findings: list[Findings]) -> Matches:
        each, odds, boxes = np.arange(len(rows)), [], []
        for example, first in zip(self._examples, findings, strict=True):
            first_odds = pose_odds(first.evidence, self._by, "windows")
            wanted = worth_verifying(first_odds) & ~is_hopeless(first_odds)[:, None]
            final = examine_pixels(example, snapshot, rows, first, wanted)
            by_pose = final_odds(first_odds, final.evidence, wanted, self._by)
            best = by_pose.argmax(axis=1)
            odds.append(by_pose[each, best])
            boxes.append(boxes_of(final.poses[each, best], example.outline, snapshot.working_sizes[rows]))
        by_view = np.array(odds).T + np.log(self._weights)
        view = by_view.argmax(axis=1)
        return Matches(score_of(by_view[each, view]), np.array(boxes)[view, each])
