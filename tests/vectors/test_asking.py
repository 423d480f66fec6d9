"""Giving vectors and asking by them, through the client and the command line."""

import json
import os
import uuid

import numpy as np
import pytest

from benchmarks.endurance.pictures import shapes
from coloseek import Client, ImageUpdate, Judgement, NewImage, VectorSpace, has_label, like, nearest, parse, stored
from coloseek.errors import AlreadyExistsError, InvalidInputError, NotFoundError
from coloseek.query.phrasing import phrase
from tests.cli import conftest as commands

plain_cli, cli = commands.plain_cli, commands.cli
# An id names its picture, and the angle of its vector.
ANGLES = {"a0": 0, "b20": 20, "a40": 40, "b60": 60, "a100": 100, "b180": 180, "a": None, "b": None}
PICTURES = {"a": shapes(1), "b": shapes(2)}
EAST = nearest("clip", [3, 0])


def at(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def ids(result):
    return [hit.image_id for hit in result.hits]


@pytest.fixture(scope="module")
def client(server):
    with Client(server, uuid.uuid4().hex) as connected:
        connected.create_collection(connected.collection, shards=2, vectors=[VectorSpace("clip", 2)])
        images = [
            NewImage(
                key,
                PICTURES[key[0]],
                {"picture": key[0]},
                labels=key[0],
                vectors={} if it is None else {"clip": at(it)},
            )
            for key, it in ANGLES.items()
        ]
        assert not connected.add(images, wait=True).failures
        yield connected


def test_only_images_with_the_vector_are_hits_and_scoring_agrees(client):
    hits = client.search(EAST, 20).hits
    expected = {key: (1 + at(it)[0]) / 2 for key, it in ANGLES.items() if it is not None}
    assert [it.image_id for it in hits] == list(expected)
    assert [it.score for it in hits] == pytest.approx(list(expected.values()))
    scored = client.score(EAST, ANGLES).hits
    assert [scored[key] for key in expected] == hits and scored["a"].score == 0
    assert client.describe().vectors[0].images == 6


def test_it_is_a_leaf_like_any_other(client):
    first = client.search(EAST, 4)
    rest = client.search(EAST, 4, page_token=first.next_page_token)
    assert (ids(rest), rest.next_page_token) == (["a100", "b180"], "")
    assert ids(client.search(EAST, where={"picture": "b"}, exclude=["b20"])) == ["b60", "b180"]
    assert ids(client.search(EAST & has_label("a"), 3)) == ["a0", "a40", "a100"]
    assert "a" in ids(client.search(EAST | has_label("a")))
    assert ids(client.search(has_label("a") & ~EAST, 2)) == ["a", "a100"]
    assert ids(client.search('nearest("clip", stored("b180"))', 2)) == ["b180", "a100"]
    both = client.search(nearest("clip", at(170)) & like(PICTURES["a"]), 20)
    assert ids(both)[:2] == ["a100", "a40"] and not {"a", "b"} & set(ids(both))


def test_feedback_steers_the_vector(client):
    judged = [Judgement("a100", 2), Judgement("b180", -2)]
    before, after = (ids(client.search(EAST, 20, judgements=it)) for it in ([], judged))
    assert [it for it in before if it[0] == "a"] == ["a0", "a40", "a100"]
    assert [it for it in after if it[0] == "a"] == ["a100", "a40", "a0"]


def test_a_change_is_searchable_on_return_and_reads_back_exactly(client):
    client.declare_vector("other", 3, "euclidean")
    client.declare_vector("other", 3, "euclidean")
    with pytest.raises(AlreadyExistsError, match="'other' is declared with 3 numbers"):
        client.declare_vector("other", 4)
    query, odd = nearest("other", [1, 2, 3]), np.float32([[0.1, -3e38, 1e-44]])
    assert ids(client.search(query)) == []
    client.set_vectors("other", {"a": odd, "b": [1, 2, 4], "a0": (1, 2, 3)})
    assert ids(client.search(query)) == ["a0", "b", "a"]
    client.set_vectors("other", {"a0": None, "b20": [1, 2, 3]})
    assert ids(client.search(query)) == ["b20", "b", "a"]
    found = client.get(["a", "a0"], vectors=True)
    assert (found["a"].vectors, found["a0"].vectors) == ({"other": odd[0].tolist()}, {"clip": [1, 0]})
    client.drop_vector("other")
    client.declare_vector("other", 1)
    assert ids(client.search(nearest("other", [1]))) == []
    client.drop_vector("other")


@pytest.mark.parametrize(
    ("name", "vector", "cause"),
    [
        ("clip", [1, 2, 3], "'clip' must have 2 numbers, not 3"),
        ("clip", [1, np.nan], "number 2 of the vector 'clip' is NaN"),
        ("clip", [-np.inf, np.inf], "number 1 of the vector 'clip' is infinite"),
        ("clip", [1e39, 1], "too large for 32 bits"),
        ("clip", [0, 1e-60], "'clip' is all zeros"),
        ("clop", [1, 2], "no vector named 'clop'; it has clip"),
    ],
)
def test_a_bad_vector_is_refused_by_name_and_changes_nothing(client, name, vector, cause):
    before = client.get(["a0"], vectors=True)
    added = client.add([NewImage("a0", shapes(3), vectors={name: vector})])
    updated = client.update([ImageUpdate("a0", {"key": 1}, vectors={name: vector})])
    assert cause in str(added.failures["a0"]) and cause in str(updated.failures["a0"])
    assert client.get(["a0"], vectors=True) == before
    with pytest.raises(InvalidInputError, match=cause):
        client.search(nearest(name, vector))


def test_other_mistakes(client):
    with pytest.raises(NotFoundError, match="'a' has a vector 'clip'"):
        client.search(nearest("clip", stored("a")))
    for wrong in (np.ones((2, 2)), ["1", "2"], 3, None):
        with pytest.raises(InvalidInputError, match="one row of numbers"):
            nearest("clip", wrong)
    with pytest.raises(InvalidInputError, match="files cannot be named"):
        parse('nearest("clip", "query.npy")', files=None)


def test_the_longest_vector_fits_in_text():
    query = nearest("clip", np.random.default_rng(0).normal(size=4_096) / 64)
    assert parse(phrase(query, str)) == query


def test_the_command_line_imports_exports_and_follows_a_list(cli, tmp_path):
    def index(**vectors):
        lines = ({"id": key, "file": f"{key}.jpg", "vectors": {"clip": it}} for key, it in vectors.items())
        (tmp_path / "list.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return cli("index", "list.jsonl")

    def exported():
        return {it["id"]: it["vector"] for it in cli.json("vectors", "export", "clip")}

    for name, data in PICTURES.items():
        (tmp_path / f"{name}.jpg").write_bytes(data)
    assert "no vector named 'clip'" in index(a=[1, 0]).err
    cli("collection", "create", os.environ["COLOSEEK_COLLECTION"])
    cli("vectors", "declare", "clip", 2)
    assert "the line of b: the vector 'clip' must have 2 numbers" in index(a=[1, 0], b=[1]).err
    assert "2 added" in index(a=[1, 0], b=[0.1, 1]).out
    assert "1 changed, 0 removed, 1 skipped" in index(a=None, b=[0.1, 1]).out
    assert exported() == {"b": [0.1, 1]}
    np.savez("all.npz", ids=["a", "gone"], vectors=np.eye(2))
    assert "gone: there is no image" in cli.refusal("vectors", "import", "clip", "all.npz")
    np.save("query.npy", [0, 1])
    [answer] = cli.json("search", "--query", 'nearest("clip", "query.npy")')
    assert [it["image_id"] for it in answer["hits"]] == ["b", "a"]
    (tmp_path / "saved.jsonl").write_text(cli("vectors", "export", "clip").out)
    cli("vectors", "remove", "clip", "a", "b")
    assert exported() == {}
    cli("vectors", "import", "clip", "saved.jsonl")
    assert exported() == {"a": [1, 0], "b": [0.1, 1]}
    assert "add --yes to drop the vector clip of 2 images" in cli.refusal("vectors", "drop", "clip")
    cli("vectors", "drop", "clip", "--yes")
    assert cli.json("vectors", "list") == []
