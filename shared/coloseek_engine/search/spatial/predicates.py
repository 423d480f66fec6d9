"""Spatial predicates. A color lies where its pixels are, and any other match lies in its box."""

from functools import partial

import numpy as np

from coloseek.types.boxes import Box
from coloseek.types.color_terms import SOME
from coloseek.types.hits import SURE_SCORE
from coloseek.types.placement import NEAR, PARTS, Relation, check_relation, part_of
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.colormap import masks
from coloseek_engine.channels.colormap.channel import MAP_SIDE
from coloseek_engine.channels.colormap.has_color import ColorMatcher, grade, grade_shares
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.matcher import Matcher
from coloseek_engine.search.spatial.arrangement import Arrangement
from coloseek_engine.snapshot import Snapshot

_MOST = 2 / 3  # of a thing, that must be in a part or inside another
_BEYOND = 0.85  # of the pairs of their cells, that must be in order for one thing to be above or beside another
_CLOSE = 0.1  # of one of two things, that must be within reach of the other
_SAME = 0.9  # the overlap from which two things are one
_SIDES: dict[Relation, Box] = {
    "above": PARTS["top"],
    "below": PARTS["bottom"],
    "left_of": PARTS["left"],
    "right_of": PARTS["right"],
}
_PLAIN = Reflection()


def part_matcher(thing: Matcher, part: Box, reflection: Reflection = _PLAIN) -> Matcher:
    """The thing lies in the part, which is in shares of the image's width and height."""
    box = _reflected(part_of(part), reflection)
    region = masks.of_boxes(np.array([[box.x, box.y, box.right, box.bottom]]))
    if type(thing) is ColorMatcher:
        return _ColorInPart(thing, region)
    return Arrangement([thing], lambda placed: grade(_share_in(placed, region), _MOST))


class RelationMatcher(Arrangement):
    """`distance` is for near, as a share of the image's width and height."""

    def __init__(
        self,
        thing: Matcher,
        relation: Relation,
        other: Matcher,
        reflection: Reflection = _PLAIN,
        distance: float | None = None,
    ) -> None:
        check_relation(relation, distance)
        if relation in _SIDES:
            side = _reflected(_SIDES[relation], reflection)
            relation = next(name for name, box in _SIDES.items() if box == side)
        reach = 1 + int((NEAR if distance is None else distance) * MAP_SIDE)
        super().__init__([thing, other], partial(_fit, relation, reach))


class _ColorInPart(ColorMatcher):
    """Shares that the color states are shares of the part.

    If it states none, most of the color must be in the part, or most of the part must have the color.
    """

    is_bounded = True

    def __init__(self, color: ColorMatcher, region: Array) -> None:
        super().__init__(color.term, *(color.limits if color.states_share else (2 * SOME, None)))
        self.states_share = color.states_share
        self._region = region
        self._area = float(masks.areas(region)[0]) / masks.CELLS

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        placed = super().masks(snapshot, rows)
        return self._grade(self.shares(snapshot, rows), _share_in(placed, self._region))

    def bounds(self, snapshot: Snapshot, rows: Array) -> Floats:
        shares = self.shares(snapshot, rows)
        if self.limits[1] < 1:
            return np.ones_like(shares)
        return self._grade(shares, np.ones_like(shares))

    def masks(self, snapshot: Snapshot, rows: Array) -> Array:
        return super().masks(snapshot, rows) & self._region

    def _grade(self, shares: Floats, confined: Floats) -> Floats:
        """The map only tells what part of the color is there: the palette knows better how much there is in all."""
        filled = np.minimum(shares * confined / self._area, 1)
        enough = grade_shares(filled, *self.limits)
        if self.states_share:
            return enough
        holds = np.minimum(enough, grade(np.maximum(confined, filled), _MOST))
        return np.where(holds < SURE_SCORE, holds, (1 + confined**2 * np.sqrt(filled)) / 2)


def _fit(relation: Relation, reach: int, first: Array, second: Array) -> Floats:
    """Nothing is near or inside itself, so `near(like(x), like(x))` needs two of them."""
    match relation:
        case "inside":
            return grade(_share_in(first, masks.enclosed(second)), _MOST) * _differ(first, second)
        case "near":
            ours = _share_in(first, masks.grown(second, reach))
            theirs = _share_in(second, masks.grown(first, reach))
            return grade(np.maximum(ours, theirs), _CLOSE) * _differ(first, second)
        case "left_of" | "right_of":
            first, second = masks.transposed(first), masks.transposed(second)
    if relation in ("below", "right_of"):
        first, second = second, first
    return grade(masks.share_above(first, second), _BEYOND)


def _differ(first: Array, second: Array) -> Array:
    return masks.areas(first & second) < _SAME * masks.areas(first | second)


def _share_in(thing: Array, region: Array) -> Floats:
    return masks.areas(thing & region) / np.maximum(masks.areas(thing), 1)


def _reflected(box: Box, reflection: Reflection) -> Box:
    """As an example is reflected: by the nearest reflection that keeps the frame."""
    if reflection.mirrored:
        box = Box(box.x, 1 - box.bottom, box.width, box.height)
    for _ in range(round(reflection.degrees / 90) % 4):
        box = Box(box.y, 1 - box.right, box.height, box.width)
    return box
