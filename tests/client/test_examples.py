"""The programs in examples/, run as their users would."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from coloseek import Box, like
from tests.client.relay import relaying
from tests.imaging.gallery import PART, jpeg
from tests.services.processes import environment, serving

EXAMPLES = Path(__file__).parents[2] / "examples"
TOKEN = "node-token-0123456789"
needs_node = pytest.mark.skipif(
    not (shutil.which("node") and (EXAMPLES / "node/node_modules").exists()),
    reason="needs node and the example's packages",
)


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """0.jpg to 3.jpg, in the current folder."""
    monkeypatch.chdir(tmp_path)
    names = [f"{number}.jpg" for number in range(4)]
    for number, name in enumerate(names):
        Path(name).write_bytes(jpeg(number))
    return names


def run(*command, **settings):
    return subprocess.run(list(map(str, command)), env=environment(**settings), capture_output=True, text=True)


def node(server, *arguments, **settings):
    return run("node", EXAMPLES / "node/main.js", "--server", server, *arguments, **settings)


@needs_node
def test_node_adds_and_finds_what_python_finds(server, client, photos):
    Path("notes.jpg").write_text("no picture")
    done = node(server, "--collection", client.collection, "--example", "1.jpg", "--box", PART, *photos, "notes.jpg")
    assert done.returncode == 0, done.stderr
    assert "notes.jpg: " in done.stderr
    best = json.loads(done.stdout.splitlines()[0])
    assert best["imageId"] == "1.jpg" and Box(**best["box"]).overlap(PART) > 0.8

    client.wait(settled=True)
    done = node(server, "--collection", client.collection, "--example", "1.jpg", "--box", PART)
    hits = [(hit["imageId"], hit["score"], Box(**hit["box"])) for hit in map(json.loads, done.stdout.splitlines())]
    assert hits == [(hit.image_id, hit.score, hit.box) for hit in client.search(like("1.jpg", box=PART)).hits]

    refused = node(server, "--collection", client.collection, "--example", "notes.jpg")
    assert refused.returncode == 1 and refused.stderr.startswith("UNREADABLE_IMAGE: ")


@needs_node
def test_node_sends_its_token(photos):
    Path("tokens").write_text(f"read {TOKEN}")
    with serving("data", tokens_file="tokens") as guarded:
        assert node(guarded.address, "--example", "0.jpg").stderr.startswith("UNAUTHENTICATED: ")
        assert node(guarded.address, "--example", "0.jpg", token=TOKEN).stderr.startswith("NOT_FOUND: ")


def test_the_shop_fuses_and_can_do_without(server, client, photos):
    titles = {"0.jpg": "Red cup", "1.jpg": "Poster", "2.jpg": "Cup stand", "3.jpg": "Slide", "new": "Tall red cup"}
    lines = [json.dumps({"id": name, "metadata": {"title": title}}) for name, title in titles.items()]
    Path("products.jsonl").write_text("\n".join(lines))
    client.add({name: name for name in photos}, wait=True)

    def shop(address, words, timeout=120):
        options = "--server", address, "--collection", client.collection, "--timeout", timeout
        done = run(sys.executable, EXAMPLES / "fusion/shop.py", "products.jsonl", words, "1.jpg", *options)
        assert done.returncode == 0, done.stderr
        return [line.split()[0] for line in done.stdout.splitlines()]

    first, *others = shop(server, 'red "cup')
    assert (first, sorted(others)) == ("1.jpg", ["0.jpg", "2.jpg", "new"])
    assert shop(server, "") == ["1.jpg"]
    with relaying(server) as relay:
        relay.hold = {"Search"}
        assert shop(relay.address, "red cup", timeout=0.2) == ["0.jpg", "new", "2.jpg"]
