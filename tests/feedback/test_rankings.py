"""Feedback on queries that only rank, and their overview."""

import pytest

from coloseek import has_color, palette, similar, sketch, stored
from tests.feedback.fabrics import fabric, ids

RED, BLUE = palette("#d71e1e"), palette("#1e3cd7")


@pytest.mark.parametrize("goal", ["category", "associative", "target"])
@pytest.mark.parametrize("color", ["red", "blue"])
def test_a_palette_or_sketch_keeps_its_say_after_an_approval(fabrics, goal, color):
    for leaf in {"red": RED, "blue": BLUE}[color], sketch(fabric(f"{color}-plain-0")):
        found = ids(fabrics.search(leaf, 6, judgements={"red-dots-0": 2}, goal=goal, finish=goal == "target"))
        assert sum(color in it for it in found) >= (2 if goal == "target" else 5), leaf


def test_a_ranking_is_no_condition_of_another(fabrics):
    query = similar(stored("red-stripes-0")) & palette("blue", "yellow")
    assert max(hit.score for hit in fabrics.search(query).hits) < 0.5
    for goal in "category", "target":
        assert len(fabrics.search(query, judgements={"blue-stripes-0": 2}, goal=goal).hits) == 10
    assert fabrics.search(query, judgements={"blue-stripes-0": -2}, finish=True).hits


@pytest.mark.parametrize(
    "query", [palette("red", "yellow"), sketch(fabric("red-dots-0")), similar(stored("red-dots-0"))]
)
def test_the_overview_of_a_ranking_holds_its_best_hits_and_heeds_feedback(fabrics, query):
    def members(**said):
        (group,) = fabrics.overview(1, query=query, **said).groups
        return {group.image_id, *group.sample_ids}

    assert members() == set(ids(fabrics.search(query, 30)))
    outsider = min(set(ids(fabrics.search(query, 54))) - members())
    said = {outsider: 2, "red-dots-1": -2}
    assert members(judgements=said) == set(ids(fabrics.search(query, 30, judgements=said))) >= {outsider}


def test_the_overview_of_a_condition_leaves_out_what_was_rejected(fabrics):
    red = has_color("red", min_share=0.5)
    assert [fabrics.overview(query=red, judgements=said).images for said in (None, {"red-dots-0": -1})] == [18, 17]
    assert fabrics.overview(query=red & BLUE).images == 18
