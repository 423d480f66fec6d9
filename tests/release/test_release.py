"""A data folder that 0.1.0 wrote opens whole, where it lies and after a move to a cluster."""

import json
import tarfile

import pytest

from coloseek import Client, like
from tests.imaging.gallery import jpeg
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


def test_the_pending_image_is_indexed(client):
    album = client.using("album")
    image = album.get(["pending"])["pending"]
    assert (image.metadata, [label.name for label in image.labels]) == ({"caption": "late"}, ["late"])
    assert [hit.image_id for hit in album.search(like(jpeg(3)), min_score=0.5).hits] == ["pending"]


def test_searches_answer_as_they_did(client):
    """The upgrade has trained a new model, so scores are only near those of the release."""
    for text, hits in answers(client).items():
        assert hits.keys() == RELEASED["answers"][text].keys(), text
        for image_id, (score, *box) in RELEASED["answers"][text].items():
            if score >= 0.5:
                assert hits[image_id][0] == pytest.approx(score, abs=0.1), (text, image_id)
                if text.count("like(") < 2:  # of several sure things, any may give the box
                    assert hits[image_id][1:] == pytest.approx(box, abs=2 if score >= 0.9 else 15), (text, image_id)
            else:
                assert hits[image_id][0] < 0.55, (text, image_id)
