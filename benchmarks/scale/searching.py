"""A served collection under a suite's own queries: quality, time, and time while an import runs."""

import itertools
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.command_line import descendants_cpu_seconds
from benchmarks.scale.importing import Figures
from benchmarks.scale.interfaces import milliseconds
from benchmarks.scale.operations import TOP
from benchmarks.scoring import DEPTH, RunHit, score_run
from benchmarks.suite import Query
from coloseek import Client, example, like
from coloseek.query.tree import Query as Tree
from deploy.stack import COMMAND

_PAUSE_SECONDS = 0.02  # between searches, so that slow spells get their share of them
_BUSY = "busy"


def as_like(query: Query) -> Tree:
    return like(*(example(one.file, box=one.box) for one in query.examples))


def measure_like(client: Client, queries: Sequence[Query]) -> Figures:
    run = {
        query.id: [
            RunHit(hit.image_id, hit.score, hit.box)
            for hit in client.search(as_like(query), DEPTH, exclude=query.exclude).hits
        ]
        for query in queries
    }
    trees = list(map(as_like, queries))
    before = descendants_cpu_seconds()
    times = [milliseconds(partial(client.search, tree, TOP)) for tree in trees]
    return {f"mAP, {task}": quality.map for task, quality in score_run(queries, run).items()} | {
        "like, server's CPU ms": 1000 * (descendants_cpu_seconds() - before) / len(trees),
        "like, mean ms": float(np.mean(times)),
    }


def searches_per_second(client: Client, queries: Sequence[Query], callers: int) -> float:
    trees = list(map(as_like, queries))
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(partial(client.search, top=TOP), trees[:50]))
        return 1000 * len(trees) / milliseconds(lambda: list(pool.map(partial(client.search, top=TOP), trees)))


def measure_during_import(client: Client, address: str, queries: Sequence[Query], folder: Path) -> Figures:
    """The images go into the collection that is searched, and are deleted afterwards."""
    trees = [as_like(queries[number]) for number in np.random.default_rng(0).permutation(len(queries))]

    def paced(tree: Tree) -> float:
        time.sleep(_PAUSE_SECONDS)
        return milliseconds(partial(client.search, tree, TOP))

    idle = list(map(paced, trees))
    command = [*COMMAND, "index", str(folder), "--prefix", _BUSY, "--server", address]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as importer:
        busy = list(map(paced, itertools.takewhile(lambda _: importer.poll() is None, itertools.cycle(trees))))
    client.delete(f"{_BUSY}/{path.relative_to(folder).as_posix()}" for path in folder.rglob("*") if path.is_file())
    client.wait(settled=True)
    return {
        "like, p99 ms at rest": float(np.percentile(idle, 99)),
        "like, p99 ms in an import": float(np.percentile(busy, 99)),
    }
