"""The query service as a host sees it, through gRPC alone."""

import io
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import count

import grpc
import numpy as np
import pytest
from grpc_status import rpc_status
from PIL import Image

from benchmarks.endurance.pictures import shapes, shapes_width
from coloseek import ImageUpdate, NewImage, errors, like, limits
from coloseek.types.images import Origin
from coloseek.v1 import image_pb2, query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.query_service_pb2_grpc import QueryServiceStub
from coloseek.wire.errors import error_from_status
from tests.imaging.formats import save
from tests.services.backends import new_database, new_prefix
from tests.services.processes import serving


@pytest.fixture(scope="module", params=["local", "remote"])
def server(request, server, tmp_path_factory):
    """Each test also runs against a server on PostgreSQL and a bucket."""
    if request.param == "local":
        yield server
        return
    with pytest.MonkeyPatch.context() as patch:
        catalog = new_database(request.getfixturevalue("postgres"))
        files = new_prefix(request.getfixturevalue("s3_server"), patch)
        with serving(tmp_path_factory.mktemp("remote"), catalog=catalog, files=files) as running:
            yield running.address


@pytest.fixture
def call(server, client):
    """Calls a method on the test's collection, without the checks that the client makes first."""
    with grpc.insecure_channel(server) as channel:

        def make_call(method, **fields):
            request = getattr(calls, f"{method}Request")(**{"collection": client.collection} | fields)
            try:
                return getattr(QueryServiceStub(channel), method)(request)
            except grpc.RpcError as failure:
                raise error_from_status(rpc_status.from_call(failure)) from None

        client.create_collection(client.collection)
        yield make_call


def query(**example):
    return query_pb2.Query(like=query_pb2.Like(examples=[query_pb2.Example(**{"data": shapes(1)} | example)]))


def first_hit(client, number):
    return client.search(like(shapes(number))).hits[0].image_id


def test_each_bad_item_is_refused_alone(call):
    def valued(**value):
        return {"metadata": {"key": image_pb2.Value(**value)}}

    faults = {
        "must not be empty": {"id": ""},
        "bytes in an id": {"id": "é" * limits.MAX_ID_BYTES},
        "NUL": {"id": "a\0b"},
        "file is empty": {"data": b""},
        "metadata keys": {"metadata": {str(n): {"flag": True} for n in range(limits.MAX_METADATA_KEYS + 1)}},
        "bytes of metadata": valued(text="x" * limits.MAX_METADATA_BYTES),
        "not finite": valued(number=math.nan),
        "is missing": valued(),
        "valid time": valued(time={"seconds": 2**60}),
        "bytes in a source": {"origin": {"source": "x" * (limits.MAX_SOURCE_BYTES + 1)}},
        "not an image": {"data": b"plain text"},
        "has no page": {"page": 2**32 - 1},
        "": {},
    }
    images = [{"id": f"id {cause}", "data": shapes(1)} | fields for cause, fields in faults.items()]
    reply = call("AddImages", images=images, wait=True)
    for cause, result in zip(faults, reply.results, strict=True):
        assert cause in result.failure.message and result.HasField("failure") == bool(cause)
    assert [hit.image_id for hit in call("Search", query=query(), min_generation=reply.generation).hits] == ["id "]


@pytest.mark.parametrize(
    ("method", "fields", "error", "cause"),
    [
        ("Search", {}, errors.InvalidInputError, "is empty"),
        ("Search", {"query": query(data=b"text")}, errors.UnreadableImageError, "not an image"),
        ("Search", {"query": query(weight=-1)}, errors.InvalidInputError, "weights"),
        ("Search", {"query": query(weight=math.nan)}, errors.InvalidInputError, "weights"),
        ("Search", {"query": query(weight=0)}, errors.InvalidInputError, "weights"),
        ("Search", {"query": query(box={"x": 900, "width": 9, "height": 9})}, errors.InvalidInputError, "box"),
        ("Search", {"query": query(box={"width": math.nan, "height": 9})}, errors.InvalidInputError, "box"),
        ("Search", {"query": query(box={})}, errors.InvalidInputError, "box"),
        ("Search", {"query": query(), "top": limits.MAX_TOP + 1}, errors.LimitExceededError, "hits"),
        ("Search", {"query": query(), "min_generation": 9}, errors.PreconditionError, "generation"),
        ("Search", {"query": query(), "collection": "absent"}, errors.NotFoundError, "absent"),
        ("AddImages", {"collection": "absent"}, errors.NotFoundError, "absent"),
        ("DeleteImages", {"ids": ["a"] * (limits.MAX_BATCH_ITEMS + 1)}, errors.LimitExceededError, "items"),
        ("CreateCollection", {}, errors.AlreadyExistsError, "already"),
        ("CreateCollection", {"collection": "../up"}, errors.InvalidInputError, "letters"),
        ("CreateCollection", {"collection": "fine", "detail": 5}, errors.InvalidInputError, "detail"),
        ("DropCollection", {"collection": ""}, errors.InvalidInputError, "name the collection"),
        ("Wait", {"version": 2**40}, errors.InvalidInputError, "no write"),
    ],
)
def test_a_bad_request_gets_its_code_and_cause(call, method, fields, error, cause):
    with pytest.raises(error, match=cause):
        call(method, **fields)


