"""python -m benchmarks.cores SUITE: what a second core gains, in wall time. Run it on an idle machine."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.command_line import compile_kernels, index_images
from benchmarks.scale.searching import searches_per_second
from benchmarks.scale.server import serving
from benchmarks.suite import Suite, read_suite
from coloseek import Client
from coloseek_services.cli.render.output import say_columns


def main(folder: Path) -> None:
    """The command line, the callers and the server all share the cores."""
    suite = read_suite(folder)
    cores = sorted(os.sched_getaffinity(0))
    compile_kernels()
    one, two = (_rates(suite, cores[:count]) for count in (1, 2))
    rows = [(name, f"{one[name]:.1f}", f"{two[name]:.1f}", f"{two[name] / one[name]:.2f}") for name in one]
    say_columns([("each second", "one core", "two", "gain"), *rows], right=(1, 2, 3))


def _rates(suite: Suite, cores: list[int]) -> dict[str, float]:
    os.sched_setaffinity(0, cores)  # which new threads and processes inherit
    with TemporaryDirectory() as data:
        start = time.monotonic()
        index_images(suite, ("--data", data))
        rates = {"images indexed": len(suite.images) / (time.monotonic() - start)}
        with serving(Path(data)) as server, Client(server.address) as client:
            return rates | {"searches": searches_per_second(client, suite.queries, 2 * len(cores))}


if __name__ == "__main__":
    typer.run(main)
