"""Labels and metadata belong to the picture, whatever `index` finds has happened to its file."""

import json
import os
import shutil
from datetime import UTC, datetime

import pytest

from coloseek import Client, ImageUpdate, NewImage
from coloseek.client.calls import images as image_calls
from coloseek.client.calls.base import batches
from coloseek.types.images import Origin
from coloseek_services.cli.importing import likeness, run, sources
from coloseek_services.cli.importing.listing import content_digest
from tests.imaging import formats
from tests.imaging.gallery import jpeg, photo


@pytest.fixture
def client(cli, server):
    with Client(server, os.environ["COLOSEEK_COLLECTION"]) as connected:
        yield connected


def label_all(client):
    """Each image gets the id that it has now, as its caption and its label."""
    ids = [image.id for image in client.list_images()]
    assert not client.update(ImageUpdate(it, {"caption": it}, labels=it) for it in ids).failures


def captions(client, state=None):
    images = list(client.list_images(state))
    for image in images:
        assert [label.name for label in image.labels] == [it for it in [image.metadata.get("caption")] if it]
    return {image.id: image.metadata.get("caption") for image in images}


def versions(client):
    return {image.metadata["caption"]: image.version for image in client.list_images()}


@pytest.mark.parametrize("shards", [1, 3])
def test_renamed_renumbered_and_swapped_files_are_moved(cli, client, make_folder, monkeypatch, shards):
    folder = make_folder({f"trip/{n}.jpg": n for n in range(4)})
    cli.index(folder, "--shards", shards)
    label_all(client)
    before, model = versions(client), client.describe().status.model
    trip = (folder / "trip").rename(folder / "2024")
    assert cli("index", folder, "--dry-run").out.splitlines()[0] == "move    trip/0.jpg -> 2024/0.jpg"
    assert cli("index", folder).out == "0 added, 0 changed, 4 moved, 0 removed, 0 skipped, 0 failed\n"
    assert {image.metadata["folder"] for image in client.list_images()} == {"2024"}

    monkeypatch.setattr(run, "MAX_BATCH_ITEMS", 1)  # so that a ring spans requests
    monkeypatch.setattr(image_calls, "batches", lambda items, *_: batches(items, 1))
    for old, new in ("34", "23", "12", "01", "40"):
        (trip / f"{old}.jpg").rename(trip / f"{new}.jpg")
    assert cli.index(folder) == {"moved": 4}
    assert captions(client) == {f"2024/{(n + 1) % 4}.jpg": f"trip/{n}.jpg" for n in range(4)}
    assert (versions(client), client.describe().status.model) == (before, model)
    assert cli.found(trip / "2.jpg").keys() == {"2024/2.jpg"}
    assert cli.json("search", "--id", "2024/3.jpg")[0]["hits"][0]["image_id"] == "2024/3.jpg"

    (trip / "1.jpg").replace(trip / "2.jpg")
    make_folder({"2024/1.jpg": 4})
    assert cli.index(folder) == {"added": 1, "moved": 1, "removed": 1, "skipped": 2}
    assert (captions(client)["2024/1.jpg"], captions(client)["2024/2.jpg"]) == (None, "trip/0.jpg")
    make_folder({"from the bin.jpg": 1})
    cli.index(folder)
    assert (captions(client)["from the bin.jpg"], captions(client, "removed")) == ("trip/1.jpg", {})


def test_equal_copies_keep_their_own_and_edited_files_are_followed(cli, client, make_folder):
    folder = make_folder({"a/x.jpg": 0, "b/x.jpg": 0, "b/retouched.jpg": 1, "small.jpg": 2, "old/img.jpg": 3})
    os.utime(folder / "a/x.jpg", (1, 1))
    cli.index(folder)
    label_all(client)
    (folder / "a").rename(folder / "z")
    (folder / "b").rename(folder / "c")
    (folder / "small.jpg").unlink()
    shutil.rmtree(folder / "old")
    edits = {"c/retouched.jpg": formats.save(photo(1)[50:, 80:]), "other.png": formats.save(photo(2)), "new/img.jpg": 4}
    make_folder(edits | {"copy.jpg": 0})
    assert cli.index(folder) == {"added": 2, "changed": 2, "moved": 2, "removed": 1}
    moved = {"z/x.jpg": "a/x.jpg", "c/x.jpg": "b/x.jpg", "c/retouched.jpg": "b/retouched.jpg", "other.png": "small.jpg"}
    assert captions(client) == moved | {"copy.jpg": None, "new/img.jpg": None}


