"""The HTTP/JSON face gives what gRPC gives, and refuses clearly."""

import io
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from coloseek import like
from coloseek.v1 import query_service_pb2
from coloseek_services.web.bodies import MAX_BODY_BYTES
from tests.web.album import cut
from tests.web.face import encoded

METHODS = query_service_pb2.DESCRIPTOR.services_by_name["QueryService"].methods


def test_a_search_gives_the_hits_of_grpc(face, shown):
    query = {"like": {"examples": [{"data": encoded(cut("cup", 0))}]}}
    hits = face.post("Search", {"collection": "album", "query": query, "top": 5}).json["hits"]
    expected = shown.search(like(cut("cup", 0)), top=5).hits
    assert [(it["imageId"], it["score"], it["box"]["x"]) for it in hits] == [
        (it.image_id, it.score, it.box.x) for it in expected
    ]


def test_identifying_gives_the_hits_of_grpc(face, shown):
    hits = face.post("Identify", {"collection": "album", "photo": {"data": encoded(cut("cup", 0))}}).json["hits"]
    expected = [(it.image_id, it.score) for it in shown.identify(cut("cup", 0))]
    assert [(it["imageId"], it["score"]) for it in hits] == expected != []


@pytest.mark.parametrize("method", list(METHODS), ids=lambda method: method.name)
def test_every_method_is_reached_and_reads_its_own_message(face, method):
    reply = face.post(method.name, {"nonsense": 1})
    assert reply.status == 400
    assert method.input_type.full_name in reply.error["message"]


@pytest.mark.parametrize(
    ("name", "body", "status", "reason", "words"),
    [
        ("GetCollection", {"collection": "nowhere"}, 404, "NOT_FOUND", "nowhere"),
        ("CreateCollection", {"collection": "album"}, 409, "ALREADY_EXISTS", "album"),
        ("Search", {"collection": "album", "query": {"hasColor": {"name": "rde"}}}, 400, "INVALID_INPUT", "rde"),
        ("Search", {"top": "many"}, 400, "INVALID_INPUT", "top"),
        ("Search", b"{", 400, "INVALID_INPUT", "not JSON"),
        ("Search", b"[" * 100_000, 400, "INVALID_INPUT", "not JSON"),
        ("Search", b"\xff\xff", 400, "INVALID_INPUT", "not JSON"),
        ("Search", b"[]", 400, "INVALID_INPUT", "object"),
        ("Search?timeout=nan", {}, 400, "INVALID_INPUT", "timeout"),
        ("Serch", {}, 404, "NOT_FOUND", "docs/http.md"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_failures_have_a_status_a_reason_and_a_cause(face, name, body, status, reason, words):
    reply = face.post(name, body)
    assert (reply.status, reply.error["code"], reply.error["reason"]) == (status, status, reason)
    assert words in reply.error["message"]


def test_only_json_is_posted(face):
    assert face.post("ListCollections", {}, Content_Type="text/plain").status == 415
    refusal = face.get("/v1/ListCollections")
    assert (refusal.status, refusal.headers["Allow"]) == (405, "POST")


def test_a_body_past_the_limit_is_refused_unread(face):
    reply = face.post("AddImages", b"", Content_Length=str(MAX_BODY_BYTES + 1))
    assert (reply.status, reply.error["reason"]) == (413, "LIMIT_EXCEEDED")


_FIELDS = (
    "query where files like examples data imageId box x hasColor name range hue negated allOf queries sketch "
    "similar needs goal arranged relation within part palette swatches share mirror top by"
)
_KEYS = st.sampled_from(_FIELDS.split())
_LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "red", "\ud800", "NaN", "AA=="])
)
_JSON = st.recursive(_LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2))


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(["Search", "text/parse", "text/format"]), st.sampled_from(["query", "where", "files"]), _JSON)
def test_no_json_is_an_internal_error(face, name, key, value):
    assert face.post(name, {key: value}).status < 500


def test_pictures_are_files_that_can_be_cached(face, scratch):
    image_id = "../a b/ü?#%.jpg"
    scratch.add({image_id: cut("cat", 0)}, wait=True)
    path = "/v1/picture?" + urlencode({"collection": scratch.collection, "id": image_id})
    whole, small = face.get(path), face.get(path + "&size=60&v=1")
    assert [Image.open(io.BytesIO(it.body)).size for it in (whole, small)] == [(240, 160), (60, 40)]
    assert "no-cache" in whole.headers["Cache-Control"] and "private, max-age" in small.headers["Cache-Control"]
    assert face.get(path, If_None_Match=whole.headers["ETag"]).status == 304
    scratch.add({image_id: cut("cup", 0)}, wait=True)
    assert face.get(path, If_None_Match=whole.headers["ETag"]).status == 200
    assert [face.get(path + ending).status for ending in ("x", "%FF%ED%A0%80", "&size=0")] == [404, 404, 400]
