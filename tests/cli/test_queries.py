import json

import pytest
from PIL import Image

from tests.queries.scenes import file, place, scene

QUERY = 'mirror(90, like("a.png")) and not like("b.png")'


@pytest.fixture
def indexed(cli, make_folder, tmp_path):
    cli.index(make_folder({f"{n}-{name}.jpg": scene(name) for n, name in enumerate(["A", "ab", "b", "aaa"])}))
    for letter in "ab":
        (tmp_path / f"{letter}.png").write_bytes(file(letter))
    return cli


def ids(answer):
    return {hit["image_id"] for hit in answer["hits"]}


def test_query_text_and_the_options_of_a_search(indexed, tmp_path):
    [answer] = indexed.json("search", "--query", QUERY, "--min-score", 0.5, "--occurrences", "--sheet", "hits.png")
    places = {hit["image_id"]: (hit["mirrored"], len(hit["leaves"][0]["occurrences"])) for hit in answer["hits"]}
    assert places == {"0-A.jpg": (True, 1), "3-aaa.jpg": (False, 3)}
    assert Image.open(tmp_path / "hits.png").width > 1000
    assert "0-A.jpg  (mirrored)" in indexed("search", "--query", QUERY).out
    assert "column 1" in indexed.refusal("search", "--query", 'like("missing.png")')

    by_id = "search", "--id", "2-b.jpg", "--box", place(0), "--top", 2
    [first] = indexed.json(*by_id, "--sheet", "hits.png")
    [second] = indexed.json(*by_id, "--page-token", first["next_page_token"])
    assert (ids(first), ids(second)) == ({"1-ab.jpg", "2-b.jpg"}, {"0-A.jpg", "3-aaa.jpg"})
    assert ids(*indexed.json(*by_id, "--only", "0-A.jpg")) == {"0-A.jpg"}
    assert ids(*indexed.json(*by_id, "--where", "year > 2020")) == set()


def test_a_batch_names_files_beside_itself_and_survives_a_bad_line(indexed, tmp_path, monkeypatch):
    lines = [
        {"id": 1, "query": QUERY, "exclude": ["0-A.jpg"]},
        {"id": 2, "examples": [{"image_id": "unknown"}]},
        {"id": 3, "examples": [{"image_id": "1-ab.jpg", "box": [330, 100, 240, 240]}], "only": ["2-b.jpg"]},
    ]
    (tmp_path / "batch.jsonl").write_text("\n".join(map(json.dumps, lines)))
    monkeypatch.chdir(tmp_path / "photos")
    outcome = indexed("search", "--batch", "../batch.jsonl", "--min-score", 0.5, "--json")
    assert [ids(json.loads(line)) for line in outcome.out.splitlines()] == [{"3-aaa.jpg"}, set(), {"2-b.jpg"}]
    assert outcome.status == 1 and "line 2" in outcome.err
