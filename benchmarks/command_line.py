"""Run ColoSeek over a suite as a user would, through its command line, and count the CPU time of every process."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.costs import Costs
from benchmarks.scoring import DEPTH
from benchmarks.suite import Query, Suite
from deploy.stack import running_stack

FORMS = ("embedded", "redis")
_COMMAND = (sys.executable, "-m", "coloseek_services.cli")


def run_coloseek(form: str, suite: Suite, run_file: Path) -> Costs:
    _compile_kernels()
    with TemporaryDirectory() as scratch, _target(form, Path(scratch, "data")) as target:
        batch, first = Path(scratch, "batch.jsonl"), Path(scratch, "first.jsonl")
        _write_batch(suite.queries, batch)
        _write_batch(suite.queries[:1], first)

        indexing, _ = _timed("index", _write_list(suite, Path(scratch, "images.jsonl")), "--strict", *target)
        top_100, run = _timed("search", "--batch", batch, "--top", DEPTH, *target)
        top_20, _ = _timed("search", "--batch", batch, "--top", 20, *target)
        start_up, _ = _timed("search", "--batch", first, *target)
        index_bytes = json.loads(_timed("status", *target)[1])["index_bytes"]
    run_file.write_text(run)
    images, queries = len(suite.images), len(suite.queries)
    return Costs(indexing / images, top_20 / queries, top_100 / queries, index_bytes / images, start_up)


def _compile_kernels() -> None:
    """An installation does this once, so it is no part of indexing."""
    subprocess.run([sys.executable, "-c", "from coloseek.search.warmup import warm_up; warm_up()"], check=True)


@contextmanager
def _target(form: str, data: Path) -> Iterator[tuple[str, str]]:
    if form == "embedded":
        yield "--data", str(data)
    else:
        with running_stack(data) as stack:
            yield "--server", stack.address


def _timed(*arguments: object) -> tuple[float, str]:
    """The CPU milliseconds that a command causes, in itself and in the servers, and what it prints."""
    before = _descendants_cpu_seconds()
    done = subprocess.run([*_COMMAND, *map(str, arguments), "--json"], stdout=subprocess.PIPE, text=True, check=True)
    return 1000 * (_descendants_cpu_seconds() - before), done.stdout


def _descendants_cpu_seconds() -> float:
    """Of the living, and of the dead, whose time passes to the parent that waited for them."""
    own = psutil.Process().cpu_times()
    total = own.children_user + own.children_system
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times = child.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def _write_list(suite: Suite, path: Path) -> Path:
    """A list in place of the folder, because a suite may be a subset of it."""
    lines = ({"id": image_id, "file": str(file.resolve())} for image_id, file in suite.images.items())
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def _write_batch(queries: Sequence[Query], path: Path) -> None:
    with path.open("w") as batch:
        for query in queries:
            examples = [
                {"file": str(one.file.resolve()), "box": astuple(one.box) if one.box else None}
                for one in query.examples
            ]
            print(json.dumps({"id": query.id, "examples": examples, "exclude": sorted(query.exclude)}), file=batch)
