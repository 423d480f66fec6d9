import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.imaging import formats
from tests.imaging.gallery import jpeg, photo
from tests.services.processes import COMMAND, eventually

TINY = formats.save(photo(0)[:24, :24])


def test_a_second_run_does_only_the_difference(cli, make_folder):
    folder = make_folder({"same.jpg": 0, "edited.jpg": 1, "trip/gone.jpg": 2, "touched.jpg": 3})
    assert cli.index(folder) == {"added": 4}
    versions = {image["id"]: image["version"] for image in cli.json("list")}
    cli.json("metadata", "edited.jpg", "label=mine")

    make_folder({"edited.jpg": 4, "new.jpg": 5, "touched.jpg": 3})
    (folder / "trip/gone.jpg").unlink()
    difference = {"added": 1, "changed": 1, "removed": 1, "skipped": 2}
    assert cli.index(folder, "--dry-run") == difference
    assert cli("index", folder, "--dry-run").out.split()[:6] == [
        "add",
        "new.jpg",
        "change",
        "edited.jpg",
        "remove",
        "trip/gone.jpg",
    ]
    assert cli.ids() == versions.keys()

    assert cli.index(folder) == difference
    images = {image["id"]: image for image in cli.json("list")}
    assert images.keys() == {"same.jpg", "edited.jpg", "new.jpg", "touched.jpg"}
    assert images["touched.jpg"]["version"] == versions["touched.jpg"]
    assert images["edited.jpg"]["metadata"]["label"] == "mine"
    assert cli.found(folder / "edited.jpg").keys() == {"edited.jpg"}
    assert cli("index", folder).out == "0 added, 0 changed, 0 removed, 4 skipped, 0 failed\n"


