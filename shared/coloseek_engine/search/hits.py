"""From the scores of rows to hits: ids, and boxes in pixels of the originals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE, Hit, LeafMatch, Occurrence
from coloseek_engine.arrays import Array
from coloseek_engine.matcher import Candidates, Matches
from coloseek_engine.search.algebra import Formula, Leaf, judge, named_leaves
from coloseek_engine.snapshot import Snapshot

_SAME_PLACE = 0.5  # the overlap from which a plain and a mirrored match are one occurrence


def make_hits(snapshot: Snapshot, formula: Formula, rows: Candidates, matches: Mapping[Leaf, Matches]) -> list[Hit]:
    """A hit for each row, in their order."""
    verdict = judge(formula, matches)
    # In `like AND has_color`, it is the thing that was found that gets the box, however much of the color there is.
    is_thing = np.array([[forms[0].matcher.finds_things] for forms in named_leaves(formula)])
    claims = verdict.leaf_scores + (is_thing & (verdict.leaf_scores >= SURE_SCORE))
    leading = np.where(verdict.wanted[:, None], claims, -1).argmax(axis=0).tolist()
    by_leaf = [
        map(LeafMatch, scores.tolist(), _in_pixels(boxes, snapshot.sizes[rows]), mirrored.tolist())
        for scores, boxes, mirrored in zip(verdict.leaf_scores, verdict.boxes, verdict.mirrored, strict=True)
    ]
    return [
        Hit(snapshot.ids[row], score, leaves[best].box, leaves[best].mirrored, leaves)
        for row, score, best, leaves in zip(
            rows.tolist(), verdict.scores.tolist(), leading, zip(*by_leaf, strict=True), strict=True
        )
    ]


def with_occurrences(snapshot: Snapshot, formula: Formula, row: int, hit: Hit, cut: float) -> Hit:
    """The hit with, for each leaf, every place that scores `cut` or more."""
    leaves = (
        replace(match, occurrences=_occurrences(snapshot, forms, row, cut)) if match.score >= cut else match
        for match, forms in zip(hit.leaves, named_leaves(formula), strict=True)
    )
    return replace(hit, leaves=tuple(leaves))


def _occurrences(snapshot: Snapshot, forms: Sequence[Leaf], row: int, cut: float) -> tuple[Occurrence, ...]:
    places: list[tuple[Occurrence, Leaf]] = []
    for leaf in forms:
        found = leaf.matcher.occurrences(snapshot, row, cut)
        for score, box in zip(found.scores.tolist(), _in_pixels(found.boxes, snapshot.sizes[row]), strict=True):
            if score >= cut:
                places.append((Occurrence(score, box, leaf.mirrored), leaf))
    kept: list[tuple[Occurrence, Leaf]] = []
    for place, leaf in sorted(places, key=lambda pair: -pair[0].score):
        if all(source is leaf or place.box.overlap(other.box) < _SAME_PLACE for other, source in kept):
            kept.append((place, leaf))
    return tuple(place for place, _ in kept)


def _in_pixels(boxes: Array, sizes: Array) -> list[Box]:
    corners = boxes.reshape(-1, 4) * np.tile(sizes, 2)
    return [Box(left, top, right - left, bottom - top) for left, top, right, bottom in corners.tolist()]
