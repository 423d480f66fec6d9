"""Searches with feedback, through a Client."""

import uuid

import pytest

from coloseek import (
    Box,
    Choice,
    Client,
    Judgement,
    Pair,
    Search,
    has_color,
    like,
    mirror,
    pattern,
    similar,
    sketch,
    stored,
    within,
)
from coloseek.errors import InvalidInputError
from tests.feedback.fabrics import fabric, ids, names
from tests.imaging.formats import save
from tests.queries.conftest import scenes  # noqa: F401
from tests.queries.scenes import file, place, thing

START = similar(stored("red-stripes-0"))
STRIPED = {"green-stripes-0": 2, "blue-stripes-0": 1, "red-dots-0": -2, "red-plain-0": -2, "blue-dots-0": -1}
RED = {"red-dots-0": 2, "red-plain-0": 2, "green-stripes-0": -2, "blue-stripes-0": -2}


def test_judgements_turn_one_query_towards_either_category(fabrics):
    striped, red = (fabrics.search(START, 18, judgements=said) for said in (STRIPED, RED))
    assert sum("stripes" in it for it in ids(striped)) >= 17
    assert sum("red" in it for it in ids(red)) >= 17
    assert (red.learned.goal, red.learned.statistics.relevant, red.learned.statistics.irrelevant) == ("category", 2, 2)
    assert fabrics.batch_search([Search(START, 18, judgements=RED)])[0].hits == red.hits


def test_the_finish_of_a_category_search_is_its_members(fabrics):
    result = fabrics.search(START, 100, judgements=RED, finish=True)
    assert all("red" in it for it in ids(result))
    assert result.learned.statistics.sure == len(result.hits) >= 15


def test_agreement_is_told_once_there_are_enough_judgements(fabrics):
    assert fabrics.search(START, judgements=RED).learned.agreement is None
    assert fabrics.search(judgements={it: 2 if "red" in it else -2 for it in names(3)}).learned.agreement > 0.9


def test_an_upload_or_no_query_serves_as_well(fabrics):
    uploaded = fabrics.search(similar(fabric("red-stripes-0")), 18, judgements=RED)
    assert set(ids(uploaded)) == set(ids(fabrics.search(top=18, judgements=RED | {"red-stripes-0": 2})))


def test_without_an_opinion_the_query_alone_ranks(fabrics):
    undone = [Judgement("blue-dots-0", 2), Judgement("blue-dots-0", 0)]
    assert fabrics.search(START, judgements=undone).hits == fabrics.search(START).hits


@pytest.mark.parametrize("goal", ["category", "associative", "target"])
@pytest.mark.parametrize("query", [START, sketch(fabric("red-stripes-0")), mirror(90, START), None])
def test_predicates_and_filters_still_hold(fabrics, goal, query):
    green = has_color("green", min_share=0.5)
    whole = green if query is None else query & green
    least = 0.5 if query is None else 0  # a query that is all conditions goes on with the images that fail them
    result = fabrics.search(whole, 20, goal=goal, judgements={"blue-dots-1": 2}, where={"number": 1}, min_score=least)
    assert sorted(ids(result)) == ["green-dots-1", "green-plain-1", "green-stripes-1"]
    assert all(len(hit.leaves) == 1 + (query is not None) and hit.leaves[-1].score >= 0.5 for hit in result.hits)


def test_a_negated_predicate_still_holds(fabrics):
    found = ids(fabrics.search(START & ~has_color("red", min_share=0.5), 100, judgements=RED))
    assert len(found) == 34
    assert not any("red" in it for it in found)


@pytest.mark.parametrize("query", [START, sketch(fabric("red-stripes-0")), has_color("red", min_share=0.5)])
def test_rejections_alone_keep_to_the_query_and_push_their_like_down(fabrics, query):
    found = ids(fabrics.search(query, 100, judgements={"red-dots-0": -2, "red-dots-1": -2}))
    assert "red-dots-0" not in found
    assert all("red" in it and "dots" not in it for it in found[:6])


@pytest.mark.parametrize("goal", ["category", "associative", "target", "object"])
def test_pages_cover_every_image_once(fabrics, goal):
    found, token = [], ""
    while token or not found:
        page = fabrics.search(START, 20, goal=goal, judgements=RED, page_token=token)
        found, token = found + ids(page), page.next_page_token
    assert sorted(found) == sorted(set(names(6)) - {"green-stripes-0", "blue-stripes-0"})


