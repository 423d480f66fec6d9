"""python -m benchmarks.floor SUITE: fail if quality on a fixed part of the `regions` suite has dropped."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.command_line import find_hits
from benchmarks.scoring import Quality, read_run, score_run
from benchmarks.suite import Query, Suite, read_suite

# (task, figure) -> the least that is accepted: a little under what was last measured.
FLOORS = {
    ("mean", "map"): 0.83,
    ("mean", "boxed_map"): 0.69,
}
_QUERIES_PER_TASK = 30
_DISTRACTOR_STEP = 4


def quick_subset(suite: Suite) -> Suite:
    """Evenly spaced queries of each task, the images that they ask for, and every fourth of the others."""
    by_task: dict[str, list[Query]] = {}
    for query in suite.queries:
        by_task.setdefault(query.task, []).append(query)
    queries = tuple(query for group in by_task.values() for query in group[:: max(1, len(group) // _QUERIES_PER_TASK)])
    kept = {image_id for query in queries for image_id in query.relevant} | set(list(suite.images)[::_DISTRACTOR_STEP])
    return replace(suite, queries=queries, images={key: path for key, path in suite.images.items() if key in kept})


def reaches_floors(quality: Mapping[str, Quality]) -> bool:
    """Print each figure beside its floor."""
    reached = []
    for (task, figure), floor in FLOORS.items():
        value = getattr(quality[task], figure)
        reached.append(value >= floor)
        print(f"{task:8} {figure:10} {value:.3f}  floor {floor:.2f}  {'ok' if reached[-1] else 'TOO LOW'}")
    return all(reached)


def check(folder: Path) -> None:
    suite = quick_subset(read_suite(folder))
    print(f"{len(suite.images)} images, {len(suite.queries)} queries")
    with TemporaryDirectory() as scratch:
        run_file = Path(scratch, "run.jsonl")
        find_hits(suite, run_file)
        if not reaches_floors(score_run(suite.queries, read_run(run_file))):
            raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(check)
