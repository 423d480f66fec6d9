"""Query text over HTTP."""

from hypothesis import given, settings

from coloseek.query.phrasing import phrase
from coloseek.query.text import parse
from tests.client.test_wire_trees import QUERIES
from tests.web.face import encoded


@settings(derandomize=True, deadline=None, max_examples=200)
@given(QUERIES)
def test_any_query_is_read_back_from_its_text(query):
    assert parse(phrase(query, bytes.hex), bytes.fromhex) == query


def test_files_come_with_the_text(face):
    files, text = {'a "b".jpg': encoded(b"picture")}, 'like("a ""b"".jpg", box=(1, 2, 30, 40.5))'
    parsed = face.post("text/parse", {"query": text, "where": "year > 2020", "files": files}).json
    assert parsed["query"]["like"]["examples"][0]["data"] == encoded(b"picture")
    assert parsed["where"] == [{"key": "year", "above": {"integer": "2020"}}]
    assert face.post("text/format", {"query": parsed["query"], "files": files}).json == {"query": text}
    assert "files" in face.post("text/format", {"query": parsed["query"]}).error["message"]


def test_no_path_is_opened(face):
    for text in f'like("{__file__}")', f'sketch("{__file__}")', f'similar(stored("a"), unlike="{__file__}")':
        assert "no file" in face.post("text/parse", {"query": text}).error["message"]
