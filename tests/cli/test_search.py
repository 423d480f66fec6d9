import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from coloseek_services.cli.inputs.batch import BatchLine
from coloseek_services.cli.inputs.jsonl import read_lines
from tests.imaging.gallery import PART


@pytest.fixture
def photos(cli, make_folder):
    folder = make_folder({f"{n}.jpg": n for n in range(4)})
    cli.index(folder)
    return folder


def test_the_table_sets_unsure_hits_apart_and_the_sheet_shows_the_box(cli, photos, tmp_path):
    [answer] = cli.json("search", photos / "1.jpg", "--box", PART)
    assert answer.keys() == {"id", "took_ms", "hits", "complete", "generation", "model", "next_page_token"}
    sure, _, unsure = cli("search", photos / "1.jpg", "--box", PART, "--sheet", "hits.png").out.partition("Less likely")
    assert "Found in 1 image" in sure
    for hit in answer["hits"]:
        assert hit["image_id"] in (sure if hit["image_id"] == "1.jpg" else unsure)

    rows, columns = np.nonzero((np.asarray(Image.open(tmp_path / "hits.png"))[:290] == (0x4A, 0xDE, 0x80)).all(axis=2))
    assert (np.ptp(columns), np.ptp(rows)) == pytest.approx((PART.width * 280 / 300, PART.height * 280 / 300), rel=0.15)
    assert cli("search", photos / "1.jpg", "--sheet", "hits.png").status == 0
    assert "not an earlier sheet" in cli.refusal("search", photos / "1.jpg", "--sheet", photos / "2.jpg")


def test_the_heading_claims_no_more_than_is_known(cli, photos):
    cli.json("labels", "add", "mine", "0.jpg", "1.jpg", "2.jpg")
    for arguments, heading in {
        ("--query", 'has_label("mine")', "--top", 2): "Found in at least 2 images",
        ("--query", 'has_label("mine")'): "Found in 3 images:",
        ("--id", "0.jpg", "--similar"): "4 images, the closest first",
    }.items():
        assert cli("search", *arguments).out.startswith(heading)


def test_a_batch_key_that_looks_like_an_option_is_refused(plain_cli, tmp_path):
    def write(line, example):
        (tmp_path / "batch").write_text(json.dumps({"id": 1, "examples": [{"file": "a.jpg"} | example]} | line))
        return tmp_path / "batch"

    for key in ("bbox", "box", "excludes", "Exclude", "exlude", "filter", "olny", "wehre", "min-score", "topK", "page"):
        assert f'line 1: "{key}"' in plain_cli.refusal("search", "--batch", write({key: 1}, {}))
    for key in ("bbox", "Box", "wieght", "pages", "where", "x"):
        assert f'examples: 0: "{key}"' in plain_cli.refusal("search", "--batch", write({}, {key: 1}))
    own = ("task", "relevant", "note", "title", "query_id", "width", "height", "source", "tags", "when", "user", "type")
    assert len(read_lines(write(dict.fromkeys(own, 1), dict.fromkeys(own, 1)), BatchLine)) == 1


def test_a_batch_saved_on_windows_reads_like_a_clean_one(cli, photos):
    queries = [
        {"id": "é", "task": "ignored", "examples": [{"file": "photos/0.jpg", "box": [60, 40, 150, 120]}]},
        {"id": 2, "examples": [{"file": "photos/1.jpg"}, {"file": "photos/2.jpg"}], "exclude": ["1.jpg"]},
    ]
    clean = "".join(json.dumps(query, ensure_ascii=False) + "\n" for query in queries)
    windows = "\r\n" + clean.replace("\n", "\r\n \r\n").replace("/", "\\\\")
    answers = []
    for content in (clean.encode(), windows.encode("utf-8-sig"), windows.encode("utf-16")):
        (photos.parent / "batch.jsonl").write_bytes(content)
        answers.append({line["id"]: line["hits"] for line in cli.json("search", "--batch", "batch.jsonl")})
    assert answers[0] == answers[1] == answers[2]
    assert {name: hits[0]["image_id"] for name, hits in answers[0].items()} == {"é": "0.jpg", 2: "2.jpg"}


def test_one_bad_query_does_not_stop_a_batch(cli, photos):
    lines = [{"id": name, "examples": [{"file": name}]} for name in ("missing.jpg", "0.jpg")]
    (photos / "batch.jsonl").write_text("\n".join(map(json.dumps, lines)))
    outcome = cli("search", "--batch", photos / "batch.jsonl", "--json")
    bad, good = map(json.loads, outcome.out.splitlines())
    assert (outcome.status, "missing.jpg" in bad["error"], good["hits"][0]["image_id"]) == (1, True, "0.jpg")


def test_every_mistake_gets_one_line(cli, photos):
    (photos / "text.jpg").write_text("hello")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{unused.getsockname()[1]}"
        for arguments, cause in {
            ("photos/0.jpg", "--box", "250,0,100,100"): "outside the 300x200 image",
            ("photos/0.jpg", "--box", "1,2,3"): "four numbers",
            ("photos/0.jpg", "--collection", "nowhere"): "nowhere",
            ("photos/0.jpg", "--server", down): f"cannot reach {down}",
            ("photos/0.jpg", "--server", down, "--data", "data"): "not both",
            ("photos/0.jpg", "--top", "0"): "--top",
            ("photos/0.jpg", "--colour"): "--colour",
            ("photos/text.jpg",): "text.jpg: ",
            ("nothing.jpg",): "No such file",
            ("--batch", "nothing.jsonl"): "No such file",
            ("--batch", os.devnull): "no queries",
            (): "IMAGE",
        }.items():
            assert cause in cli.refusal("search", *arguments)


def test_help_loads_no_heavy_library():
    code = "import sys, coloseek_services.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded
    assert not {"grpc", "numpy", "PIL", "cv2", "numba", "sqlalchemy"} & set(loaded)
