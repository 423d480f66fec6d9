import json
import os
import sys
import uuid
from dataclasses import dataclass

import pytest

from coloseek import Box
from coloseek_services.cli.main import main
from tests.imaging.gallery import PART, jpeg


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Cli:
    """Runs commands in this process, against a collection of the test's own on the shared server."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["coloseek", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *self._capsys.readouterr())

    def json(self, *arguments):
        outcome = self(*arguments, "--json")
        assert outcome.status == 0, outcome.err
        return [json.loads(line) for line in outcome.out.splitlines()]

    def refusal(self, *arguments):
        outcome = self(*arguments)
        assert outcome.status != 0
        [line] = outcome.err.splitlines()
        assert line.startswith("error: ")
        return line

    def index(self, *arguments):
        """The counts that are not zero."""
        [report] = self.json("index", *arguments)
        return {name: count for name, count in report.items() if isinstance(count, int) and count}

    def ids(self):
        return {image["id"] for image in self.json("list", "--state", "searchable")}

    def found(self, example, *arguments, box=PART):
        """The boxes of the sure hits, by id."""
        [answer] = self.json("search", example, "--box", box, "--top", 100, *arguments)
        return {hit["image_id"]: Box(**hit["box"]) for hit in answer["hits"] if hit["score"] >= 0.5}


@pytest.fixture
def plain_cli(monkeypatch, capsys, tmp_path):
    """With no server and no variables, in an empty folder."""
    for name in list(os.environ):
        if name.startswith("COLOSEEK_"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return Cli(monkeypatch, capsys)


@pytest.fixture
def cli(server, plain_cli, monkeypatch):
    monkeypatch.setenv("COLOSEEK_SERVER", server)
    monkeypatch.setenv("COLOSEEK_COLLECTION", uuid.uuid4().hex)
    return plain_cli


@pytest.fixture
def make_folder(tmp_path):
    """Takes names, each with bytes or the number of a gallery photo."""

    def make(files, name="photos"):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        for file, content in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(jpeg(content) if isinstance(content, int) else content)
        return folder

    return make