def test_annotations_wait_for_an_absent_folder_until_they_are_deleted(cli, client, make_folder, tmp_path):
    folder = make_folder({"here.jpg": 0, "usb/a.jpg": 1, "usb/b.jpg": 2, "usb/c.jpg": 3})
    cli.index(folder)
    label_all(client)
    make_folder({"usb/plain.jpg": 4})
    cli.index(folder)
    (folder / "usb").rename(tmp_path / "usb")
    assert cli.index(folder) == {"removed": 4, "skipped": 1}
    assert [image["id"] for image in cli.json("list", "--state", "removed")] == ["usb/a.jpg", "usb/b.jpg", "usb/c.jpg"]
    assert cli("delete", "usb/c.jpg").status == 0
    assert cli("reshard", 2).status == 0
    moved = shutil.move(folder, tmp_path / "elsewhere")
    cli.index(moved, "--moved-from", folder)

    (tmp_path / "usb").rename(moved / "usb")
    make_folder({"usb/b.jpg": formats.save(photo(2))}, "elsewhere")
    assert cli.index(moved) == {"added": 4, "skipped": 1}
    assert captions(client) == {it: it for it in ("here.jpg", "usb/a.jpg", "usb/b.jpg")} | dict.fromkeys(
        ["usb/c.jpg", "usb/plain.jpg"]
    )


def test_what_is_set_while_index_runs_stays(cli, client, make_folder):
    folder = make_folder({"edited.jpg": 0, "moved.jpg": 1, "gone.jpg": 2})
    cli.index(folder)
    make_folder({"edited.jpg": 3})
    (folder / "moved.jpg").rename(folder / "new.jpg")
    (folder / "gone.jpg").unlink()
    plan, second = (run.compare(client, sources.list_source(str(folder))) for _ in range(2))
    label_all(client)
    run.apply(client, plan)
    with pytest.raises(run.OutdatedPlanError):
        run.apply(client, second)  # another command, which began at the same time
    assert captions(client) == {"edited.jpg": "edited.jpg", "new.jpg": "moved.jpg"}
    assert captions(client, "removed") == {"gone.jpg": "gone.jpg"}


@pytest.mark.parametrize("most_files", [500, 2])
def test_a_label_that_is_given_meanwhile_follows_a_file_that_was_moved_and_saved_again(
    cli, client, make_folder, monkeypatch, most_files
):
    monkeypatch.setattr(likeness, "_MOST_FILES", most_files)
    folder = make_folder({"a.jpg": 0, "b.jpg": 1})
    cli.index(folder)
    make_folder({"a.jpg": 2, "b.jpg": 3, "a.png": formats.save(photo(0))})
    plan = run.compare(client, sources.list_source(str(folder)))
    label_all(client)
    run.apply(client, plan)
    assert captions(client) == {"a.jpg": None, "a.png": "a.jpg", "b.jpg": "b.jpg"}


def test_a_resharding_between_the_plan_and_its_moves_puts_no_label_on_another_picture(
    cli, client, make_folder, monkeypatch
):
    folder = make_folder({"1.jpg": 1, "2.jpg": 2})
    cli.index(folder)
    label_all(client)
    (folder / "2.jpg").rename(folder / "3.jpg")
    (folder / "1.jpg").rename(folder / "2.jpg")
    make_folder({"1.jpg": 0})
    compare = run.compare

    def compare_and_reshard(*arguments):
        plan = compare(*arguments)
        client.reshard(2)
        client.wait(settled=True)
        return plan

    monkeypatch.setattr(run, "compare", compare_and_reshard)
    assert cli.index(folder) == {"added": 1, "moved": 2}
    assert captions(client) == {"1.jpg": None, "2.jpg": "1.jpg", "3.jpg": "2.jpg"}


