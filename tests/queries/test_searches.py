"""The query language and the host's calls, against a real server."""

import math
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from benchmarks.endurance.pictures import shapes
from coloseek import Client, ImageUpdate, NewImage, Prefix, Range, Search, at_least, example, like, mirror, stored
from coloseek.errors import InvalidInputError, LimitExceededError, NotFoundError, PreconditionError, ServerBusyError
from coloseek.v1 import query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.query_service_pb2_grpc import QueryServiceStub
from coloseek.wire.searches import query_to_wire
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_services.query.cluster.admission import Admission
from tests.imaging.formats import save
from tests.queries.scenes import SCENES, file, place, thing

A, B, C = (like(file(letter)) for letter in "abc")
UNMIRRORED = [name for name in SCENES if name != "A"]


def ids(result):
    return [hit.image_id for hit in result.hits]


def found(client, query, **options):
    return set(ids(client.search(query, 20, min_score=0.5, **options)))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (A & B, "ab abc"),
        (A & ~B, "a ac aaa"),
        (B | C, "b c ab ac bc abc"),
        (at_least(2, A, B, C), "ab ac bc abc"),
        (C & ~(A | B), "c"),
        (like(file("b"), example(file("c"), weight=0)), "b ab bc abc"),
        (like(stored("bc", box=place(1))), "c ac bc abc"),
        ('like(stored("bc", box=(30, 100, 240, 240))) and not like(stored("c", box=(30, 100, 240, 240)))', "b ab"),
    ],
)
def test_operators_find_what_they_say(scenes, query, expected):
    assert found(scenes, query, only=UNMIRRORED) == set(expected.split())


def test_a_hit_has_each_leafs_score_and_box_and_says_what_was_mirrored(scenes):
    hits = {hit.image_id: hit for hit in scenes.search(~B & mirror(90, A) & (C | ~C), 20).hits}
    not_b, a, c, _ = hits["ac"].leaves
    assert not_b.score < 0.5 and a.box.overlap(place(0)) > 0.8 and c.box.overlap(place(1)) > 0.8
    assert hits["ac"].score == min(1 - not_b.score, a.score, c.score)
    assert hits["A"].score > 0.5 and hits["A"].box.overlap(place(0)) > 0.8
    assert (hits["A"].mirrored, hits["A"].leaves[1].mirrored, hits["a"].mirrored) == (True, True, False)


@pytest.mark.parametrize("angle", [0, 30, 45])
def test_any_axis_finds_a_mirror_image(scenes, angle):
    [hit] = scenes.search(mirror(angle, A), only=["A"]).hits
    assert hit.mirrored and hit.score > 0.5


def test_a_hit_lists_its_occurrences_on_request(scenes):
    for query in (A, mirror(90, A)):
        [hit] = scenes.search(query, only=["aaa"], occurrences=True).hits
        boxes = sorted((it.box for it in hit.leaves[0].occurrences), key=lambda box: box.x)
        assert [box.overlap(place(n)) > 0.7 for n, box in enumerate(boxes)] == [True] * 3
        assert scenes.score(query, ["aaa"], occurrences=True).hits == {"aaa": hit}
    assert scenes.search(A, only=["aaa"]).hits[0].leaves[0].occurrences == ()


def test_color_can_be_ignored_or_used_alone(scenes):
    def score(pixels, by):
        return scenes.score(like(save(np.ascontiguousarray(pixels), "PNG"), by=by), ["a"]).hits["a"].score

    recolored = thing("a")[..., ::-1]
    assert score(recolored, "shape") > max(0.5, score(recolored, "both"))
    assert score(thing("a"), "color") > 0.5 > score(recolored, "color")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": {"number": Range(above=8, at_most=10)}}, {"-", "--"}),
        ({"where": {"name": Prefix("b")}}, {"b", "bc"}),
        ({"where": 'name IN ("b", "c", "-") AND number < 9'}, {"b", "c"}),
        ({"where": {"number": 1.0}}, {"b"}),
        ({"where": {"number": "1"}}, set()),
        ({"where": {"name": []}}, set()),
        ({"only": ["-", "b", "c", "unknown"], "exclude": ["c"]}, {"-", "b"}),
        ({"only": []}, set()),
    ],
)
def test_a_filter_returns_the_images_it_admits_however_unlike(scenes, options, expected):
    result = scenes.search(A, 2, **options)
    assert (set(ids(result)), result.complete, result.next_page_token) == (expected, True, "")


def test_filters_follow_writes_at_once(client):
    client.add([NewImage(name, shapes(1), {"tag": ["x", name]}) for name in "abc"], wait=True)
    assert found(client, like(shapes(1)), where={"tag": "x"}) == {"a", "b", "c"}
    client.update([ImageUpdate("a", {"tag": "y"})])
    client.delete(["b"])
    assert found(client, like(shapes(1)), where={"tag": "x"}) == {"c"}
    client.add([NewImage("c", shapes(1), {"tag": "y"})], wait=True)
    assert found(client, like(shapes(1)), where={"tag": "y"}) == {"a", "c"}


