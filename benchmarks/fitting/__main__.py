"""python -m benchmarks.fitting SUITE FOLDER...: refit the verdict on scenes made from photos that no query seeks."""

import json
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from benchmarks.fitting.network import Labelled, fit_network
from benchmarks.fitting.scenes import make_suite
from benchmarks.in_process import allowed_for, examples_of, index_suite
from benchmarks.scoring import MIN_OVERLAP
from benchmarks.suite import Suite, read_suite
from coloseek.types.boxes import Box
from coloseek_engine.matcher import best_rows
from coloseek_engine.search.like.examination import examine_pixels, examine_windows
from coloseek_engine.search.like.example import prepare
from coloseek_engine.search.like.poses import boxes_of
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.search.like.verdict import POSES_BY, STAGES

_CANDIDATES = 80
_ALARM_COSTS = {"piece": 4.5}  # a piece of a photo is found as it is, so one that only looks alike must stay under 0.5
_UNBOXED = ("solid", "print", "swatch")  # their examples hold more than the thing, so its box is no target


def label(suite: Suite) -> Labelled:
    """The evidence of both poses in each query's candidates, with the truth."""
    snapshot, columns = index_suite(suite), []
    for query in suite.queries:
        example = prepare(snapshot.model, examples_of(query)[0])
        allowed = allowed_for(snapshot, query)
        rows = best_rows(promise(example, snapshot, allowed, _CANDIDATES), allowed, _CANDIDATES)
        first = examine_windows(example, snapshot, rows)
        final = examine_pixels(example, snapshot, rows, first, np.ones(first.poses.shape[:2], bool))
        truths = [query.relevant.get(snapshot.ids[row], ()) for row in rows]
        boxed = np.zeros(first.poses.shape[:2], bool)
        for at, (row, truth) in enumerate(zip(rows, truths, strict=True)):
            if truth and query.task not in _UNBOXED:
                corners = boxes_of(final.poses[at], example.outline, snapshot.working_sizes[[row]]) * np.tile(
                    snapshot.sizes[row], 2
                )
                boxed[at] = [
                    Box(x, y, right - x, bottom - y).overlap(truth[0]) >= MIN_OVERLAP for x, y, right, bottom in corners
                ]
        relevant = np.array([bool(truth) for truth in truths])
        weight, cost = np.float32(relevant.sum() / len(query.relevant)), np.float32(_ALARM_COSTS.get(query.task, 0.45))
        columns.append((final.evidence, relevant, boxed, weight, cost))
    return Labelled(*map(np.array, zip(*columns, strict=True)))


def main(suite: Path, folders: list[str], families: int = 110, seed: int = 0) -> None:
    """FOLDERS are the folders of unrelated photos below SUITE/images. Their labels are not read."""
    source = read_suite(suite)
    sought = {image_id for query in source.queries for image_id in query.relevant}
    photos = [
        path for image_id, path in source.images.items() if image_id not in sought and image_id.split("/")[0] in folders
    ]
    with TemporaryDirectory() as folder:
        make_suite(photos, Path(folder), families, seed)
        data = label(read_suite(Path(folder)))
    weights = {by: {stage: fit_network(data, by, stage, seed) for stage in STAGES} for by in POSES_BY}
    target = Path(str(files("coloseek_engine.search.like") / "weights.json"))
    target.write_text(json.dumps(weights).replace('], "', '],\n"') + "\n")
    typer.echo(f"Fitted on {len(data.weights)} queries made from {len(photos)} photos; wrote {target}")


if __name__ == "__main__":
    typer.run(main)
