"""A mistake in a search is named, on two shards."""

from datetime import date, datetime

import pytest

from coloseek import NewImage, has_label, like, mostly, within
from tests.queries.landscapes import landscape
from tests.queries.scenes import file


@pytest.mark.parametrize("said", [{}, {"judgements": {"dusk": 2}}, {"goal": "target"}])
def test_an_unknown_label_is_named_with_the_nearest(landscapes, said):
    query = mostly("purple") & ~has_label("persn") | within(has_label("desert"), "top") | has_label("xyz")
    result = landscapes.search(query | has_label("place"), **said)
    assert result.unknown_labels == {"persn": "person", "desert": "place/desert", "xyz": ""}
    assert result.notes[0] == "No image has the label 'persn'; did you mean 'person'?"


def test_types_days_and_what_only_deleted_images_had(client):
    client.create_collection(client.collection, shards=2)
    times = {"before": (19, 23, 59, 59), "early": (20,), "late": (20, 23, 59, 59), "after": (21,)}
    images = [
        NewImage(it, landscape("dusk"), {"taken": datetime(2010, 9, *at), "price": "4.5"}) for it, at in times.items()
    ]
    client.add([*images, NewImage("gone", landscape("dusk"), {"price": 4.5, "old": 1}, labels="private")], wait=True)

    def search(where):
        return client.search(mostly("purple") & ~has_label("private"), where=where)

    assert search("price < 20").notes == []
    client.delete(["gone"])
    assert search("price < 20").notes == [
        "No image has the label 'private'.",
        "The filter compares 'price' with a number, but it is stored only as text.",
    ]
    assert search("old = 1").unknown_keys == ["old"]
    for where, expected in [
        ("taken = 2010-09-20", {"early", "late"}),
        ({"taken": date(2010, 9, 20)}, {"early", "late"}),
        ("taken <= 2010-09-20", {"before", "early", "late"}),
        ("taken > 2010-09-20", {"after"}),
        ("taken IN (2010-09-19, 2010-09-20T00:00)", {"before", "early"}),
    ]:
        assert {hit.image_id for hit in search(where).hits} == expected


def test_places_are_listed_down_to_a_low_min_score(landscapes):
    hits = landscapes.search(like(file("b")) | mostly("red"), 20, min_score=0.01, occurrences=True).hits
    weak = [leaf for hit in hits for leaf in hit.leaves if 0.01 <= leaf.score < 0.5]
    assert weak and all(leaf.occurrences[0].score >= leaf.score - 1e-6 for leaf in weak)
    assert all(place.score >= 0.01 for leaf in weak for place in leaf.occurrences)
