"""grpcurl needs no proto files: the server describes itself."""

import base64
import json
import shutil
import subprocess

import pytest

from tests.imaging.gallery import jpeg

pytestmark = pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")


def grpcurl(server, *arguments, request=None):
    options = [] if request is None else ["-d", "@"]
    command = ["grpcurl", "-plaintext", *options, server, *arguments]
    return subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)


def test_every_service_is_described(server):
    described = grpcurl(server, "describe")
    assert described.returncode == 0, described.stderr
    for name in ("Query", "Extraction", "Training", "Indexing"):
        assert f"service {name}Service" in described.stdout


def test_adding_searching_scoring_and_an_error_with_its_reason(server, client):
    def call(method, **fields):
        request = {"collection": client.collection, **fields}
        return grpcurl(server, f"coloseek.v1.QueryService/{method}", request=request)

    data = base64.b64encode(jpeg(0)).decode()
    assert call("AddImages", images=[{"id": "a", "data": data}], create_collection=True, wait=True).returncode == 0
    query = {"like": {"examples": [{"image_id": "a", "box": {"x": 60, "y": 40, "width": 150, "height": 120}}]}}
    [hit] = json.loads(call("Search", query=query).stdout)["hits"]
    assert hit["image_id"] == "a" and hit["score"] >= 0.5
    known, unknown = json.loads(call("Score", query=query, ids=["a", "b"]).stdout)["results"]
    assert (known["hit"], unknown["failure"]["reason"]) == (hit, "NOT_FOUND")

    refused = call("Search", query={"like": {"examples": [{"data": "AAAA"}]}})
    assert "InvalidArgument" in refused.stderr and '"reason": "UNREADABLE_IMAGE"' in refused.stderr
