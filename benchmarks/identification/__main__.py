"""python -m benchmarks.identification SUITE"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.identification.systems import Library, Sift
from benchmarks.identification.trials import Trial, catalog_of, photos_of, photos_without, shelf
from benchmarks.in_process import examples_of, find
from benchmarks.suite import Suite, read_suite
from benchmarks.tables import Table, show
from coloseek.types.hits import SURE_SCORE
from coloseek.types.identification import Identified

System = Callable[[bytes], Sequence[Identified]]
_PRODUCTS = "cover", "package"
_UNRELATED, _SHELVES, _DISTRACTORS, _TIMED = 300, 40, 1000, 100
_FALSE_ALARMS = 0.02


def measure(
    folder: Annotated[Path, typer.Argument(metavar="SUITE", exists=True, help="Has tasks cover, package and logo.")],
    size: Annotated[int, typer.Option(min=2 * _DISTRACTORS, help="Stored images, for the cost.")] = 20_000,
    part: Annotated[Literal["all", "coloseek", "sift", "cost"], typer.Option(help="What to measure.")] = "all",
    network: Annotated[str, typer.Option(help="A pretrained network, for ColoSeek's quality.")] = "",
) -> None:
    """How often the right stored image is named, beside the SIFT peer; and what a photo costs, beside `like`."""
    suite = read_suite(folder)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        if part in ("all", "coloseek"):
            show("Share of photos", {"ColoSeek": quality(suite, partial(Library.of, network=network), SURE_SCORE)})
        if part in ("all", "sift"):
            show("Share of photos", {"SIFT": quality(suite, Sift)})
        if part in ("all", "cost"):
            show(f"At {size:,} images", costs(suite, size))


def quality(suite: Suite, make: Callable[[Mapping[str, Path]], System], sure: float | None = None) -> dict[str, float]:
    """A system whose scores have no `sure` one gets the lowest that 2% of the unrelated photos reach."""
    rng = np.random.default_rng(0)
    others = photos_without(suite, *_PRODUCTS)
    products, logos = make(catalog_of(suite, *_PRODUCTS)), make(catalog_of(suite, "logo"))
    unrelated = [products(others[number].read_bytes()) for number in rng.permutation(len(others))[:_UNRELATED]]
    alarms = np.array([hits[0].score if hits else 0 for hits in unrelated])
    sure = sure or float(np.quantile(alarms, 1 - _FALSE_ALARMS))
    figures = {task: _first(products, photos_of(suite, task), sure) for task in _PRODUCTS}
    shelves = [shelf(catalog_of(suite, "cover"), others, rng) for _ in range(_SHELVES)]
    return {task: float(np.mean(right)) for task, right in figures.items()} | {
        "both": float(np.mean(np.concatenate(list(figures.values())))),
        "unrelated": float(np.mean(alarms >= sure)),
        "logo": float(np.mean(_first(logos, photos_of(suite, "logo"), 0))),
        "shelves": float(np.mean([_boxed(products(it.photo), it, sure) for it in shelves])),
    }


def costs(suite: Suite, size: int) -> Table:
    """CPU time from a file's bytes to the hits. No stored image is prepared beforehand."""
    rng = np.random.default_rng(0)
    others = photos_without(suite, *_PRODUCTS)
    catalog = catalog_of(suite, *_PRODUCTS)
    others = [others[number] for number in rng.permutation(len(others))]
    library = Library.of(catalog | {str(path): path for path in others[:_DISTRACTORS]}).grown(len(catalog), size)
    library, table = replace(library, remembers=False), {}
    products = [trial for task in _PRODUCTS for trial in photos_of(suite, task)]
    queries = suite.queries[:: len(suite.queries) // _TIMED]
    find(library.snapshot, examples_of(queries[0]), 20)  # which loads the kernels
    start = time.process_time()
    for query in queries:
        find(library.snapshot, examples_of(query), 20)
    table["`like`, 20 hits"] = {"CPU ms": (like_ms := 1000 * (time.process_time() - start) / len(queries))}
    for name, trials in {
        "a product": products[:: len(products) // _TIMED],
        "nothing known": [Trial(path.read_bytes(), {}) for path in others[_DISTRACTORS:][:_TIMED]],
        "a shelf": [shelf(catalog_of(suite, "cover"), others[_DISTRACTORS:], rng) for _ in range(_SHELVES)],
    }.items():
        start = time.process_time()
        answers = [library(trial.photo) for trial in trials]
        ms = 1000 * (time.process_time() - start) / len(trials)
        table[name] = {"CPU ms": ms, "searches": ms / like_ms}
        if trials[0].shown:
            judge = _boxed if any(trials[0].shown.values()) else _is_first
            table[name]["found"] = float(np.mean([judge(*it, SURE_SCORE) for it in zip(answers, trials, strict=True)]))
    return table


def _first(system: System, trials: Sequence[Trial], sure: float) -> list[bool]:
    return [_is_first(system(trial.photo), trial, sure) for trial in trials]


def _is_first(hits: Sequence[Identified], trial: Trial, sure: float) -> bool:
    return bool(hits) and hits[0].image_id in trial.shown and hits[0].score >= sure


def _boxed(hits: Sequence[Identified], trial: Trial, sure: float) -> float:
    """The share of the things in the photo that have a sure hit with the right box."""
    found = [
        hit
        for hit in hits
        if hit.score >= sure and (box := trial.shown.get(hit.image_id)) and box.overlap(hit.box) >= 0.5
    ]
    return len(found) / len(trial.shown)


if __name__ == "__main__":
    typer.run(measure)
