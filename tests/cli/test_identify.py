"""`identify`, by the clients and the command line, against one small catalog."""

import asyncio
import csv
import io
import uuid

import cv2
import numpy as np
import pytest
from PIL import Image

from coloseek import AsyncClient, Box, Client, NewImage, example, like, stored
from coloseek.errors import InvalidInputError, LimitExceededError, NotFoundError, UnreadableImageError
from tests.imaging.formats import save
from tests.imaging.gallery import jpeg, photo
from tests.imaging.shelves import PLACES, shelf

SHELF = shelf(0, 1, 2, 1)


def relabelled(number):
    """A look-alike: the same, but for a patch."""
    pixels = photo(number).copy()
    pixels[50:150, 100:200] = photo(5)[:100, :100]
    return pixels


@pytest.fixture(scope="module")
def shop(server):
    with Client(server, uuid.uuid4().hex) as client:
        images = [
            NewImage("cup", jpeg(0), {"sku": "=A", "price": 3}),
            NewImage("pilot", jpeg(1), {"sku": "B"}),
            NewImage("cat", jpeg(2), {"sku": "=A"}),
            NewImage("cat-light", save(relabelled(2), "PNG"), {"sku": "C"}),
            NewImage("cells", jpeg(3)),
            NewImage("wall", save(np.full((200, 300, 3), (120, 100, 80), np.uint8), "PNG")),
        ]
        client.add(images)
        client.wait()
        yield client


@pytest.fixture
def at_shop(cli, shop, monkeypatch):
    monkeypatch.setenv("COLOSEEK_COLLECTION", shop.collection)
    return cli


def places(hit):
    """The numbers of the places on the shelf where it was boxed."""
    return sorted(at for it in hit.occurrences for at, place in enumerate(PLACES) if it.box.overlap(place) > 0.8)


def ids(result):
    return sorted(hit.image_id for hit in result)


def test_each_thing_comes_once_with_all_its_boxes(shop):
    result = shop.identify(SHELF)
    assert {hit.image_id: places(hit) for hit in result} == {"cup": [0], "pilot": [1, 3], "cat": [2]}
    assert result.complete and [hit.score for hit in result] == sorted((hit.score for hit in result), reverse=True)
    assert [(it.score, it.box) for it in result] == [(it.occurrences[0].score, it.occurrences[0].box) for it in result]
    assert len(result.to_records()) == 4 and shop.identify(SHELF, 1).hits == result.hits[:1]


@pytest.mark.parametrize(("shown", "winner", "other"), [(2, "cat", "cat-light"), (relabelled(2), "cat-light", "cat")])
def test_the_best_look_alike_wins_its_place_and_names_the_next(shop, shown, winner, other):
    [hit] = shop.identify(shelf(shown))
    [alone] = shop.identify(shelf(shown), only=[other])
    assert (hit.image_id, hit.runner_up.image_id, hit.runner_up.score) == (winner, other, alone.score)
    assert alone.score < hit.score > 0.5


def test_views_of_one_thing_make_one_hit_with_its_metadata(shop):
    result = shop.identify(SHELF, group_by="sku")
    assert {hit.metadata["sku"]: places(hit) for hit in result} == {"=A": [0, 2], "B": [1, 3]}
    assert {it.image_id for hit in result for it in hit.occurrences} == {"cup", "cat", "pilot"} and not result.notes
    assert shop.identify(SHELF, only=["cup"])[0].metadata == {"price": 3, "sku": "=A"}
    assert "'skew'" in shop.identify(SHELF, group_by="skew").notes[0]