def test_deleted_images_are_passed_over_and_named(few):
    first = few.search(START, 5, judgements={"blue-dots-0": 2})
    few.delete(["blue-dots-0"])
    second = few.search(START, 5, judgements={"blue-dots-0": 2}, page_token=first.next_page_token)
    assert len(set(ids(first) + ids(second))) == 10
    for said in (
        {"judgements": {"blue-dots-0": 2}},
        {"judgements": {"blue-dots-0": 2}, "goal": "object"},
        {"choices": [Choice(["blue-dots-0", "red-dots-0"], "blue-dots-0")]},
        {"pairs": [Pair("blue-dots-0", "red-dots-0")]},
    ):
        for query in START, None:
            result = few.search(query, **said)
            assert result.learned.missing_ids == ["blue-dots-0"]
            assert len(result.hits) == (0 if query is None and "goal" in said else 10)


def test_an_empty_collection_answers_with_nothing(server):
    with Client(server, uuid.uuid4().hex) as client:
        client.create_collection(client.collection)
        assert client.search(goal="target").hits == client.search(judgements={"a": 2}).hits == []
        assert client.overview().groups == client.map_images().points == []
        assert client.dictionary() == client.spread_labels() == []


def test_target_search_shows_nothing_twice(fabrics):
    choices = []
    for left in range(54, 0, -9):
        result = fabrics.search(goal="target", choices=choices, top=9)
        assert result.learned.candidates <= left + 1e-6
        choices.append(Choice(ids(result), ids(result)[0] if left % 2 else None))
    assert sorted(it for choice in choices for it in choice.shown) == sorted(names(6))
    assert fabrics.search(choices=choices).hits == []


def test_target_search_closes_in(fabrics):
    choices = [Choice([it for it in names(2) if it[-1] == number], f"blue-dots-{number}") for number in "01"]
    assert sum("blue-dots" in it for it in ids(fabrics.search(choices=choices, top=4))) >= 3
    end = fabrics.search(choices=choices, top=54, finish=True)
    assert {it[:-2] for it in ids(end)[:4]} == {"blue-dots"}
    assert sum(hit.score for hit in end.hits) == pytest.approx(1)
    assert (end.learned.best_id, end.learned.best_probability) == (end.hits[0].image_id, end.hits[0].score)
    assert end.learned.candidates < 10
    assert (end.learned.goal, end.learned.statistics.choices, end.learned.statistics.seen) == ("target", 2, 18)


def test_dragging_teaches_what_counts_as_alike(fabrics):
    def taught(together, apart):
        pairs = [Pair(f"red-stripes-{n}", f"{together}-{n}") for n in range(3)]
        pairs += [Pair(f"red-stripes-{n}", f"{apart}-{n}", apart=True) for n in range(3)]
        return fabrics.search(START, 18, pairs=pairs)

    by_color, by_weave = taught("red-dots", "blue-stripes"), taught("blue-stripes", "red-dots")
    assert by_color.learned.goal == "associative"
    assert by_color.learned.weights["color"] > 1 > by_weave.learned.weights["color"]
    assert sum("red" in it for it in ids(by_color)) >= 17
    assert sum("red" in it for it in ids(by_weave)) < sum("stripes" in it for it in ids(by_weave))


def test_a_judged_box_becomes_an_example(scenes):  # noqa: F811
    result = scenes.search(like(file("a")), 12, judgements=[Judgement("bc", 2, place(1))], finish=True)
    hits = {hit.image_id: hit for hit in result.hits}
    assert {"a", "ab", "c", "bc"} <= hits.keys()
    assert hits.keys().isdisjoint({"b", "-", "--"})
    assert hits["c"].box.overlap(place(0)) > 0.7
    assert hits["bc"].box.overlap(place(1)) == pytest.approx(1)
    assert (result.learned.goal, result.learned.examples) == ("object", [Judgement("bc", 2, place(1))])


def test_a_judged_image_lends_the_box_of_the_leaf_that_found_it(scenes):  # noqa: F811
    (used,) = scenes.search(like(file("b")) | like(file("c")), judgements={"ac": 1}).learned.examples
    assert used.box.overlap(place(1)) > 0.7