def test_each_page_keeps_its_own(cli, client, make_folder):
    def scan(*numbers):
        return make_folder({"s.tif": formats.multi_page(*map(photo, numbers))})

    cli.index(scan(0, 1))
    label_all(client)
    assert cli.index(scan(0, 1, 2)) == {"changed": 1}
    assert captions(client) == {"s.tif": "s.tif", "s.tif#2": "s.tif#2", "s.tif#3": None}
    folder = scan(3, 0, 2, 1)
    cli.index(folder)
    (folder / "s.tif").rename(folder / "t.tif")
    assert cli.index(folder) == {"moved": 1}
    assert captions(client) == {"t.tif": None, "t.tif#2": "s.tif", "t.tif#3": None, "t.tif#4": "s.tif#2"}
    assert [image.metadata["page"] for image in client.list_images()] == [1, 2, 3, 4]


def test_a_date_that_was_set_outlives_the_files_and_a_box_follows_the_size(cli, client, make_folder):
    def dated(year, step=1):
        return {name: formats.dated(photo(n)[::step, ::step], f"{year}:01:01 00:00:00") for n, name in enumerate(names)}

    names, own = ("own.jpg", "read.jpg", "old-own.jpg", "old-read.jpg"), datetime(1999, 1, 1, tzinfo=UTC)
    folder = make_folder(dated(2010))
    for name, taken in (("old-own.jpg", own), ("old-read.jpg", own.replace(2010))):  # as 0.1.0 stored them
        data = (folder / name).read_bytes()
        origin = Origin(str(folder), f"1 {len(data)} {content_digest(data)} 0.0")
        client.add([NewImage(name, data, {"folder": "", "taken": taken}, origin)])
    assert cli.index(folder) == {"added": 2, "skipped": 2}
    client.update([ImageUpdate("own.jpg", {"taken": own})])
    cli.json("labels", "add", "cup", "own.jpg", "--box", "200,120,100,60")
    assert cli.index(make_folder(dated(2020, step=2))) == {"changed": 4}
    images = client.get(names)
    assert [images[name].metadata["taken"].year for name in names] == [1999, 2020, 1999, 2020]
    [answer] = cli.json("search", "--query", 'has_label("cup")', "--top", 1)
    assert answer["hits"][0]["box"] == {"x": 100, "y": 60, "width": 50, "height": 30}


def test_an_id_from_a_list_keeps_its_annotations_and_a_new_id_takes_them_over(cli, client, make_folder):
    def index(*lines):
        keys = ("id", "file", "metadata")
        text = "\n".join(json.dumps(dict(zip(keys, line, strict=False))) for line in lines)
        return cli.index(make_folder({"list.jsonl": text.encode()}) / "list.jsonl")

    make_folder({f"{n}.jpg": n for n in range(4)})
    index(("a", "0.jpg"), ("b", "1.jpg"), ("c", "2.jpg", {"sale": True}))
    label_all(client)
    assert index(("a", "1.jpg"), ("d", "2.jpg", {"price": 2})) == {"changed": 1, "moved": 1, "removed": 1}
    assert client.get(["d"])["d"].metadata == {"caption": "c", "price": 2}
    index(("a", "1.jpg"), ("b", "3.jpg"), ("d", "2.jpg"))
    assert captions(client) == {"a": "a", "b": "b", "d": "c"}


def test_a_move_never_overwrites_an_image_that_was_added_directly(client):
    client.add({"a": jpeg(0), "b": jpeg(1), "c": jpeg(2)})
    refused = client.update([ImageUpdate("a", new_id="b"), ImageUpdate("b", {"x": 1}, new_id="c")]).failures
    assert {key: error.reason for key, error in refused.items()} == dict.fromkeys("ab", "ALREADY_EXISTS")
    assert [image.metadata for image in client.list_images()] == [{}, {}, {}]


def test_folders_that_link_to_each_other_are_indexed_once(cli, make_folder):
    folder = make_folder({f"{n}/photo.jpg": n for n in range(6)})
    for one in range(6):
        for other in range(6):
            (folder / f"{one}/{other}").symlink_to(folder / str(other))
    assert cli.json("index", folder, "--dry-run")[0]["plan"]["add"] == [f"{n}/photo.jpg" for n in range(6)]
