"""A data folder that 0.1.0 wrote opens whole, where it lies and after a move to a cluster."""

import json
import tarfile

import pytest

from coloseek import Box, Client, like
from tests.imaging.gallery import jpeg
from tests.queries.scenes import place
from tests.release.contents import ARCHIVE, EXPECTED, answers, contents
from tests.services.backends import new_database, new_prefix
from tests.services.processes import run, serving

RELEASED = json.loads(EXPECTED.read_text())


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def client(request, tmp_path_factory):
    data, places = tmp_path_factory.mktemp("released"), {}
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(data, filter="data")
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "postgres":
            places["catalog"] = new_database(request.getfixturevalue("postgres"))
            places["files"] = new_prefix(request.getfixturevalue("s3_server"), patch)
            moved = run("move", data, **places)
            assert moved.returncode == 0, moved.stderr
            data = tmp_path_factory.mktemp("moved")
        with serving(data, "--no-web", **places) as server, Client(server.address, "shop") as connected:
            for name in ("scenes", "album"):
                connected.using(name).wait(settled=True)
            yield connected


def test_everything_that_was_stored_is_there(client):
    assert contents(client) == RELEASED["scenes"]
    album = contents(client.using("album"))
    del album["images"]["pending"]
    assert album == RELEASED["album"]
    assert client.verify().damage == []


def test_only_files_that_were_not_kept_as_they_are_would_improve(client):
    assert not any(image.improvable for image in client.using("album").list_images())
    assert all(image.improvable for image in client.list_images("searchable"))


def test_the_pending_image_is_indexed(client):
    album = client.using("album")
    image = album.get(["pending"])["pending"]
    assert (image.metadata, [label.name for label in image.labels]) == ({"caption": "late"}, ["late"])
    assert [hit.image_id for hit in album.search(like(jpeg(3)), min_score=0.5).hits] == ["pending"]


@pytest.fixture(scope="module")
def pairs(client):
    """For each query and image, the score and box of now and of the release."""
    found, released = answers(client), RELEASED["answers"]
    assert {text: hits.keys() for text, hits in found.items()} == {text: hits.keys() for text, hits in released.items()}
    return [(text, name, hit, released[text][name]) for text, hits in found.items() for name, hit in hits.items()]


def test_like_is_still_sure_of_what_is_there_and_of_nothing_else(pairs):
    """Its scores have all changed. The release was also fairly sure of A, which is only a mirror image of a."""
    for text, name, (score, *box), (old_score, *old_box) in pairs:
        if "like(" in text and (name != "A" or not 0.5 <= old_score < 0.9):
            assert (score >= 0.5) == (old_score >= 0.5), (text, name)
            if score >= 0.5 and text.count("like(") == 1:  # of several sure things, any may give the box
                places = [place(at) for at in range(3)] if name == "aaa" else [Box(*old_box)]
                assert max(Box(*box).overlap(it) for it in places) > 0.9, (text, name)


def test_the_other_leaves_answer_as_they_did(pairs):
    """The upgrade has trained a new model, so scores are only near those of the release."""
    for text, name, (score, *box), (old_score, *old_box) in pairs:
        if "like(" not in text:
            assert score == pytest.approx(old_score, abs=0.1), (text, name)
            if old_score >= 0.5:
                assert box == pytest.approx(old_box, abs=2 if old_score >= 0.9 else 15), (text, name)
