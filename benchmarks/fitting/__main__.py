"""python -m benchmarks.fitting SUITE... --photos FOLDER...: refit the verdict, and cross-validate it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, get_args

import numpy as np
import typer

from benchmarks.fitting.labelling import FOLDS, Labelled, folds_of, label, label_opinions, together
from benchmarks.fitting.network import Plan, fit_network
from benchmarks.fitting.scenes import unsought_photos
from benchmarks.fitting.synthetic import BY_COLOR, make_suite
from benchmarks.in_process import allowed_for, examples_of, find, index_suite
from benchmarks.scoring import DEPTH, figures_of
from benchmarks.suite import Suite, read_suite
from benchmarks.tables import show
from coloseek_engine.search.like import Aspect, second_opinion, verdict
from coloseek_engine.search.like.second_opinion import OPINION_EVIDENCE, SecondOpinion
from coloseek_engine.search.like.verdict import STAGES, Verdict, poses_by
from coloseek_engine.snapshot import Snapshot

Indexed = tuple[Suite, Snapshot]

# Of one synthetic task, where a real one has 1. Synthetic things mean little to a pretrained network.
_SYNTHETIC_WEIGHT, _SYNTHETIC_OPINION_WEIGHT = 0.4, 0.3
_COLOR_EMPHASIS = 6
_PLANS = {"windows": Plan(), "pixels": Plan(members=3)}
_OPINION_PLAN = Plan(4, 16, 500, 0.025, 1e-3, 0.75, is_added=True)


def fit(data: Labelled, by: Aspect) -> dict[str, Any]:
    emphasis = np.where(data.tasks == BY_COLOR, _COLOR_EMPHASIS * (by == "color"), 1)
    data = replace(data, weights=emphasis * data.weights)
    return {stage: fit_network(data, kinds, by, poses_by(by), _PLANS[stage]) for stage, kinds in STAGES.items()}


def fit_opinion(data: Labelled) -> dict[str, Any]:
    return fit_network(data.take(data.tasks != BY_COLOR), OPINION_EVIDENCE, "both", [0], _OPINION_PLAN)


def cross_validate(real: Sequence[Indexed], verdicts: Sequence[Verdict], opinions: Sequence[SecondOpinion]) -> None:
    """Search for each query with weights that were fitted without its brand, video, place or photo."""
    for suite, snapshot in real:
        run = {}
        for query, fold in zip(suite.queries, folds_of(suite.queries), strict=True):
            views = examples_of(query, snapshot.model if opinions else None)
            opinion = opinions[fold] if opinions else None
            run[query.id] = find(snapshot, views, DEPTH, allowed_for(snapshot, query), verdicts[fold], opinion)
        show(suite.folder.name + ", with the network" * bool(opinions), figures_of(suite.queries, run), ".3f")


def refit_verdict(real: Sequence[Indexed], synthetic: Indexed) -> list[Verdict]:
    """Returns a verdict for each fold, fitted without it."""
    data = together([*(label(*it, 1, 2 * DEPTH) for it in real), label(*synthetic, _SYNTHETIC_WEIGHT, DEPTH)])
    _write(verdict.WEIGHTS, {by: fit(data, by) for by in get_args(Aspect)}, data)
    verdicts = [Verdict.from_json(fit(data.take(data.folds != fold), "both"), "both") for fold in range(FOLDS)]
    cross_validate(real, verdicts, ())
    return verdicts


def refit_opinion(real: Sequence[Indexed], synthetic: Indexed, verdicts: Sequence[Verdict]) -> None:
    parts = [label_opinions(*it, 1, verdicts) for it in real]
    data = together([*parts, label_opinions(*synthetic, _SYNTHETIC_OPINION_WEIGHT, verdicts)])
    _write(second_opinion.WEIGHTS, fit_opinion(data), data)
    opinions = [SecondOpinion.from_json(fit_opinion(data.take(data.folds != fold))) for fold in range(FOLDS)]
    cross_validate(real, verdicts, opinions)


def _write(path: Path, weights: dict[str, Any], data: Labelled) -> None:
    path.write_text(json.dumps(weights).replace('], "', '],\n"') + "\n")
    typer.echo(f"Fitted on {len(data.weights):,} queries; wrote {path}")


def main(
    suites: list[Path],
    photos: Annotated[list[str], typer.Option(help="Folders below the first suite's images/, for synthetic scenes.")],
    families: int = 60,
    network: Annotated[str, typer.Option(help="Also refit this pretrained network's second opinion.")] = "",
) -> None:
    real = [(suite, index_suite(suite, network)) for suite in map(read_suite, suites)]
    with TemporaryDirectory() as folder:
        make_suite(unsought_photos(suites[0], photos), Path(folder), families, seed=0)
        synthetic = (suite := read_suite(Path(folder))), index_suite(suite, network)
        verdicts = refit_verdict(real, synthetic)
        if network:
            refit_opinion(real, synthetic, verdicts)


if __name__ == "__main__":
    typer.run(main)
