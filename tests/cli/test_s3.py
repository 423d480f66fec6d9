"""Imports from a real S3 server on loopback: SeaweedFS, whose `weed` must be on the PATH."""

import json
import os
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import ExitStack

import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.imaging.gallery import jpeg

KEY, SECRET, BUCKET = "test-key", "test-secret", "pictures"
pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    with ExitStack() as held:
        ports = {
            f"{part}.port{kind}": held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "master.peers": "none",  # or it waits 20 s for an election
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 16,
        "volume.minFreeSpace": "10MiB",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.sock",
        "filer.localSocket": "filer.sock",
    }
    command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as process:
        try:
            url = f"http://127.0.0.1:{ports['s3.port']}"
            while not accepts_a_file(url):
                assert process.poll() is None, (folder / "log").read_text()
                time.sleep(0.2)
            yield url
        finally:
            process.kill()


def open_bucket(url):
    options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
    return S3Store(BUCKET, endpoint=url, access_key_id=KEY, secret_access_key=SECRET, **options)


def accepts_a_file(url):
    try:
        return open_bucket(url).put("ready", b"ready")  # SeaweedFS makes the bucket on the first write
    except (BaseError, OSError):
        return False


@pytest.fixture
def bucket(endpoint, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    return open_bucket(endpoint)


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


def test_wrong_credentials_get_one_line_without_them(cli, bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    refusal = cli.refusal("index", f"s3://{BUCKET}/photos")
    assert "signature" in refusal and "wrong-secret" not in refusal
