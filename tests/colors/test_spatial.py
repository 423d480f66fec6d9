from dataclasses import dataclass
from typing import get_args

import numpy as np
import pytest

from coloseek.errors import InvalidInputError
from coloseek.types.boxes import Box
from coloseek.types.placement import PARTS, Relation, part_of
from coloseek_engine.channels.colormap import masks
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.matcher import Matcher, Matches, best_rows
from coloseek_engine.search.algebra import AtLeast, Leaf, Not
from coloseek_engine.search.ranking import score_rows, search
from coloseek_engine.search.spatial.predicates import RelationMatcher, part_matcher
from tests.colors.pictures import color, hits, holds, picture, scores, snapshot_of

RELATIONS = get_args(Relation)


@dataclass
class Thing(Matcher):
    """Stands for `like`: for each row, the scores and corners of its occurrences, best first."""

    places: list

    def propose(self, snapshot, allowed, limit):
        return best_rows(np.array([places[0][0] for places in self.places]), allowed, limit)

    def score(self, snapshot, rows):
        best = np.array([self.places[row][0] for row in rows])
        return Matches(best[:, 0], best[:, 1:])

    def repeats(self, snapshot, rows):
        return np.ones(len(rows), bool)

    def occurrences(self, snapshot, row, cut):
        sure = np.array([place for place in self.places[row] if place[0] >= 0.5]).reshape(-1, 5)
        return Matches(sure[:, 0], sure[:, 1:])


@pytest.fixture(scope="module")
def scenes():
    rng = np.random.default_rng(0)

    def patch(fill):
        size = rng.uniform(0.05, 0.6, 2)
        return fill, *rng.uniform(0, 1 - size), *size

    return [picture("white", *map(patch, rng.choice(["red", "blue"], 3))) for _ in range(60)]


def test_masks_agree_with_plain_arrays():
    plain = np.random.default_rng(0).random((20, 32, 32)) < 0.04

    def packed(cells):
        return np.packbits(cells, axis=2, bitorder="little").copy().view(np.uint32)[..., 0]

    assert (masks.transposed(packed(plain)) == packed(plain.swapaxes(1, 2))).all()
    for reach in (1, 4):
        padded = np.pad(plain, ((0, 0), (reach, reach), (reach, reach)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * reach + 1,) * 2, axis=(1, 2))
        assert (masks.grown(packed(plain), reach) == packed(windows.any(axis=(3, 4)))).all()
    sides = [side for axis in (1, 2) for side in (plain.cumsum(axis), np.flip(np.flip(plain, axis).cumsum(axis), axis))]
    assert (masks.enclosed(packed(plain)) == packed(np.all(sides, axis=0))).all()


@pytest.mark.parametrize(
    ("x", "y", "parts"),
    [
        (0.05, 0.05, {"top", "left", "top left"}),
        (0.75, 0.7, {"bottom", "right", "bottom right"}),
        (0.4, 0.4, {"center"}),
        (0.4, 0.75, {"bottom"}),
    ],
)
def test_a_color_lies_in_the_parts_that_hold_most_of_it(x, y, parts):
    pixels = picture("white", ("red", x, y, 0.2, 0.2))
    found = {name: hits(part_matcher(color("red"), part), pixels)[0] for name, part in PARTS.items()}
    assert {name for name, hit in found.items() if hit.score >= 0.5} == parts
    assert all(found[name].box.overlap(Box(100 * x, 100 * y, 20, 20)) > 0.7 for name in parts)


def test_a_color_that_fills_a_part_lies_there_but_ranks_lower():
    sky, lake = ("blue", 0, 0, 1, 0.45), ("blue", 0, 0.6, 1, 0.4)
    only, both = scores(part_matcher(color("blue"), PARTS["top"]), picture("green", sky), picture("green", sky, lake))
    assert only > both >= 0.5


def test_stated_shares_are_shares_of_the_part():
    pictures = [picture("white", ("blue", 0, 0, 1, height), ("blue", 0, 0.5, 1, 0.5)) for height in (0, 0.2, 0.3)]
    assert holds(part_matcher(color("blue", 0.5), PARTS["top"]), *pictures) == [False, False, True]
    assert holds(part_matcher(color("blue", None, 0.1), PARTS["top"]), *pictures) == [True, False, False]


