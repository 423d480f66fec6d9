"""The commands for colors, features, labels, feedback and aliases."""

import json
import os

import numpy as np
import pytest
from PIL import Image

from tests.queries.landscapes import BLUE, GREEN, LANDSCAPES, RED, YELLOW, drawing, halves, landscape

NAMES = {f"{name.replace(', ', '-')}.jpg": name for name in LANDSCAPES}


@pytest.fixture
def folder(cli, make_folder):
    made = make_folder({file: landscape(name) for file, name in NAMES.items()})
    assert cli.index(made, "--shards", 2) == {"added": len(NAMES)}
    return made


def ids(cli, *arguments):
    [answer] = cli.json("search", *arguments)
    return [hit["image_id"] for hit in answer["hits"]]


def has_color(path, color):
    return (np.abs(np.array(Image.open(path), int) - color).max(axis=2) < 12).sum() > 500


def test_searching_by_color_and_explaining_it(cli, folder, tmp_path):
    (tmp_path / "drawn.png").write_bytes(drawing(GREEN, BLUE))
    query = 'sketch("drawn.png") AND NOT similar(stored("dusk.jpg"), unlike="photos/meadow.jpg")'
    assert ids(cli, "--query", query, "--top", 1, "--sheet", "hits.png") == ["upturned.jpg"]
    assert ids(cli, folder / "desert.jpg", "--similar", "--top", 1, "--allow-partial") == ["desert.jpg"]
    assert cli("search", "--query", 'mostly("orange")', "--min-score", 0.5, "--sheet", "hits.png").status == 0
    assert "No image has the metadata key 'yaer'" in cli("search", "--id", "dusk.jpg", "--where", "yaer > 1").err

    [listed] = cli.json("palette", "--id", "meadow-spot.jpg", "--colors", 3, "--sheet", "palette.png")
    assert [color["name"] for color in listed["colors"]] == ["green", "blue", "red"]
    assert has_color("palette.png", RED)
    [explained] = cli.json("explain", folder / "meadow-spot.jpg", "--query", 'some("red")')
    assert explained["shares"] == {"0": pytest.approx(0.037, abs=0.003)} and has_color("explain.png", RED)

    judged = cli("search", "--judge", "dusk.jpg=2", "--judge", "desert.jpg=-2", "--exclude", "dusk.jpg", "--top", 1)
    assert "dusk-left.jpg" in judged.out and "1 relevant" in judged.err
    [whole], [part] = cli.json("overview", "--groups", 3), cli.json("overview", "--groups", 3, "--zoom", 1)
    assert (whole["images"], part["images"]) == (len(NAMES), whole["groups"][0]["size"])


def test_a_feature_is_added_used_and_removed(cli, folder):
    search = "search", "--query", 'similar(stored("desert.jpg"), feature="luv/moments/euclidean")'
    assert "luv/moments" in cli.refusal(*search)
    assert cli.json("features", "add", "Luv / Moments / Euclidean") == [{"added": "luv/moments/euclidean"}]
    assert ids(cli, *search[1:])[:2] == ["desert.jpg", "desert-right.jpg"]
    [features] = cli.json("features", "list")
    assert features["stored"][-1] == {"name": "luv/moments/euclidean", "ready": True, "added": True}
    [advice] = cli.json("advise", "--goal", "object", "--invariant-to", "light-color")
    assert advice["reasons"] and advice["feature"] in [feature["name"] for feature in features["stored"]]
    assert "only added features" in cli.refusal("features", "remove", "color")
    cli.json("features", "remove", "luv/moments/euclidean")
    assert "luv/moments" in cli.refusal(*search)


def test_labels_are_given_imported_spread_and_removed(cli, folder, tmp_path):
    assert cli("labels", "add", "Place/Meadow", "meadow.jpg", "nowhere.jpg").status == 1
    lines = [
        {"id": "dusk.jpg", "labels": ["time/dusk"]},
        {"id": "desert.jpg", "labels": [{"name": "place/desert", "probability": 0.8, "box": [0, 225, 600, 225]}]},
    ]
    (tmp_path / "labels.jsonl").write_text("\r\n".join(map(json.dumps, lines)), "utf-16")
    cli.json("labels", "import", "labels.jsonl")
    assert ids(cli, "--query", 'has_label("place")', "--min-score", 0.5) == ["meadow.jpg", "desert.jpg"]
    assert "place/desert, 0.80, at 0,225,600,225" in cli("get", "desert.jpg").out

    spread = cli.json("labels", "spread", "time/dusk", "--store", "--top", 1, "--min-probability", 0.01)
    assert [it["image_id"] for it in spread] == ["dusk-left.jpg"]
    assert ", spread" in cli("get", "dusk-left.jpg").out
    assert {"label": "time/dusk", "images": 1, "typical_ids": ["dusk.jpg"]} in cli.json("labels", "dictionary")
    cli.json("labels", "remove", "place", "desert.jpg")
    counts = {it["name"]: it["images"] - it["spread"] for it in cli.json("labels", "list")}
    assert counts == {"place": 1, "place/meadow": 1, "time": 1, "time/dusk": 1}


def test_given_labels_outlive_a_change_of_the_file(cli, make_folder):
    def write(color):
        first, second = (Image.fromarray(halves(color, lower, (80, 60))) for lower in (GREEN, YELLOW))
        first.save(folder / "scan.tif", save_all=True, append_images=[second])
        first.save(folder / "one.png")
        for file in folder.iterdir():
            os.utime(file, (color[0], color[0]))

    folder = make_folder({})
    write(BLUE)
    cli.index(folder)
    for image_id, name in ("one.png", "a"), ("scan.tif", "b"), ("scan.tif#2", "c"):
        cli.json("labels", "add", name, image_id)
    write(RED)
    assert cli.index(folder) == {"changed": 2}
    labels = {image["id"]: [label["name"] for label in image["labels"]] for image in cli.json("list")}
    assert labels == {"one.png": ["a"], "scan.tif": ["b"], "scan.tif#2": ["c"]}


def test_an_alias_reaches_its_collection_and_cannot_drop_it(cli):
    name = os.environ["COLOSEEK_COLLECTION"]
    alias = f"{name}-live"
    cli.json("collection", "create", name, "--shards", 3, "--feature", "hsv/moments/cosine")
    cli.json("collection", "alias", alias, name)
    [described] = cli.json("collection", "describe", alias)
    assert (described["name"], described["shards"], described["aliases"]) == (name, 3, [alias])
    assert "is an alias" in cli.refusal("collection", "drop", alias, "--yes")
    cli.json("collection", "unalias", alias)
    assert "no collection" in cli.refusal("collection", "describe", alias)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "--judge", "a.jpg=3"], "from -2 to 2"),
        (["search", "--similar", "--query", 'some("red")'], "--similar go with an IMAGE"),
        (["palette"], "either an IMAGE or --id"),
        (["advise", "--invariant-to", "weather"], "an invariance is one of"),
        (["labels", "add", "cat", "a.jpg", "--probability", "nan"], "probability"),
        (["collection", "create", "many", "--shards", "0"], "shards"),
    ],
)
def test_a_wrong_argument_gets_one_line(cli, arguments, cause):
    assert cause in cli.refusal(*arguments)