def test_score_equals_search_and_has_a_status_for_each_id(scenes):
    query = mirror(90, A) & ~B
    searched = scenes.search(query, 20)
    scored = scenes.score(query, ["unknown", *SCENES, "a"])
    assert scored.hits == {hit.image_id: hit for hit in searched.hits}
    assert all(scenes.score(query, [name]).hits[name] == scored.hits[name] for name in SCENES[:4])
    assert {name: type(error) for name, error in scored.failures.items()} == {"unknown": NotFoundError}
    assert (scored.complete, scored.generation, scored.model) == (True, searched.generation, searched.model)


def test_an_image_that_failed_is_neither_scored_nor_an_example(client):
    client.add({"broken": b"not a picture"}, wait=True)
    assert isinstance(client.score(A, ["broken"]).failures["broken"], PreconditionError)
    with pytest.raises(PreconditionError, match="could not be indexed"):
        client.search(like(stored("broken")))


def test_each_search_of_a_batch_has_its_own_result(scenes):
    first, refused, last = scenes.batch_search([A, like(stored("unknown")), Search(B, 1, where={"name": "c"})])
    assert first == scenes.search(A) and isinstance(refused, NotFoundError) and ids(last) == ["c"]


def test_a_batch_cannot_reach_into_another_collection(server, scenes, client):
    client.create_collection(client.collection)
    inner = calls.SearchRequest(collection=scenes.collection, query=query_to_wire(A))
    with grpc.insecure_channel(server) as channel, pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
        QueryServiceStub(channel).BatchSearch(calls.BatchSearchRequest(collection=client.collection, searches=[inner]))


def test_pages_neither_repeat_nor_skip_under_ties_and_writes(client):
    client.add({f"{n:02}": shapes(n % 2) for n in reversed(range(30))}, wait=True)
    query = like(shapes(0))
    page = client.search(query, 4)
    seen = ids(page)
    assert seen == ["00", "02", "04", "06"]
    late = next(f"{n:02}" for n in range(0, 30, 2) if f"{n:02}" not in seen)
    client.delete([seen[0], late])
    client.add({seen[1]: shapes(1), "0 new": shapes(0)}, wait=True)  # one sinks, and one sorts before the first page
    while page.next_page_token:
        page = client.search(query, 7, page_token=page.next_page_token)
        seen += ids(page)
    assert sorted(seen) == sorted({f"{n:02}" for n in range(30)} - {late} | {"0 new"})


def test_a_page_token_goes_with_its_query(scenes):
    token = scenes.search(A, 1).next_page_token
    for query, given in ((B, token), (A, token[:-4]), (A, "é"), (A, "!")):
        with pytest.raises(InvalidInputError, match="page token"):
            scenes.search(query, page_token=given)


@pytest.mark.parametrize(
    ("search", "error", "message"),
    [
        (Search(~A), InvalidInputError, "nothing but NOT"),
        (Search(~(A | B) & mirror(0, ~C)), InvalidInputError, "nothing but NOT"),
        (Search(A, min_score=math.nan), InvalidInputError, "min_score"),
        (Search(like(stored("a", box=(800, 0, 200, 200)))), InvalidInputError, "outside the 900x450"),
        (Search(A & like(file("b"), b"text")), InvalidInputError, "leaf 2: example 2: "),
        (Search(like(stored("unknown"))), NotFoundError, "'unknown'"),
        (Search(mirror(0, mirror(90, at_least(1, *[A] * 17)))), LimitExceededError, "leaves"),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(scenes, search, error, message):
    with pytest.raises(error, match=message):
        scenes.search(**vars(search))


@pytest.mark.parametrize(
    "fields",
    [
        {"query": {}},
        {"query": {"all_of": {}}},
        {"query": {"at_least": {"count": 2, "queries": [query_to_wire(A)]}}},
        {"query": {"mirror": {"angle": math.inf, "query": query_to_wire(A)}}},
        {"query": query_pb2.Query(like={"examples": [{"image_id": "a"}], "by": 7})},
        {"query": query_to_wire(A), "where": [{"key": "k"}]},
        {"query": query_to_wire(A), "where": [{"key": "k", "above": {"number": math.nan}}]},
    ],
)
def test_a_malformed_message_is_an_invalid_argument(server, scenes, fields):
    with grpc.insecure_channel(server) as channel, pytest.raises(grpc.RpcError) as refusal:
        QueryServiceStub(channel).Search(calls.SearchRequest(collection=scenes.collection, **fields))
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_searches_past_the_limit_are_shed():
    def take_turn(admission, deadline):
        with admission.turn(deadline):
            pass

    for admission, deadline in ((Admission(2, 1), NEVER), (Admission(1, 2), Deadline(0))):
        with admission.turn(deadline), ThreadPoolExecutor(1) as other, pytest.raises(ServerBusyError):
            other.submit(take_turn, admission, deadline).result()
        take_turn(admission, deadline)  # the refusal took no place


def test_a_burst_of_searches_is_answered_in_the_end(server, scenes):
    with Client(server, scenes.collection) as client, ThreadPoolExecutor(60) as threads:
        assert set(threads.map(lambda _: client.search(C, 1, only=["c"]).hits[0].image_id, range(60))) == {"c"}
