"""Counting and listing by metadata, over two shards."""

import uuid
from datetime import UTC, datetime

import pytest

from coloseek import Client, NewImage, Range, Under, has_color
from coloseek.errors import InvalidInputError, LimitExceededError
from coloseek.types.facets import Facet, FacetValue
from tests.queries.landscapes import LANDSCAPES, landscape

METADATA = {
    "a": {"folder": "toys", "tags": ["red", "red", "Soft"], "size": 38, "taken": datetime(2020, 1, 2, tzinfo=UTC)},
    "b": {"folder": "toys/cars", "tags": ["red"], "size": 38.0, "sale": False},
    "c": {"folder": "toys/cars", "size": 0, "taken": datetime(2024, 5, 1, 12, tzinfo=UTC)},
    "d": {"folder": "toyshop", "size": "large", "under": 1},
    "e": {"folder": "", "size": 41.5},
    "gone": {"folder": "toys", "size": 99, "secret": "x"},
}


@pytest.fixture(scope="module")
def shop(server):
    with Client(server, uuid.uuid4().hex) as client:
        client.create_collection(client.collection, shards=2)
        picture = landscape(next(iter(LANDSCAPES)))
        client.add((NewImage(name, picture, metadata) for name, metadata in METADATA.items()), wait=True)
        client.delete(["gone"])
        yield client


def counts(facet):
    return [(it.value, it.images) for it in facet.values]


def test_each_key_and_type_has_its_values_or_its_range(shop):
    found = shop.facets()
    by_name = {(it.key, it.type): it for it in found.facets}
    assert found.images == 5 and ("secret", "text") not in by_name
    assert counts(by_name["folder", "text"]) == [("toys/cars", 2), ("", 1), ("toys", 1), ("toyshop", 1)]
    assert by_name["tags", "text"] == Facet("tags", "text", 2, [FacetValue("red", 2), FacetValue("Soft", 1)], False)
    assert counts(by_name["size", "number"]) == [(38, 2), (0, 1), (41.5, 1)]
    assert (by_name["size", "number"].lowest, by_name["size", "number"].highest) == (0, 41.5)
    assert counts(by_name["size", "text"]) == [("large", 1)] and counts(by_name["sale", "flag"]) == [(False, 1)]
    assert by_name["taken", "time"] == Facet("taken", "time", 2, [], False, *(METADATA[it]["taken"] for it in "ac"))


def test_a_facet_shows_the_alternatives_to_its_own_condition(shop):
    found = shop.facets("folder", "tags", where={"folder": "toys/cars", "size": Range(at_least=1)})
    assert found.images == 1
    assert [counts(it) for it in found.facets] == [[("", 1), ("toys", 1), ("toys/cars", 1)], [("red", 1)]]


def test_long_lists_are_cut_and_can_be_searched(shop):
    [facet] = shop.facets("folder", top=1).facets
    assert (counts(facet), facet.more) == ([("toys/cars", 2)], True)
    assert counts(shop.facets("tags", containing="sO").facets[0]) == [("Soft", 1)]
    with pytest.raises(LimitExceededError, match="values of one key"):
        shop.facets(top=10_001)


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ({"folder": Under("toys")}, "abc"),
        ('folder under "toys/"', "abc"),
        ('folder UNDER ("toys/cars", "toyshop")', "bcd"),
        ('folder UNDER ""', "abcde"),
        ("folder UNDER ()", ""),
        ("under = 1", "d"),
    ],
)
def test_a_folder_includes_its_subfolders_in_lists_counts_and_searches(shop, where, ids):
    assert [it.id for it in shop.list_images(where=where)] == list(ids)
    assert shop.facets(where=where).images == len(ids)
    assert {it.image_id for it in shop.search(has_color("black", max_share=1), where=where)} == set(ids)


def test_what_makes_no_sense_is_refused(shop):
    with pytest.raises(InvalidInputError, match="must be text"):
        shop.facets(where="folder UNDER 3")
    with pytest.raises(InvalidInputError, match="no state"):
        list(shop.list_images("failed", where="size = 0"))