def test_an_edit_that_keeps_size_and_time_is_noticed(cli, make_folder):
    folder = make_folder({"a.bmp": formats.save(photo(0), "BMP")})
    cli.index(folder)
    before = (folder / "a.bmp").stat()
    make_folder({"a.bmp": formats.save(photo(1), "BMP")})
    os.utime(folder / "a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cli.index(folder) == {"changed": 1}


def test_two_folders_never_overwrite_each_other(cli, make_folder):
    first, second = make_folder({"IMG_0001.jpg": 0}, "first"), make_folder({"IMG_0001.jpg": 1, "b.jpg": 2}, "second")
    cli.index(first)
    assert "--prefix" in cli.refusal("index", second)
    assert cli.ids() == {"IMG_0001.jpg"}
    assert cli.index(second, "--prefix", "second") == {"added": 2}
    assert cli.index(first) == {"skipped": 1}
    assert cli.found(second / "IMG_0001.jpg").keys() == {"second/IMG_0001.jpg"}


def test_a_moved_folder_is_adopted_without_indexing_again(cli, make_folder):
    old = make_folder({"a.jpg": 0, "b.jpg": 1})
    cli.index(old)
    new = shutil.move(old, old.with_name("moved"))
    make_folder({"b.jpg": 2}, "moved")
    assert "--moved-from" in cli.refusal("index", new)
    assert cli.index(new, "--moved-from", old) == {"changed": 1, "skipped": 1}
    assert cli.index(new) == {"skipped": 2}


def test_an_unmounted_drive_empties_nothing(cli, make_folder):
    folder = make_folder(
        {f"{place}/{n}.png": TINY for place, count in (("here", 12), ("drive", 11)) for n in range(count)}
    )
    cli.index(folder)
    for place in ("drive", "here"):
        shutil.rmtree(folder / place)
        (folder / place).mkdir()
        assert "mounted" in cli.refusal("index", folder)
    shutil.rmtree(folder)
    assert "no folder" in cli.refusal("index", folder)
    assert len(cli.ids()) == 23
    assert cli.index(make_folder({}), "--allow-removal") == {"removed": 23}
    assert cli.ids() == set()


def test_images_behind_a_broken_link_stay_and_a_loop_ends(cli, make_folder):
    folder, drive = make_folder({"a.jpg": 0}), make_folder({"b.jpg": 1}, "drive")
    (folder / "linked").symlink_to(drive)
    (folder / "loop").symlink_to(folder)
    assert cli.index(folder) == {"added": 2}
    shutil.rmtree(drive)
    assert cli.index(folder) == {"skipped": 1, "failed": 1}
    assert cli.ids() == {"a.jpg", "linked/b.jpg"}


def test_bad_files_are_named_and_stop_nothing(cli, make_folder):
    bad = {
        "empty.jpg": b"",
        "cut.jpg": jpeg(1)[:4000],
        "page.png": b"<html>",
        "huge.bmp": formats.bmp_claiming(50_000, 50_000),
    }
    folder = make_folder(
        {"good.jpg": 0, "notes.txt": b"hi", ".DS_Store": b"x", "._good.jpg": b"x", "Thumbs.db": b"x"} | bad
    )
    os.mkfifo(folder / "pipe.jpg")
    for counts in ("1 added", "1 skipped"):
        outcome = cli("index", folder)
        assert (outcome.status, counts in outcome.out, "4 failed, 2 ignored" in outcome.out) == (0, True, True)
        named = dict(line.split(": ", 2)[1:] for line in outcome.err.splitlines())
        assert named.keys() == {*bad, "notes.txt", "pipe.jpg"}
        for name, cause in {
            "empty.jpg": "empty",
            "cut.jpg": "truncated",
            "page.png": "not an image",
            "huge.bmp": "limit",
        }.items():
            assert cause in named[name]
    assert cli("index", folder, "--strict").status == 1
    assert cli.ids() == {"good.jpg"}
    assert "cut.jpg" in {image["id"] for image in cli.json("failed", "--retry")}

    make_folder({"cut.jpg": 1, "good.jpg": jpeg(0)[:4000]})
    cli.index(folder)
    assert cli.found(make_folder({"0.jpg": 0}, "examples") / "0.jpg").keys() == {"good.jpg"}
    assert "cut.jpg" not in {image["id"] for image in cli.json("failed")}


def test_odd_names_become_ids_and_stay_text(cli, make_folder):
    names = [
        "UPPER.JPG",
        "really-png.jpg",
        "no extension",
        "写真/猫 1.jpeg",
        "[bold]x.jpg",
        "esc\x1b[31m\n.jpg",
        "a.jpg#2",
    ]
    folder = make_folder(dict.fromkeys([*names, os.fsdecode(b"caf\xe9.jpg")], formats.save(photo(0))))
    assert cli.index(folder) == {"added": 8}
    assert cli.found(folder / "UPPER.JPG").keys() == {*names, r"caf\xe9.jpg"}
    table = cli("search", folder / "UPPER.JPG").out
    assert "[bold]x.jpg" in table and r"esc\x1b[31m\n.jpg" in table and "\x1b" not in table
    assert cli.index(folder) == {"skipped": 8}
    assert cli("delete", os.fsdecode(b"caf\xe9.jpg")).out == "Deleted 1 image.\n"


def test_folder_and_date_become_metadata(cli, make_folder):
    cli.index(make_folder({"2021/spring/a.jpg": formats.dated(photo(0), "2021:03:04 05:06:07"), "b.jpg": 1}))
    assert [image["metadata"] for image in cli.json("list")] == [
        {"folder": "2021/spring", "taken": "2021-03-04T05:06:07+00:00"},
        {"folder": ""},
    ]


def test_every_page_of_a_tiff_is_kept_in_step(cli, make_folder):
    folder = make_folder({"scan.tif": formats.multi_page(photo(0), photo(1), photo(2)), "other.jpg": 3})
    assert cli.index(folder) == {"added": 2}
    assert cli.found(folder / "scan.tif", "--page", 3).keys() == {"scan.tif#3"}
    assert cli.index(folder) == {"skipped": 2}

    cli("delete", "scan.tif#2")  # as an interrupted run leaves it
    assert cli.index(folder) == {"changed": 1, "skipped": 1}
    make_folder({"scan.tif": formats.multi_page(photo(0), photo(2))})
    assert cli.index(folder) == {"changed": 1, "removed": 1, "skipped": 1}
    assert cli.found(folder / "scan.tif", "--page", 2).keys() == {"scan.tif#2"}
    (folder / "scan.tif").unlink()
    assert cli.index(folder) == {"removed": 2, "skipped": 1}


def test_an_interrupted_run_is_resumed(cli, make_folder):
    folder = make_folder({f"{n}.png": TINY for n in range(600)})
    cli.json("collection", "create", os.environ["COLOSEEK_COLLECTION"])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # an ignored signal would be inherited
    with subprocess.Popen([*COMMAND, "index", folder], stderr=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, previous)
        eventually(lambda: cli.json("status")[0]["version"])
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    counts = cli.index(folder)
    assert counts["skipped"] + counts.get("added", 0) == len(cli.ids()) == 600


def write_list(path, lines, encoding="utf-8", newline="\n"):
    path.write_bytes("".join(json.dumps(line, ensure_ascii=False) + newline for line in lines).encode(encoding))
    return path


def test_a_list_gives_ids_and_typed_metadata(cli, make_folder):
    folder = make_folder({"sub/a.jpg": 0, "b.jpg": 1})
    typed = {"price": 4.5, "stock": 1, "tags": ["é"], "sale": True}
    lines = [{"id": 17, "file": "sub/a.jpg", "metadata": typed | {"at": {"time": "2024-05-01"}}}, {"file": "b.jpg"}]
    listed = write_list(folder / "list.jsonl", [*lines, {"file": "missing.jpg"}])
    assert cli.index(listed) == {"added": 2, "failed": 1}
    [before] = cli.json("get", "17")
    assert before["metadata"] == typed | {"at": "2024-05-01T00:00:00+00:00"}

    lines[0]["file"] = r"sub\a.jpg"
    for encoding in ("utf-8-sig", "utf-16"):
        assert cli.index(write_list(listed, lines, encoding, "\r\n\r\n")) == {"skipped": 2}

    lines[0]["metadata"] |= {"price": 3.5, "sale": None}
    assert cli.index(write_list(listed, lines[:1])) == {"changed": 1, "removed": 1}
    [after] = cli.json("get", "17")
    assert (after["metadata"]["price"], "sale" in after["metadata"], after["version"]) == (
        3.5,
        False,
        before["version"],
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"file": "a.jpg"}', "also on line 1"),
        ('{"file": "b.jpg", "price": 3}', "price"),
        ('{"file": "b.jpg"', "JSON"),
        ('{"id": "b"}', "file"),
        ('{"file": "b.jpg", "metadata": {"at": {"time": "01/02/2024"}}}', "01/02/2024"),
    ],
)
def test_a_faulty_list_is_refused_by_line(plain_cli, make_folder, line, cause):
    folder = make_folder({"a.jpg": 0, "list.jsonl": f'{{"file": "a.jpg"}}\n\n{line}\n'.encode()})
    refusal = plain_cli.refusal("index", folder / "list.jsonl")
    assert "line 3" in refusal and cause in refusal


def test_a_dry_run_or_a_mistake_makes_no_data_folder(plain_cli, make_folder, tmp_path):
    folder = make_folder({"a.jpg": 0})
    assert plain_cli.index(folder, "--dry-run") == {"added": 1}
    assert "single image" in plain_cli.refusal("index", folder / "a.jpg")
    assert "no folder" in plain_cli.refusal("index", "")
    assert "no ColoSeek data" in plain_cli.refusal("search", folder / "a.jpg")
    assert list(tmp_path.iterdir()) == [folder]