def test_an_empty_collection_answers(call):
    assert call("AddImages").results == []
    call("Rebuild")
    assert (call("Search", query=query()).hits, call("Wait", settled=True).done) == ([], True)


def test_a_failed_replacement_keeps_the_old_image_even_before_it_is_indexed(client):
    taken = datetime(2020, 2, 29, tzinfo=UTC)
    client.add([NewImage("a", shapes(1), {"taken": taken}), NewImage("a", shapes(2)[:400], {"other": 1})], wait=True)
    image = client.get(["a"])["a"]
    assert (image.state, image.searchable, image.width) == ("failed", True, shapes_width(1))
    assert (image.metadata, first_hit(client, 1)) == ({"taken": taken}, "a")
    assert (client.retry(), client.wait().failed) == (1, 1)
    status = client.wait(version=client.add({"a": shapes(3)}).items[0].version)
    assert (status.images, status.failed, client.get(["a"])["a"].width) == (1, 0, shapes_width(3))


def test_an_id_of_another_source_is_replaced_only_on_request(client):
    def add(source, **options):
        return client.add([NewImage("IMG_0001.jpg", shapes(1), origin=Origin(source))], **options).failures

    assert not add("/one") and not add("/one")
    assert "came from /one" in str(add("/two")["IMG_0001.jpg"])
    assert not add("/two", replace_other_sources=True)
    client.update([ImageUpdate("IMG_0001.jpg", origin=Origin("/three"))])
    assert not add("/three")


def test_a_request_id_cannot_be_used_for_something_else(call):
    call("DeleteImages", ids=["a"], request_id="once")
    with pytest.raises(errors.InvalidInputError, match="different request"):
        call("DeleteImages", ids=["b"], request_id="once")


def test_pages_neither_repeat_nor_skip_under_writes(call, client):
    ids = sorted(["'; DROP TABLE images; --", "100%", "A", "a", "a/b", "é", "猫", "\x1b[31m"])
    client.add(dict.fromkeys(ids, b"no image"))
    seen, token = [], ""
    while not seen or token:
        page = call("ListImages", page_size=3, page_token=token)
        seen, token = seen + [image.id for image in page.images], page.next_page_token
        client.delete(seen[-1:])
    assert seen == ids


def test_a_dropped_collections_name_starts_afresh(client):
    client.add({"old": shapes(1)}, wait=True)
    assert first_hit(client, 1) == "old"
    client.add({f"pending-{number}": shapes(number) for number in range(20)})
    client.drop_collection(client.collection)
    client.add({"new": shapes(2)}, wait=True)
    assert [hit.image_id for hit in client.search(like(shapes(1))).hits] in ([], ["new"])
    assert [image.id for image in client.list_images()] == ["new"]


def test_excluded_ids_make_room_for_others(client):
    client.add(dict.fromkeys("abc", shapes(1)), wait=True)
    assert [hit.image_id for hit in client.search(like(shapes(1)), 1, exclude=["a", "b", "unknown"]).hits] == ["c"]


def test_detail_sets_the_size_of_the_working_copy(client):
    client.create_collection(client.collection, detail=2)
    client.add({"a": save(np.array(Image.open(io.BytesIO(shapes(1))).resize((2000, 1000))), "PNG")}, wait=True)
    assert Image.open(io.BytesIO(client.get(["a"], working_copy=True)["a"].working_copy)).size == (1280, 640)


def test_a_model_is_swapped_under_reads_and_writes(client):
    client.add({str(number): shapes(number) for number in range(30)})
    before, stop, answers = client.wait(settled=True), threading.Event(), []

    def keep_busy():
        for number in count(30):
            client.add({"latest": shapes(number)}, wait=True)
            answers.append((first_hit(client, number), first_hit(client, number % 30)) == ("latest", str(number % 30)))
            if stop.is_set():
                return

    with ThreadPoolExecutor() as pool:
        busy = pool.submit(keep_busy)
        try:
            client.rebuild()
            after = client.wait(settled=True)
        finally:
            stop.set()
        busy.result()
    assert after.model > before.model and all(answers) and client.describe().status.images == 31
