"""Imports from a real S3 server on loopback."""

import uuid

import botocore.session
import pytest

from deploy.servers import S3
from tests.imaging.gallery import jpeg
from tests.services.backends import new_prefix

BUCKET = S3.BUCKET


@pytest.fixture
def bucket(s3_server, monkeypatch):
    new_prefix(s3_server, monkeypatch)
    return s3_server.client()


def test_a_prefix_is_kept_in_step(cli, bucket, make_folder):
    top, odd = f"my photos {uuid.uuid4().hex}", "旅行/50% off+[1]#.jpg"
    files = {"a.jpg": jpeg(0), odd: jpeg(1), "bare": jpeg(2), "notes.txt": b"hi", ".DS_Store": b"x", "empty.jpg": b""}
    for key, content in files.items():
        bucket.put(f"{top}/{key}", content)
    bucket.put(f"{top}-other/x.jpg", jpeg(3))
    source = f"s3://{BUCKET}/{top}"
    assert cli.index(source) == {"added": 3, "failed": 1, "ignored": 1}
    assert cli.found(make_folder({"1.jpg": 1}) / "1.jpg").keys() == {odd}

    bucket.put(f"{top}/a.jpg", jpeg(4))
    bucket.delete([f"{top}/{key}" for key in ("bare", "notes.txt", "empty.jpg")])
    assert cli.index(f"{source}/") == {"changed": 1, "removed": 1, "skipped": 1}

    cli.json("labels", "add", "mine", "a.jpg")
    bucket.rename(f"{top}/a.jpg", f"{top}/new/a.jpg")
    assert cli.index(source, "--prefix", "s3") == {"moved": 2}
    assert cli.json("get", "s3/new/a.jpg")[0]["labels"][0]["name"] == "mine"


def test_wrong_credentials_get_one_line_without_them(cli, bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    refusal = cli.refusal("index", f"s3://{BUCKET}/photos")
    assert "signature" in refusal and "wrong-secret" not in refusal


def test_a_key_that_is_no_path_is_imported_with_the_others(cli, bucket):
    top, client = uuid.uuid4().hex, botocore.session.get_session().create_client("s3")
    for number, key in enumerate(["a.jpg", "tab\t.jpg", "two//slashes.jpg"]):
        client.put_object(Bucket=BUCKET, Key=f"{top}/{key}", Body=jpeg(number))
    assert cli.index(f"s3://{BUCKET}/{top}") == {"added": 3}
    assert "tab\t.jpg" in cli.ids()