def test_a_look_alike_lowers_only_what_resembles_it_more(scenes):  # noqa: F811
    query = like(file("a"), save(thing("b")[::4, ::4].copy(), "PNG"))  # coarser than the picture that is judged
    before, after = (
        {hit.image_id: hit.score for hit in scenes.search(query, 12, judgements=said).hits}
        for said in (None, [Judgement("b", -2, place(0))])
    )
    assert "b" not in after
    assert after["bc"] < before["bc"]
    assert after["ac"] == pytest.approx(before["ac"])


@pytest.mark.parametrize("query", [pattern(stored("a")), mirror(90, like(stored("a"))), pattern(*[stored("a")] * 32)])
def test_object_feedback_suits_patterns_mirrors_and_full_leaves(scenes, query):  # noqa: F811
    result = scenes.search(query, 12, judgements={"ab": 2, "c": -1}, occurrences=True)
    hits = {hit.image_id: hit for hit in result.hits}
    assert (len(hits), "c" in hits) == (11, False)
    assert hits["ab"].score >= 0.99
    assert hits["ab"].leaves[0].occurrences
    assert result.learned.examples[-1].image_id == "c"


def test_a_thing_in_a_part_learns_and_stays_in_that_part(scenes):  # noqa: F811
    part = (0, 0, 1 / 3, 1)
    result = scenes.search(within(like(file("a")), part), 12, judgements=[Judgement("b", 2, place(0))], finish=True)
    found = set(ids(result))
    assert result.learned.goal == "object" and {"a", "b", "bc"} <= found
    assert all(hit.box.overlap(place(0)) > 0.5 for hit in result.hits)


@pytest.mark.parametrize("side", [5, 50])
def test_an_approved_box_outside_its_image_is_refused_by_name(scenes, side):  # noqa: F811
    with pytest.raises(InvalidInputError, match=r"judgement of 'b'.*outside"):
        scenes.search(like(file("a")), judgements=[Judgement("b", 2, (9000, 0, side, side))])


def test_one_remark_stands_for_a_list_of_one(fabrics):
    first, second = "red-dots-0", "red-dots-1"
    for name, remark in (
        ("judgements", Judgement(first, 2)),
        ("choices", Choice([first, second], first)),
        ("pairs", Pair(first, second)),
    ):
        assert fabrics.search(**{name: remark}).hits == fabrics.search(**{name: [remark]}).hits
    assert fabrics.search(goal="Target", choices=None, pairs=None).learned.goal == "target"


def test_things_can_be_conditions_of_a_category_search(scenes):  # noqa: F811
    query = similar(stored("-")) & like(file("b")) & ~like(file("c"))
    assert sorted(ids(scenes.search(query, judgements={"--": 2}))) == ["ab", "b"]


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({"judgements": {"a": 3}}, "from -2 to 2"),
        ({"judgements": {"a": 0.5}}, "from -2 to 2"),
        ({"judgements": {"a": False}}, "from -2 to 2"),
        ({"judgements": ["a"]}, "dictionary of levels"),
        ({"judgements": dict.fromkeys(map(str, range(1001)), 1)}, "limit of 1,000"),
        ({"judgements": [Judgement("red-dots-0", 1, Box(0, 0, float("nan"), 9))]}, "finite"),
        ({"judgements": [Judgement("red-dots-0", 1, (100, 0, 90, 90))]}, "red-dots-0.*outside"),
        ({"judgements": 5}, "dictionary of levels"),
        ({"pairs": [Pair("a", "b", "yes")]}, "true or false"),
        ({"goal": ["target"]}, "the goal is one of"),
        ({"goal": "browse"}, "the goal is one of"),
        ({"goal": "category"}, "needs a query or a judgement"),
        ({"choices": [Choice(["a", "b"], "c")]}, "not among those shown"),
        ({"choices": [Choice(["a", "b"], "a")], "goal": "object"}, "belong to target search"),
        ({"pairs": [Pair("a", "a")]}, "two images"),
        ({"goal": "target", "top": 65}, "limit of 64"),
    ],
)
def test_bad_feedback_names_its_cause(fabrics, said, cause):
    with pytest.raises(InvalidInputError, match=cause):
        fabrics.search(**said)
