"""python -m benchmarks.scale SUITE WORK: time everything, through every interface, as the collection grows."""

import json
import shutil
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer

from benchmarks.command_line import compile_kernels
from benchmarks.peers.running import run_peer
from benchmarks.scale.growing import grown
from benchmarks.scale.importing import Figures, import_suite
from benchmarks.scale.interfaces import INTERFACES, RecordingClient, time_command, time_operations
from benchmarks.scale.machine import measure_cores, measure_overhead
from benchmarks.scale.operations import LABEL, VECTOR, operations, writes
from benchmarks.scale.searching import measure_during_import, measure_like
from benchmarks.scale.server import Server, serving
from benchmarks.scoring import read_run, score_run
from benchmarks.suite import Suite, read_suite
from coloseek_services.cli.render.output import say, say_columns

_SIZES, _SLOW_PARTS_SIZE = [2_000, 20_000, 100_000], 20_000
_PARTS = ["like", "calls", "start", "busy", "overhead", "cores", "sift"]
_ROUNDS, _COMMAND_ROUNDS = 21, 3
_VECTOR_LENGTH = 512


def main(
    folder: Annotated[Path, typer.Argument(metavar="SUITE", exists=True)],
    work: Annotated[Path, typer.Argument(help="Keeps the generated images and the indexes; about 10 GB.")],
    sizes: Annotated[list[int], typer.Option("--size", help="Below the suite's own size, the suite.")] = _SIZES,
    parts: Annotated[list[str], typer.Option("--part", help="Besides indexing.")] = _PARTS,
) -> None:
    """A size is indexed only once. Remove WORK/SIZE.json to do it again."""
    base = read_suite(folder)
    work.mkdir(parents=True, exist_ok=True)
    compile_kernels()
    for size in sizes:
        suite = grown(base, size, work / "generated")
        data = work / str(size)
        say()
        say(f"{len(suite.images):,} images, {len(suite.images) - len(base.images):,} of them generated")
        _say(_indexed(suite, data))
        with serving(data) as server, RecordingClient(server.address) as client:
            if "like" in parts:
                _say(measure_like(client, suite.queries))
            if "calls" in parts:
                _say_calls(server, client, suite)
            if "busy" in parts:
                _say(measure_during_import(client, server.address, suite.queries, folder / "images"))
        if "start" in parts:
            _say(_start_up(suite, data))
        if "overhead" in parts and size <= len(base.images):
            _say(measure_overhead(suite, data))
        if "cores" in parts and size <= _SLOW_PARTS_SIZE:
            _say(measure_cores(suite, work))
        if "sift" in parts and size <= _SLOW_PARTS_SIZE:
            _say(_sift(suite, work / "sift.jsonl"))


def _indexed(suite: Suite, data: Path) -> Figures:
    record = data.with_suffix(".json")
    if not record.exists():
        shutil.rmtree(data, ignore_errors=True)
        record.write_text(json.dumps(import_suite(suite, data)))
    return dict(json.loads(record.read_text()))


def _say_calls(server: Server, client: RecordingClient, suite: Suite) -> None:
    rng = np.random.default_rng(0)
    ids = list(suite.images)
    times = defaultdict(list)
    client.label(dict.fromkeys(ids[::100], LABEL))
    client.declare_vector(VECTOR, _VECTOR_LENGTH)
    client.set_vectors(VECTOR, dict(zip(ids, rng.standard_normal((len(ids), _VECTOR_LENGTH)), strict=True)))
    with TemporaryDirectory() as scratch:
        for number, query in enumerate(suite.queries[:: max(1, len(suite.queries) // _ROUNDS)][:_ROUNDS]):
            chosen = [ids[at] for at in rng.choice(len(ids), 100, replace=False)]
            for group in (operations(client, query, chosen, Path(scratch)), writes(client, query, Path(scratch))):
                for key, took in time_operations(server, client, group, number < _COMMAND_ROUNDS).items():
                    times[key].append(took)
    rows = [
        [name, *(f"{np.median(times[name, way]):.1f}" if (name, way) in times else "-" for way in INTERFACES)]
        for name in dict.fromkeys(name for name, _ in times)
    ]
    say_columns([["median ms", *INTERFACES], *rows], right=range(1, 1 + len(INTERFACES)))


def _start_up(suite: Suite, data: Path) -> Figures:
    one_off = "search", str(suite.queries[0].examples[0].file), "--data", str(data)
    commands = {"--help, ms": ("--help",), "one-off search, ms": one_off}
    return {name: float(np.median([time_command(*words) for _ in range(5)])) for name, words in commands.items()}


def _sift(suite: Suite, run_file: Path) -> Figures:
    costs = run_peer("sift", suite, run_file)
    return {
        "SIFT indexing, CPU ms per image": costs.index_ms_per_image,
        "SIFT search, CPU ms": costs.search_ms_top_20,
        "SIFT index, bytes per image": costs.index_bytes_per_image,
        "SIFT mAP, mean": score_run(suite.queries, read_run(run_file))["mean"].map,
    }


def _say(figures: Figures) -> None:
    for name, value in figures.items():
        say(f"{name:44} {value:12,.{3 if 'mAP' in name else 1}f}")


if __name__ == "__main__":
    typer.run(main)
