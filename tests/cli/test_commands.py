import io
import os
import re
from pathlib import Path

from PIL import Image

from tests.imaging.gallery import jpeg


def test_collections_are_created_described_and_dropped(cli, make_folder):
    name = os.environ["COLOSEEK_COLLECTION"]
    cli.json("collection", "create", name, "--detail", 2)
    assert name in cli.refusal("collection", "create", name)
    folder = make_folder({"a.jpg": 0})
    assert "auto or from 1 to 4" in cli.refusal("index", folder, "--detail", 5)
    cli.index(folder)
    [status] = cli.json("collection", "describe", name)
    assert [status[key] for key in ("detail", "images", "pending", "failed")] == [2, 1, 0, 0]
    assert status["index_bytes"] > 0
    assert name in cli("collection", "list").out
    assert "--yes" in cli.refusal("collection", "drop", name)
    cli.json("collection", "drop", name, "--yes")
    assert name in cli.refusal("status")


def test_metadata_types_are_never_guessed(cli, make_folder):
    cli.index(make_folder({"a.jpg": 0}))
    [image] = cli.json("metadata", "a.jpg", "code=007", "zip=123", "n:=123", 'tags:=["a=b"]', "--remove", "folder")
    assert image["metadata"] == {"code": "007", "zip": "123", "n": 123, "tags": ["a=b"]}
    assert "300x200" in cli("get", "a.jpg").out
    assert "'n'" in cli.refusal("metadata", "a.jpg", "n:=007")
    assert "b.jpg" in cli.refusal("metadata", "b.jpg", "n=1")


def test_a_deleted_image_is_not_found_and_an_unknown_id_is_named(cli, make_folder):
    folder = make_folder({"a.jpg": 0, "copy.jpg": 0})
    cli.index(folder)
    assert cli.refusal("delete", "a.jpg", "typo.jpg") == "error: no such image: typo.jpg"
    assert cli.found(folder / "a.jpg").keys() == {"copy.jpg"}


def test_verify_and_rebuild(cli, make_folder):
    folder = make_folder({"a.jpg": 0, "b.jpg": 1})
    cli.index(folder)
    [before], [checked], [after] = cli.json("status"), cli.json("verify"), cli.json("rebuild")
    assert checked["files"] > 0 and not checked["damage"]
    assert after["model"] != before["model"]
    assert cli.found(folder / "b.jpg").keys() == {"b.jpg"}


def test_a_data_folder_inside_the_photos_is_passed_over_and_its_damage_is_found(plain_cli, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(0))
    assert plain_cli.index(".") == {"added": 1}
    assert plain_cli.index(".") == {"skipped": 1}
    for file in (tmp_path / "coloseek-data" / "files").rglob("*"):
        if file.is_file():
            file.write_bytes(file.read_bytes()[::-1])
    outcome = plain_cli("verify")
    assert outcome.status == 1
    assert "a.jpg" in outcome.out


def test_the_demo_finds_the_tank_in_the_second_camera(plain_cli, tmp_path):
    outcome = plain_cli("demo")
    assert "motorcycle_right.png" in outcome.out.partition("Less likely")[0]
    assert "demo/hits.png" in outcome.err
    assert (tmp_path / "demo/hits.png").is_file()


def test_the_version_is_the_changelogs_newest(plain_cli):
    newest = re.search(r"^## (\d\S+)", (Path(__file__).parents[2] / "CHANGELOG.md").read_text(), re.MULTILINE)
    assert plain_cli("--version").out.strip() == newest[1]


def test_a_changed_detail_has_large_files_read_again_with_their_labels(cli, make_folder):
    name, large = os.environ["COLOSEEK_COLLECTION"], io.BytesIO()
    Image.open(io.BytesIO(jpeg(0))).resize((900, 600)).save(large, "JPEG")
    folder = make_folder({"large.jpg": large.getvalue(), "small.jpg": 1})
    assert cli.index(folder, "--detail", 1) == {"added": 2}
    cli.json("labels", "add", "cup", "large.jpg")
    assert cli.index(folder, "--detail", 2) == {"changed": 1, "skipped": 1}
    assert cli.index(folder) == {"skipped": 2}
    assert [(it["name"], it["images"]) for it in cli.json("labels", "list")] == [("cup", 1)]
    assert cli.json("collection", "set", name, "--detail", "auto")[0]["detail"] is None
