"""python -m benchmarks.floor [SUITE]: fail if quality has dropped, on synthetic scenes or on a part of `regions`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from skimage import data

from benchmarks.command_line import find_hits
from benchmarks.fitting.synthetic import BY_COLOR, make_suite
from benchmarks.fitting.things import resized
from benchmarks.scoring import figures_of, read_run
from benchmarks.suite import Query, Suite, read_suite
from benchmarks.tables import show
from coloseek_engine.imaging.synthetic import dead_leaves

# The least that is accepted of each mean over the tasks: a little under what was last measured.
_SYNTHETIC_FLOORS = {"mAP": 0.84, "boxed": 0.75, "recall": 0.71, "precision": 0.92}
_REGIONS_FLOORS = {"mAP": 0.87, "boxed": 0.72, "recall": 0.73, "precision": 0.92}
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


def synthetic_suite(folder: Path) -> Suite:
    """Made from other pictures, and with another seed, than the scenes that the verdict is fitted on."""
    rng = np.random.default_rng(1)
    photos = [resized(getattr(data, name)(), 420, 300) for name in ("astronaut", "chelsea", "coffee", "rocket")]
    make_suite(photos + [dead_leaves(rng, 400, 300) for _ in range(150)], folder, families=4, seed=1)
    suite = read_suite(folder)
    return replace(suite, queries=tuple(query for query in suite.queries if query.task != BY_COLOR))


def require(floors: dict[str, float], figures: dict[str, float]) -> None:
    if low := [name for name, floor in floors.items() if figures[name] < floor]:
        raise SystemExit(f"Too low: {', '.join(low)}")


def check(folder: Annotated[Path | None, typer.Argument()] = None) -> None:
    with TemporaryDirectory() as scratch:
        suite = quick_subset(read_suite(folder)) if folder else synthetic_suite(Path(scratch))
        find_hits(suite, run_file := Path(scratch, "run.jsonl"))
        figures = figures_of(suite.queries, read_run(run_file))
    floors = _REGIONS_FLOORS if folder else _SYNTHETIC_FLOORS
    show(f"{len(suite.images)} images, {len(suite.queries)} queries", figures | {"floor": floors}, ".3f")
    require(floors, figures["mean"])


if __name__ == "__main__":
    typer.run(check)
