import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from coloseek_services.cli.commands import search
from tests.imaging.formats import save
from tests.imaging.gallery import PART, photo

SHELF = save(np.hstack([photo(1), photo(2), photo(1)]), "PNG")


def table(outcome):
    assert outcome.status == 0, outcome.err
    return list(csv.DictReader(io.StringIO(outcome.out, newline="")))


@pytest.fixture
def shop(cli, make_folder, tmp_path):
    folder = make_folder({"a.jpg": 1, "b.jpg": 1, "c.jpg": 0, "shelf.png": SHELF})
    lines = [
        {"id": "=1+1", "file": "photos/a.jpg", "metadata": {"name": ' @SUM(A1), "é"\nmore', "price": -4.5}},
        {"id": "b", "file": "photos/../photos/b.jpg", "metadata": {"tags": ["x", "y"]}},
        {"id": "c", "file": "photos/c.jpg"},
        {"id": "shelf", "file": "photos/shelf.png"},
    ]
    (tmp_path / "list").write_text("\n".join(map(json.dumps, lines)))
    cli.index("list")
    return folder


def test_all_hits_come_with_their_files_and_metadata_in_a_safe_table(cli, shop, monkeypatch):
    monkeypatch.setattr(search, "MAX_TOP", 2)  # so that it takes pages
    wanted = "search", shop / "a.jpg", "--box", PART, "--all", "--occurrences"
    outcome = cli(*wanted, "--csv")
    rows = sorted(table(outcome), key=lambda row: (row["image_id"], row["occurrence"]))
    assert [(it["image_id"], it["occurrence"], it["location"]) for it in rows] == [
        ("'=1+1", "1", str(shop / "a.jpg")),
        ("b", "1", str(shop / "b.jpg")),
        ("shelf", "1", str(shop / "shelf.png")),
        ("shelf", "2", str(shop / "shelf.png")),
    ]
    assert (rows[0]["metadata.name"], rows[0]["metadata.price"]) == ('\' @SUM(A1), "é"\nmore', "-4.5")
    assert [it["metadata.tags"] for it in rows] == ["", '["x", "y"]', "", ""]
    assert "Total: 3 images, 4 occurrences." in outcome.err
    [answer] = cli.json(*wanted, "--metadata")
    assert answer["totals"] == {"images": 3, "occurrences": 4}
    assert {hit["image_id"]: hit["metadata"] for hit in answer["hits"]}["b"] == {"tags": ["x", "y"]}
    assert "only ranks" in cli.refusal("search", "--id", "b", "--similar", "--all")
    assert "not both" in cli.refusal("list", "--csv", "--json")

    cli.json("labels", "add", "cup", "=1+1")
    for command, column in (("list",), "id"), (("get", "=1+1"), "id"), (("overview", "--groups", 9), "image_id"):
        assert not any(row[column].startswith("=") for row in table(cli(*command, "--csv")))
    assert table(cli("list", "--csv"))[0]["labels"] == "cup, 1.00"
    assert table(cli("labels", "list", "--csv")) == [{"name": "cup", "images": "1", "spread": "0"}]
    assert table(cli("labels", "dictionary", "--csv"))[0]["typical_ids"] == '["=1+1"]'
    assert table(cli("failed", "--csv")) == []


def test_the_location_follows_the_file(cli, make_folder):
    folder = make_folder({"a.jpg": 0, "b.jpg": 1})
    cli.index(folder, "--prefix", "mine")
    cli.json("metadata", "mine/a.jpg", "key=value")
    (folder / "b.jpg").rename(folder / "c.jpg")
    moved = folder.rename(folder.with_name("moved"))
    cli.index(moved, "--prefix", "mine", "--moved-from", folder)
    rows = table(cli("search", "--id", "mine/a.jpg", "--similar", "--csv"))
    assert [row["location"] for row in rows] == [str(moved / "a.jpg"), str(moved / "c.jpg")]


def test_a_sheet_draws_the_polygon_and_calls_no_ranked_hit_sure(cli, shop):
    cli("search", shop / "a.jpg", "--similar", "--polygon", "60,40 210,40 60,160", "--sheet", "hits.png")
    sheet = np.asarray(Image.open("hits.png"))
    assert not (sheet == (0x4A, 0xDE, 0x80)).all(axis=2).any()
    _, columns = np.nonzero((sheet[:290] == (0x38, 0xBD, 0xF8)).all(axis=2))
    assert np.ptp(columns) == pytest.approx(150 * 280 / 300, abs=6)
