"""Run ColoSeek over a suite as a user would, through its command line, and count the CPU time of every process."""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import psutil

from benchmarks.costs import Costs
from benchmarks.scoring import DEPTH
from benchmarks.suite import Query, Suite
from deploy.stack import COMMAND, running_stack

FORMS = ("embedded", "redis", "network")  # the last is embedded, with dinov2-small


def run_coloseek(form: str, suite: Suite, run_file: Path) -> Costs:
    compile_kernels()
    with TemporaryDirectory() as scratch, _target(form, Path(scratch, "data")) as target:
        indexing = index_images(suite, [*target, *["--network", "dinov2-small"] * (form == "network")])
        top_100, run = _search(suite.queries, DEPTH, target)
        top_20, _ = _search(suite.queries, 20, target)
        start_up, _ = _search(suite.queries[:1], 20, target)
        index_bytes = json.loads(timed("status", *target)[1])["index_bytes"]
    run_file.write_text(run)
    images, queries = len(suite.images), len(suite.queries)
    per_search = [(total - start_up) / max(queries - 1, 1) for total in (top_20, top_100)]
    return Costs(indexing / images, per_search[0], per_search[1], index_bytes / images, start_up)


def find_hits(suite: Suite, run_file: Path) -> None:
    """Only the run, in the embedded form."""
    with TemporaryDirectory() as data, _target("embedded", Path(data)) as target:
        index_images(suite, target)
        run_file.write_text(_search(suite.queries, DEPTH, target)[1])


def index_images(suite: Suite, target: Sequence[str]) -> float:
    """From a list in place of the folder, because a suite may be a subset of it."""
    lines = [{"id": image_id, "file": str(file.resolve())} for image_id, file in suite.images.items()]
    with _jsonl(lines) as images:
        return timed("index", images, "--strict", *target)[0]


def _search(queries: Sequence[Query], top: int, target: Sequence[str]) -> tuple[float, str]:
    with _jsonl(map(_batch_line, queries)) as batch:
        return timed("search", "--batch", batch, "--top", top, *target)


def compile_kernels() -> None:
    """An installation does this once, so it is no part of indexing."""
    subprocess.run([sys.executable, "-c", "from coloseek_engine.warmup import warm_up; warm_up()"], check=True)


@contextmanager
def _target(form: str, data: Path) -> Iterator[tuple[str, str]]:
    if form != "redis":
        yield "--data", str(data)
    else:
        with running_stack(data) as stack:
            yield "--server", stack.address


def timed(*arguments: object) -> tuple[float, str]:
    """The CPU milliseconds that a command causes, in itself and in the servers, and what it prints."""
    before = descendants_cpu_seconds()
    done = subprocess.run([*COMMAND, *map(str, arguments), "--json"], stdout=subprocess.PIPE, text=True, check=True)
    return 1000 * (descendants_cpu_seconds() - before), done.stdout


def descendants_cpu_seconds() -> float:
    """Of the living, and of the dead, whose time passes to the parent that waited for them."""
    own = psutil.Process().cpu_times()
    total = own.children_user + own.children_system
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times = child.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def _batch_line(query: Query) -> dict[str, object]:
    examples = [{"file": str(one.file.resolve()), "box": one.box and astuple(one.box)} for one in query.examples]
    return {"id": query.id, "examples": examples, "exclude": sorted(query.exclude)}


@contextmanager
def _jsonl(lines: Iterable[object]) -> Iterator[str]:
    with NamedTemporaryFile("w", suffix=".jsonl") as file:
        print(*map(json.dumps, lines), sep="\n", file=file, flush=True)
        yield file.name
