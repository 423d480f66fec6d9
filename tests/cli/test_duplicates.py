"""`duplicates`, by the client and the command line, against one small archive."""

import asyncio
import csv
import io
import random
import uuid

import numpy as np
import pytest
from PIL import Image, ImageOps

from benchmarks.duplicates.material import form, lettered
from coloseek import AsyncClient, Client, NewImage
from coloseek.errors import InvalidInputError, LimitExceededError, NotFoundError, UnreadableImageError
from coloseek.v1.duplicates_pb2 import FindDuplicatesRequest
from tests.imaging.formats import save
from tests.imaging.gallery import jpeg, photo

PILOT, CAT = Image.fromarray(photo(1)), Image.fromarray(photo(2))
EDITS = {
    "resized": PILOT.resize((180, 120)),
    "cropped": PILOT.crop((30, 20, 270, 180)),
    "framed": ImageOps.expand(PILOT, 25, "white"),
    "captioned": lettered(PILOT, random.Random(0), [0.88], 0.1),
    "recolored": PILOT.convert("L").convert("RGB"),
    "turned": PILOT.rotate(90, expand=True),
    "mirrored": ImageOps.mirror(PILOT),
}
GROUPS = [{"pilot", "recompressed", *EDITS}, {"=cup", "=cup again"}, {"form0", "form0 small"}, {"wall", "wall again"}]


def encoded(picture, quality=85):
    return save(np.asarray(picture), "JPEG", quality=quality)


def sets(groups):
    return sorted((set(group.images) for group in groups), key=sorted)


@pytest.fixture(scope="module")
def archive(server):
    rng, wall = random.Random(0), save(np.full((200, 300, 3), 90, np.uint8), "PNG")
    forms = [form(rng, layout=0) for _ in range(3)]  # they differ in one field
    files = {name: encoded(picture) for name, picture in EDITS.items()}
    files |= {"pilot": jpeg(1), "recompressed": encoded(PILOT, 30), "=cup": jpeg(0), "=cup again": jpeg(0)}
    files |= {"cells": jpeg(3), "collage": encoded(np.hstack([photo(0), photo(3)])), "wall": wall, "wall again": wall}
    files |= {f"meme{n}": encoded(lettered(CAT, rng, [0.1, 0.9], 0.1)) for n in range(3)} | {"template": jpeg(2)}
    files |= {f"form{n}": encoded(page) for n, page in enumerate(forms)}
    files["form0 small"] = encoded(forms[0].resize((680, 880), Image.LANCZOS))
    with Client(server, uuid.uuid4().hex) as client:
        client.add([NewImage(name, data, {"edited": name in EDITS}) for name, data in files.items()])
        client.wait()
        yield client


@pytest.fixture
def at_archive(cli, archive, monkeypatch):
    monkeypatch.setenv("COLOSEEK_COLLECTION", archive.collection)
    return cli


def test_copies_are_grouped_and_memes_forms_and_collages_are_not(archive):
    steps = []
    found = archive.duplicates(progress=lambda *step: steps.append(step))
    assert sets(found) == sorted(GROUPS, key=sorted)
    assert (found.complete, steps[-1]) == (True, (23, 23))
    assert found[0].images[0] == "pilot"
    assert {it.image_id: it.differences for it in found[0].copies[1:]} == {
        name: (name,) for name in (*EDITS, "recompressed")
    }
    assert [(it.image_id, it.differences) for it in found[1].copies] == [("=cup", ()), ("=cup again", ())]


def test_pages_have_whole_groups_and_each_once(archive):
    request, groups, checked = FindDuplicatesRequest(collection=archive.collection, page_size=2), [], []
    while not checked or request.page_token:
        page = archive._stub.FindDuplicates(request)
        groups += [{it.image_id for it in group.copies} for group in page.groups]
        request.page_token = page.next_page_token
        checked.append(page.checked)
    assert sorted(groups, key=sorted) == sorted(GROUPS, key=sorted)
    assert checked == sorted(set(checked)) and len(checked) > 3


def test_a_new_image_stored_ones_and_filters(archive, server):
    [group] = archive.duplicates(ImageOps.mirror(Image.fromarray(photo(0))))
    assert [(it.image_id, it.differences) for it in group.copies] == [
        ("=cup", ("mirrored",)),
        ("=cup again", ("mirrored",)),
    ]
    assert not archive.duplicates(jpeg(5)).groups
    assert sets(archive.duplicates(check=["=cup", "cells"])) == [GROUPS[1]]
    assert sets(archive.duplicates(check=["resized"], where={"edited": False})) == [
        {"pilot", "recompressed", "resized"}
    ]
    assert sets(archive.duplicates(only=["pilot", "turned", "framed"], exclude=["framed"])) == [{"pilot", "turned"}]
    assert archive.duplicates(where={"editted": True}).unknown_keys == ["editted"]

    async def ask():
        async with AsyncClient(server, archive.collection) as client:
            return await client.duplicates(check=["wall"])

    assert sets(asyncio.run(ask())) == [GROUPS[3]]


def test_since_a_generation_also_after_resharding_and_deleting(server):
    with Client(server, uuid.uuid4().hex) as client:
        client.add([NewImage(name, jpeg(int(name[1]))) for name in ("a0", "b0", "a1")])
        client.wait()
        before = client.duplicates().generation
        assert client.duplicates(since=before).total == 0
        client.add([NewImage("b1", jpeg(1)), NewImage("a2", jpeg(2))])
        client.wait()
        client.reshard(2)
        client.wait(settled=True)
        found = client.duplicates(since=before)
        assert (sets(found), found.total, found[0].copies[0].file_bytes) == ([{"a1", "b1"}], 2, len(jpeg(1)))
        client.delete(["a1"])
        assert sets(client.duplicates()) == [{"a0", "b0"}]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"image": b"no picture"}, UnreadableImageError, ""),
        ({"image": b""}, InvalidInputError, "empty"),
        ({"image": jpeg(0), "since": 1}, InvalidInputError, "either"),
        ({"since": 10**6}, InvalidInputError, "no generation"),
        ({"check": ["absent"]}, NotFoundError, "absent"),
        ({"check": map(str, range(100_001))}, LimitExceededError, "limit"),
        ({"page_token": "damaged"}, InvalidInputError, "token"),
    ],
)
def test_bad_requests(archive, arguments, error, words):
    with pytest.raises(error, match=words or None):
        archive.duplicates(**arguments)


def test_the_command(at_archive, tmp_path):
    [line] = at_archive.json("duplicates", "--id", "=cup")
    assert line["images"] == ["=cup", "=cup again"]
    rows = list(csv.DictReader(io.StringIO(at_archive("duplicates", "--id", "=cup", "--csv").out)))
    assert [(it["group"], it["image_id"], it["best"]) for it in rows] == [
        ("1", "'=cup", "true"),
        ("1", "'=cup again", "false"),
    ]
    (tmp_path / "new.jpg").write_bytes(jpeg(0))
    outcome = at_archive("duplicates", "new.jpg", "--sheet", "groups.png")
    assert outcome.out.count("identical") == 2 and "matches 2 stored images" in outcome.err
    assert Image.open(tmp_path / "groups.png").width > 2 * 280
    assert "not an earlier sheet" in at_archive.refusal("duplicates", "--sheet", "new.jpg")
