from datetime import UTC, datetime

import pytest

from coloseek import Client, ImageUpdate, NewImage, errors, like
from tests.imaging import formats
from tests.imaging.gallery import PART, jpeg, photo
from tests.services.processes import serving


def test_one_image_is_enough_and_later_ones_are_found(client):
    for number in range(3):
        written = client.add({str(number): jpeg(number)}, wait=True)
        best = client.search(like(jpeg(number), box=PART), min_generation=written.generation).hits[0]
        assert best.image_id == str(number)
        assert best.score >= 0.5
        assert best.box.overlap(PART) > 0.8


def test_each_item_gets_its_own_result_in_order(client, tmp_path):
    images = [
        NewImage("missing", tmp_path / "missing.jpg"),
        NewImage("good", jpeg(0)),
        NewImage("cut", jpeg(1)[:3000]),
        NewImage("x" * 2000, jpeg(2)),
        NewImage("typed", jpeg(3), {"nested": {}}),
    ]
    result = client.add(images, wait=True)
    assert [item.id for item in result.items] == [image.id for image in images]
    assert [item.error and item.error.reason for item in result.items] == [
        *("UNREADABLE_IMAGE", None, "UNREADABLE_IMAGE", "LIMIT_EXCEEDED", "INVALID_INPUT")
    ]


def test_a_repeated_request_id_changes_nothing(client):
    first = client.add({"a": jpeg(0)}, request_id="once")
    client.delete(["a"])
    assert client.add({"a": jpeg(0)}, request_id="once").items == first.items
    assert client.get(["a"]) == {}


def test_metadata_changes_without_a_new_version(client):
    moment = datetime(2024, 5, 1, tzinfo=UTC)
    [added] = client.add([NewImage("a", jpeg(0), {"price": 4.5, "old": True})], wait=True).items
    result = client.update([ImageUpdate("a", {"at": moment, "old": None}), ImageUpdate("unknown", {"n": 1})])
    assert isinstance(result.failures["unknown"], errors.NotFoundError)
    image = client.get(["a"])["a"]
    assert (image.metadata, image.version) == ({"price": 4.5, "at": moment}, added.version)


def test_more_items_than_one_request_takes(client):
    ids = [f"{number:04}" for number in range(1100)]
    assert not client.add(dict.fromkeys(ids, formats.save(photo(0)[:1, :1]))).failures
    assert [image.id for image in client.list_images()] == list(client.get(ids)) == ids
    assert all(item.existed for item in client.delete(ids).items)
    assert list(client.list_images()) == []


def test_a_full_backlog_is_waited_out(tmp_path):
    images = dict.fromkeys(map(str, range(40)), formats.save(photo(0)[:32, :32]))
    with serving(tmp_path, max_backlog=30) as server:
        with Client(server.address, retry_for=0) as impatient:
            impatient.add(images)
            with pytest.raises(errors.BacklogFullError):
                impatient.add(images)
        with Client(server.address, retry_for=300) as patient:
            assert not patient.add(images, wait=True).failures
            assert patient.describe().status.images == 40


def test_a_lone_id_is_not_taken_for_its_letters(client):
    client.add({"a": jpeg(0)})
    with pytest.raises(errors.InvalidInputError, match="list of ids"):
        client.delete("abc")
    assert "a" in client.get(["a"])