def test_a_transparent_mark_is_seen_on_any_ground_until_it_is_replaced(server):
    mark = np.zeros((200, 300, 4), np.uint8)
    cv2.putText(mark, "Qx7", (20, 140), cv2.FONT_HERSHEY_DUPLEX, 4, (10, 10, 10, 255), 14)
    light_on_dark = np.where(mark[..., 3:] > 0, 240, photo(5) // 3).astype(np.uint8)
    with Client(server, uuid.uuid4().hex) as client:
        client.add([NewImage("mark", mark), *(NewImage(str(number), jpeg(number)) for number in range(4))], wait=True)
        assert ids(client.identify(shelf(0, light_on_dark))) == ["0", "mark"]
        client.add([NewImage("mark", jpeg(4))], wait=True)
        assert ids(client.identify(shelf(0, light_on_dark))) == ["0"]


def test_boxes_are_in_the_whole_original(shop):
    for asked in (example(shelf(0, 1, zoom=4)), example(shelf(0, 1, zoom=4), box=(850, 100, 900, 700))):
        [hit] = shop.identify(asked, exclude=["cup"])
        assert hit.image_id == "pilot" and hit.box.overlap(PLACES[1].scaled(4, 4)) > 0.8


def test_a_score_is_that_of_like_and_a_stored_photo_is_not_seen_in_itself(shop):
    shop.add([NewImage("shelf", SHELF)])
    shop.wait()
    try:
        result = shop.identify(stored("shelf"))
        assert ids(result) == ["cat", "cup", "pilot"]
        for hit in result:
            if len(hit.occurrences) == 1:
                assert hit.score == pytest.approx(shop.score(like(stored(hit.image_id)), ["shelf"]).hits["shelf"].score)
    finally:
        shop.delete(["shelf"])
    assert "shelf" not in ids(shop.identify(SHELF))


def test_guesses_come_only_without_a_sure_hit_and_a_least_score(shop):
    guesses = shop.identify(jpeg(4))
    assert 0 < len(guesses) <= 3 and max(hit.score for hit in guesses) < 0.5
    assert not shop.identify(jpeg(4), min_score=0.5) and not shop.identify(shelf())


def test_filters_apply_before_the_competition(shop):
    assert ids(shop.identify(SHELF, where={"sku": ["B", "C"]}, min_score=0)) == ["cat-light", "pilot"]
    assert not shop.identify(SHELF, only=[])
    assert shop.identify(SHELF, where="skew = 1").unknown_keys == ["skew"]


@pytest.mark.parametrize(
    ("picture", "options", "error"),
    [
        (b"no image", {}, UnreadableImageError),
        (stored("nothing"), {}, NotFoundError),
        (example(SHELF, box=(600, 0, 100, 100)), {}, InvalidInputError),
        (SHELF, {"min_score": 2}, InvalidInputError),
        (SHELF, {"top": 0}, InvalidInputError),
        (SHELF, {"exclude": ["a"] * 100_001}, LimitExceededError),
    ],
    ids=range(6),
)
def test_bad_input_is_refused(shop, picture, options, error):
    with pytest.raises(error):
        shop.identify(picture, **options)


def test_the_async_client_agrees(server, shop):
    async def ask():
        async with AsyncClient(server, shop.collection) as client:
            return await client.identify(SHELF)

    assert asyncio.run(ask()).hits == shop.identify(SHELF).hits


def test_the_command_goes_through_folders_and_past_bad_files(at_shop, make_folder):
    make_folder({"a/shelf.jpg": SHELF, "broken.jpg": b"no image", "other.jpg": 4, "notes.txt": b"text"})
    outcome = at_shop("identify", "photos", "--csv", "--min-score", 0.5, "--sheet", "names.png")
    rows = [(row["photo"], row["image_id"], bool(row["error"])) for row in csv.DictReader(io.StringIO(outcome.out))]
    seen = [("photos/a/shelf.jpg", name, False) for name in ("cat", "cup", "pilot", "pilot")]
    assert sorted(rows) == [*seen, ("photos/broken.jpg", "", True), ("photos/other.jpg", "", False)]
    assert outcome.status == 1 and "error: photos/broken.jpg" in outcome.err and Image.open("names.png").width > 1280

    [line] = at_shop.json("identify", "photos/a/shelf.jpg", "--only", "cup")
    [hit] = line["hits"]
    assert (line["id"], hit["image_id"]) == ("photos/a/shelf.jpg", "cup") and Box(**hit["box"]).overlap(PLACES[0]) > 0.8
    assert "shows 3 things" in at_shop("identify", "photos/a/shelf.jpg").out
    assert "not an earlier sheet" in at_shop.refusal("identify", "photos", "--sheet", "photos/other.jpg")
