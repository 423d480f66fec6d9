"""python -m benchmarks.steps SUITE: what each step of a search adds, by ranking the same candidates after each."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer

from benchmarks.in_process import allowed_for, examples_of, index_suite
from benchmarks.scoring import DEPTH, RunHit, score_run
from benchmarks.suite import read_suite
from coloseek_engine.matcher import best_rows
from coloseek_engine.search.like import Aspect, LikeMatcher
from coloseek_engine.search.like.example import prepare
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.search.ranking import search
from coloseek_services.cli.render.output import say_columns

_ASPECTS: dict[str, Aspect] = {"+ thumbnails": "both", "by shape alone": "shape", "by color alone": "color"}


def main(folder: Path) -> None:
    suite = read_suite(folder)
    snapshot = index_suite(suite)
    runs: dict[str, dict[str, list[RunHit]]] = defaultdict(dict)
    for query in suite.queries:
        example = examples_of(query)[0]
        allowed = allowed_for(snapshot, query)
        votes = promise(prepare(snapshot.model, example).probes, snapshot, allowed, 2 * DEPTH)
        windows = LikeMatcher(snapshot.model, [example]).propose(snapshot, allowed, DEPTH)
        for step, rows in (
            ("votes in the index", best_rows(votes, allowed, DEPTH)),
            ("+ each image's windows", windows),
        ):
            runs[step][query.id] = [RunHit(snapshot.ids[row], 0) for row in np.asarray(rows)]
        for step, by in _ASPECTS.items():
            hits = search(snapshot, LikeMatcher(snapshot.model, [example], by), DEPTH, allowed).hits
            runs[step][query.id] = [RunHit(hit.image_id, hit.score) for hit in hits]
    table = {step: score_run(suite.queries, run) for step, run in runs.items()}
    header = ["mAP", *next(iter(table.values()))]
    lines = [[step, *(f"{quality.map:.3f}" for quality in by_task.values())] for step, by_task in table.items()]
    say_columns([header, *lines], right=range(1, len(header)))


if __name__ == "__main__":
    typer.run(main)
