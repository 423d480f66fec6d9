"""python -m benchmarks.fitting SUITE... --photos FOLDER...: refit the verdict, and cross-validate it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, get_args

import numpy as np
import typer

from benchmarks.fitting.labelling import FOLDS, Labelled, folds_of, label, together
from benchmarks.fitting.network import fit_network
from benchmarks.fitting.scenes import unsought_photos
from benchmarks.fitting.synthetic import BY_COLOR, make_suite
from benchmarks.in_process import allowed_for, examples_of, find, index_suite
from benchmarks.scoring import DEPTH, figures_of
from benchmarks.suite import Suite, read_suite
from benchmarks.tables import show
from coloseek_engine.search.like import Aspect
from coloseek_engine.search.like.verdict import STAGES, WEIGHTS, Verdict
from coloseek_engine.snapshot import Snapshot

_SYNTHETIC_WEIGHT = 0.4  # of one of its tasks, where a real one has 1
_COLOR_EMPHASIS = 6


def fit(data: Labelled, by: Aspect) -> dict[str, Any]:
    emphasis = np.where(data.tasks == BY_COLOR, _COLOR_EMPHASIS * (by == "color"), 1)
    data = replace(data, weights=emphasis * data.weights)
    return {stage: fit_network(data, by, stage) for stage in STAGES}


def cross_validate(data: Labelled, indexed: Sequence[tuple[Suite, Snapshot]]) -> None:
    """Search for each query with a verdict that was fitted without its brand, video, place or photo."""
    verdicts = [Verdict.from_json(fit(data.take(data.folds != fold), "both"), "both") for fold in range(FOLDS)]
    for suite, snapshot in indexed:
        run = {
            query.id: find(snapshot, examples_of(query), DEPTH, allowed_for(snapshot, query), verdicts[fold])
            for query, fold in zip(suite.queries, folds_of(suite.queries), strict=True)
        }
        show(suite.folder.name, figures_of(suite.queries, run), ".3f")


def main(
    suites: list[Path],
    photos: Annotated[list[str], typer.Option(help="Folders below the first suite's images/, for synthetic scenes.")],
    families: int = 60,
) -> None:
    indexed = [(suite, index_suite(suite)) for suite in map(read_suite, suites)]
    parts = [label(suite, snapshot, 1, 2 * DEPTH) for suite, snapshot in indexed]
    with TemporaryDirectory() as folder:
        make_suite(unsought_photos(suites[0], photos), Path(folder), families, seed=0)
        synthetic = read_suite(Path(folder))
        data = together([*parts, label(synthetic, index_suite(synthetic), _SYNTHETIC_WEIGHT, DEPTH)])
    WEIGHTS.write_text(json.dumps({by: fit(data, by) for by in get_args(Aspect)}).replace('], "', '],\n"') + "\n")
    typer.echo(f"Fitted on {len(data.weights):,} queries; wrote {WEIGHTS}")
    cross_validate(data, indexed)


if __name__ == "__main__":
    typer.run(main)
