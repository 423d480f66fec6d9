"""Storing labels, counting them and searching by them."""

import pytest

from coloseek import Box, ImageUpdate, Label, NewImage, has_label
from coloseek.errors import InvalidInputError, LimitExceededError
from coloseek.types.labels import LabelCount, label_name
from tests.queries.landscapes import LEFT, RIGHT, landscape


def scores(client, query):
    return {hit.image_id: pytest.approx(hit.score) for hit in client.search(query, 20, min_score=0.01).hits}


@pytest.fixture
def pair(client):
    images = [NewImage("a", landscape("dusk"), {"n": 1}, labels="animal/cat"), NewImage("b", landscape("meadow"))]
    assert not client.add(images, wait=True).failures
    return client


def test_the_score_is_the_best_probability_below_a_name(landscapes):
    assert scores(landscapes, has_label("place")) == {
        "meadow": 1,
        "meadow, left": 1,
        "desert": 0.7,
        "desert, right": 0.3,
    }
    assert scores(landscapes, has_label("plac")) == scores(landscapes, has_label("desert")) == {}
    assert landscapes.search(has_label("place/desert"), min_score=0.7).hits[0].score == 0.7
    assert landscapes.list_labels() == [
        LabelCount("person", 2, 0),
        LabelCount("place", 3, 0),
        LabelCount("place/desert", 1, 0),
        LabelCount("place/meadow", 2, 0),
    ]


@pytest.mark.parametrize(("least", "count"), [(0, 4), (0.3, 4), (0.3 + 1e-12, 3), (0.7, 3), (0.71, 2), (1, 2)])
def test_a_least_probability_is_where_the_score_passes_one_half(landscapes, least, count):
    hits = landscapes.search(has_label("place", min_probability=least), 20, min_score=0.5).hits
    assert [hit.image_id for hit in hits] == ["meadow", "meadow, left", "desert", "desert, right"][:count]


def test_changes_are_searchable_at_once_and_leave_the_rest(pair):
    pair.label({"a": [Label("animal/dog", 0.6, LEFT), Label("animal/dog", 0.8, RIGHT)], "b": "animals"})
    pair.update([ImageUpdate("a", {"m": 2}, labels=Label("animal/dog", 0.9, LEFT))])
    [hit] = pair.search(has_label("animal/dog"), 1, occurrences=True, where={"n": 1}).hits
    assert hit.box.overlap(LEFT) > 0.999
    assert [round(place.score, 3) for place in hit.leaves[0].occurrences] == [0.9, 0.8]
    assert pair.get(["a"])["a"].labels == (
        Label("animal/cat"),
        Label("animal/dog", 0.9, LEFT),
        Label("animal/dog", 0.8, RIGHT),
    )

    pair.update(ImageUpdate(name, remove_labels="Animal", labels="pet") for name in "ab")
    assert [(it.name, it.images) for it in pair.list_labels()] == [("animals", 1), ("pet", 2)]
    assert pair.get(["a"])["a"].metadata == {"m": 2, "n": 1}


def test_labels_outlive_a_rebuild_and_a_failed_replacement_but_not_their_image(pair):
    assert pair.add({"a": b"not an image"}, wait=True).failures
    pair.rebuild()
    pair.wait(settled=True)
    assert scores(pair, has_label("animal")) == {"a": 1}
    pair.delete(["a"])
    assert (scores(pair, has_label("animal")), pair.list_labels()) == ({}, [])


def test_a_given_label_ends_the_guess_of_spreading(pair):
    pair.label({"b": Label("animal/cat", 0.8, spread=True)})
    assert pair.list_labels() == [LabelCount("animal", 2, 1), LabelCount("animal/cat", 2, 1)]
    pair.label({"b": Label("animal/cat", 0.2, LEFT)})
    assert scores(pair, has_label("animal")) == {"a": 1, "b": 0.2}


def test_a_bad_label_fails_its_image_alone_and_changes_nothing(pair):
    failures = pair.label({"a": ["pet", Label("pet", box=Box(500, 0, 200, 10))], "b": "pet", "c": "pet"}).failures
    assert failures.keys() == {"a", "c"} and "outside the 600x450 image" in str(failures["a"])
    assert isinstance(pair.label({"a": map(str, range(256))}).failures["a"], LimitExceededError)
    assert pair.get(["a"])["a"].labels == (Label("animal/cat"),)


def test_names_have_one_spelling():
    assert {label_name(name) for name in ("café/big  cat", " Cafe\u0301 / Big Cat/", "/CAFÉ/big\tcat")} == {
        "café/big cat"
    }


@pytest.mark.parametrize(
    "arguments",
    [
        ("",),
        ("a//b",),
        ("a\0",),
        ("\udce9",),
        (7,),
        ("a" * 257,),
        ("a", 1.1),
        ("a", float("nan")),
        ("a", 1, (0, 0, 0, 5)),
    ],
)
def test_a_wrong_label_is_refused_where_it_is_made(arguments):
    with pytest.raises(InvalidInputError):
        Label(*arguments)
