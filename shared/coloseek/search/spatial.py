"""Spatial predicates. A color lies where its pixels are, and any other match lies in its box."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import product

import numpy as np

from coloseek.arrays import Array, Floats
from coloseek.color.colormap import MAP_SIDE
from coloseek.color.terms import SOME
from coloseek.imaging.boxes import Box
from coloseek.index.segment import RowMask
from coloseek.search import masks
from coloseek.search.has_color import ColorMatcher, grade, grade_shares
from coloseek.search.matcher import Candidates, Matcher, Matches, RepeatingMatcher, best_scanned, can_scan
from coloseek.search.placement import NEAR, Relation, check_relation, part_of
from coloseek.search.reflection import Reflection
from coloseek.search.snapshot import Snapshot
from coloseek.values import SURE_SCORE

_MOST = 2 / 3  # of a thing, that must be in a part or inside another
_BEYOND = 0.85  # of the pairs of their cells, that must be in order for one thing to be above or beside another
_CLOSE = 0.1  # of one of two things, that must be within reach of the other
_CHUNK = 4096  # rows whose masks fit in the cache
_SIDES: dict[Relation, Box] = {
    "above": part_of("top"),
    "below": part_of("bottom"),
    "left_of": part_of("left"),
    "right_of": part_of("right"),
}
_PLAIN = Reflection()


class _Predicate(ABC):
    """Things that must all be there, and be placed in a certain way. The box is that of the first."""

    def __init__(self, *things: Matcher) -> None:
        self.things = things
        self.is_costly = not all(map(can_scan, things))

    @abstractmethod
    def _fit(self, placed: Sequence[Array]) -> Floats:
        """How well the things' masks are placed, as a score."""

    def _presence(self, thing: Matcher, snapshot: Snapshot, rows: Array) -> Floats:
        return thing.scan(snapshot, rows) if can_scan(thing) else thing.score(snapshot, rows).scores

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates | None:
        """The costly things propose, among the rows that have the others."""
        costly = [thing for thing in self.things if not can_scan(thing)]
        if not costly:
            return best_scanned(self, snapshot, allowed, limit)
        likely = allowed.copy()
        for thing in filter(can_scan, self.things):
            likely[likely] = self._presence(thing, snapshot, np.flatnonzero(likely)) >= SURE_SCORE
        proposals = [thing.propose(snapshot, likely if likely.any() else allowed, limit) for thing in costly]
        return next((rows for rows in proposals if rows is not None), None)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        found = [self._locate(thing, snapshot, candidates) for thing in self.things]
        presence = np.min([matches.scores for matches, _ in found], axis=0)
        scores, boxes = _combined(presence, self._fit([mask for _, mask in found])), self._boxes(*found[0])
        if self.is_costly:
            for number in np.flatnonzero((presence >= SURE_SCORE) & (scores < SURE_SCORE)):
                others = self._arrangements(snapshot, int(candidates[number]))
                if len(others.scores) and others.scores[0] > scores[number]:
                    scores[number], boxes[number] = others.scores[0], others.boxes[0]
        return Matches(scores, boxes)

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        scores = np.min([self._presence(thing, snapshot, rows) for thing in self.things], axis=0)
        (present,) = (scores >= SURE_SCORE).nonzero()
        for start in range(0, len(present), _CHUNK):
            chunk = present[start : start + _CHUNK]
            placed = [self._masks(thing, snapshot, rows[chunk]) for thing in self.things]
            scores[chunk] = _combined(scores[chunk], self._fit(placed))
        return scores

    def occurrences(self, snapshot: Snapshot, row: int) -> Matches:
        found = self._arrangements(snapshot, row)
        sure = found.scores >= SURE_SCORE
        return Matches(found.scores[sure], found.boxes[sure])

    def _arrangements(self, snapshot: Snapshot, row: int) -> Matches:
        """Every occurrence of the first thing with its best partner, best first: the best match may be misplaced."""
        each = []
        for thing in self.things:
            if isinstance(thing, RepeatingMatcher):
                matches = thing.occurrences(snapshot, row)
                each.append((matches, masks.of_boxes(matches.boxes)))
            else:
                each.append(self._locate(thing, snapshot, np.array([row])))
        choices = np.array(list(product(*(range(len(mask)) for _, mask in each))), np.intp).reshape(-1, len(each)).T
        presence = np.min([matches.scores[chosen] for (matches, _), chosen in zip(each, choices, strict=True)], axis=0)
        fit = self._fit([mask[chosen] for (_, mask), chosen in zip(each, choices, strict=True)])
        scores = np.zeros(len(each[0][1]))
        np.maximum.at(scores, choices[0], _combined(presence, fit))
        order = np.argsort(-scores, kind="stable")
        return Matches(scores[order], self._boxes(*each[0])[order])

    def _locate(self, thing: Matcher, snapshot: Snapshot, rows: Array) -> tuple[Matches, Array]:
        if isinstance(thing, ColorMatcher):
            placed = thing.masks(snapshot, rows)
            return Matches(self._presence(thing, snapshot, rows), masks.boxes_of(placed)), placed
        matches = thing.score(snapshot, rows)
        return matches, masks.of_boxes(matches.boxes)

    def _masks(self, thing: Matcher, snapshot: Snapshot, rows: Array) -> Array:
        return (
            thing.masks(snapshot, rows) if isinstance(thing, ColorMatcher) else self._locate(thing, snapshot, rows)[1]
        )

    def _boxes(self, first: Matches, placed: Array) -> Floats:
        return np.array(first.boxes)