@pytest.mark.parametrize(
    ("red", "relations"),
    [
        ((0.4, 0, 0.2, 0.12), {"above"}),
        ((0.4, 0.7, 0.2, 0.2), {"below", "near"}),
        ((0, 0.3, 0.12, 0.4), {"left_of"}),
        ((0.86, 0, 0.14, 0.18), {"above", "right_of"}),
        ((0.4, 0.4, 0.2, 0.2), {"inside", "near"}),
        ((0, 0, 0, 0), set()),
    ],
)
def test_relations_between_colors_and_boxes(red, relations):
    pixels, (x, y, width, height) = picture("white", ("blue", 0.3, 0.3, 0.4, 0.4), ("red", *red)), red
    firsts = color("red"), Thing([[(0.9 if width else 0.1, x, y, x + width, y + height)]])
    for first in firsts:
        for second in (color("blue"), Thing([[(0.8, 0.3, 0.3, 0.7, 0.7)]])):
            assert {it for it in RELATIONS if holds(RelationMatcher(first, it, second), pixels)[0]} == relations


def test_near_reaches_as_far_as_it_is_told():
    pixels = picture("white", ("red", 0, 0.4, 0.2, 0.2), ("blue", 0.5, 0.4, 0.2, 0.2))
    near = [RelationMatcher(color("red"), "near", color("blue"), distance=it) for it in (None, 0.25, 0.35, 1)]
    assert [holds(query, pixels)[0] for query in near] == [False, False, True, True]


@pytest.mark.parametrize("axis", [0, 45, 90, 135])
def test_a_mirrored_predicate_finds_the_mirrored_image(axis):
    pixels, mirror = (
        picture("white", ("red", 0.05, 0.7, 0.3, 0.25), ("blue", 0.6, 0.1, 0.3, 0.3)),
        Reflection().after(axis),
    )
    for part in PARTS.values():
        plain, mirrored = part_matcher(color("red"), part), part_matcher(color("red"), part, mirror)
        assert holds(plain, pixels) == holds(mirrored, mirror.apply(pixels))
    for relation in RELATIONS:
        plain, mirrored = (RelationMatcher(color("red"), relation, color("blue"), it) for it in (Reflection(), mirror))
        assert holds(plain, pixels) == holds(mirrored, mirror.apply(pixels))


def test_a_lesser_occurrence_counts_when_the_best_is_misplaced():
    twice = Thing([[(0.9, 0.1, 0.7, 0.3, 0.9), (0.7, 0.1, 0.1, 0.3, 0.3)], [(0.9, 0.1, 0.7, 0.3, 0.9)]])
    blank = [picture("white")] * 2
    found, missed = hits(part_matcher(twice, PARTS["top"]), *blank)
    assert found.score == pytest.approx(0.7) and found.box.y == pytest.approx(10) and missed.score < 0.5
    assert holds(RelationMatcher(twice, "above", twice), *blank) == [True, False]
    assert holds(RelationMatcher(twice, "near", twice, distance=0.6), *blank) == [True, False]


def test_well_placed_matches_are_found_behind_many_better_ones():
    thing = Thing(
        [[(0.99 - row / 400, 0.1, *((0.1, 0.3, 0.3) if row >= 95 else (0.7, 0.3, 0.9)))] for row in range(100)]
    )
    snapshot = snapshot_of(*[picture("white", ("blue", 0, 0.45, 1, 0.1))] * 100)
    for query in (part_matcher(thing, PARTS["top"]), RelationMatcher(color("blue"), "below", thing)):
        assert [hit.image_id for hit in search(snapshot, query, 5).hits] == ["095", "096", "097", "098", "099"]


def test_bounds_hold_and_a_search_misses_nothing(scenes):
    snapshot, rows = snapshot_of(*scenes, segments=3), np.arange(len(scenes))
    limits = [(None, None), (0.2, None), (None, 0.1), (0, None)]
    queries = [part_matcher(color("red", *shares), PARTS["left"]) for shares in limits]
    queries += [RelationMatcher(color("red"), relation, color("blue")) for relation in RELATIONS]
    queries += [RelationMatcher(queries[0], "above", color("blue")), part_matcher(queries[4], PARTS["right"])]
    for query in queries:
        exact = query.scan(snapshot, rows)
        assert (exact == query.score(snapshot, rows[::-1]).scores[::-1]).all()
        assert (exact <= query.bounds(snapshot, rows)).all() and exact.min() >= 0 and exact.max() > 0.5
        for formula in (query, AtLeast(2, [Leaf(color("blue")), Not(Leaf(query))])):
            every = sorted(score_rows(snapshot, formula, rows), key=lambda hit: (-hit.score, hit.image_id))
            assert search(snapshot, formula, 7).hits == every[:7]


def test_parts_are_read_as_people_write_them():
    assert part_of("Upper-Left") == part_of("left top") == part_of((0, 0, 0.5, 0.5))
    assert part_of("topleft") == part_of("the top\u2013left corner") == PARTS["top left"]
    assert part_of("lower half") == PARTS["bottom"]
    for bad in ("top bottom", "", (0, 0, 120, 80), (0, 0, float("nan"), 1), (0, 0, 0, 1), (1, 2), None):
        with pytest.raises(InvalidInputError, match="part"):
            part_of(bad)