class PartMatcher(_Predicate):
    """Most of the thing lies in the part. A color may also fill most of the part, or the share that it states."""

    def __init__(self, thing: Matcher, part: Box, reflection: Reflection = _PLAIN) -> None:
        super().__init__(thing)
        box = _reflected(part_of(part), reflection)
        self._part = masks.of_boxes(np.array([[box.x, box.y, box.right, box.bottom]]))
        self._area = float(masks.areas(self._part)[0])
        self._color = thing if isinstance(thing, ColorMatcher) else None
        limits = self._color.limits if self._color and self._color.states_share else None
        self._limits = limits or (2 * SOME, 1.0)

    def _presence(self, thing: Matcher, snapshot: Snapshot, rows: Array) -> Floats:
        """A color's share of the whole image only tells whether it can be enough for the part."""
        if not self._color:
            return super()._presence(thing, snapshot, rows)
        least, shares = self._limits[0] * self._area / masks.CELLS / 2, self._color.shares(snapshot, rows)
        return np.where(shares >= least, 1, grade(shares, 2 * least))

    def _fit(self, placed: Sequence[Array]) -> Floats:
        within = masks.areas(placed[0] & self._part)
        confined, filled = within / np.maximum(masks.areas(placed[0]), 1), within / self._area
        if not self._color:
            return grade(confined, _MOST)
        enough = grade_shares(filled, *self._limits)
        if self._color.states_share:
            return enough
        lies_there = grade(np.maximum(confined, filled), _MOST)
        holds = np.minimum(enough, lies_there)
        return np.where(holds < SURE_SCORE, holds, (1 + confined**2 * np.sqrt(filled)) / 2)

    def _boxes(self, first: Matches, placed: Array) -> Floats:
        if not self._color:
            return super()._boxes(first, placed)
        within = placed & self._part
        return masks.boxes_of(np.where(within.any(axis=1, keepdims=True), within, self._part))


class RelationMatcher(_Predicate):
    def __init__(
        self,
        thing: Matcher,
        relation: Relation,
        other: Matcher,
        reflection: Reflection = _PLAIN,
        distance: float | None = None,
    ) -> None:
        check_relation(relation, distance)
        super().__init__(thing, other)
        if relation in _SIDES:
            side = _reflected(_SIDES[relation], reflection)
            relation = next(name for name, box in _SIDES.items() if box == side)
        self._relation, self._reach = relation, 1 + int((NEAR if distance is None else distance) * MAP_SIDE)

    def _fit(self, placed: Sequence[Array]) -> Floats:
        first, second = placed
        match self._relation:
            case "inside":
                return grade(_share_in(first, masks.enclosed(second)), _MOST)
            case "near":
                close = [_share_in(one, masks.grown(other, self._reach)) for one, other in (placed, placed[::-1])]
                return grade(np.maximum(*close), _CLOSE)
            case "left_of" | "right_of":
                first, second = masks.transposed(first), masks.transposed(second)
        if self._relation in ("below", "right_of"):
            first, second = second, first
        return grade(masks.share_above(first, second), _BEYOND)


def _combined(presence: Floats, fit: Floats) -> Floats:
    """Never above `presence`, and graded by both. Where a thing is missing, its place means nothing."""
    holding = SURE_SCORE + (presence - SURE_SCORE) * (2 * fit - 1)
    return np.where(presence < SURE_SCORE, presence, np.where(fit < SURE_SCORE, presence * fit, holding))


def _share_in(thing: Array, region: Array) -> Floats:
    return masks.areas(thing & region) / np.maximum(masks.areas(thing), 1)


def _reflected(box: Box, reflection: Reflection) -> Box:
    """As an example is reflected: by the nearest reflection that keeps the frame."""
    if reflection.mirrored:
        box = Box(box.x, 1 - box.bottom, box.width, box.height)
    for _ in range(round(reflection.degrees / 90) % 4):
        box = Box(box.y, 1 - box.right, box.height, box.width)
    return box
