"""Run files, and the scoring that the benchmarks share with `coloseek eval`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.suite import Query, read_lines
from coloseek.types.boxes import Box
from coloseek.types.hits import Hit
from coloseek_engine.evaluation.answers import score_answers
from coloseek_engine.evaluation.scoring import DEPTH, MIN_OVERLAP, Quality, score_query, score_run

__all__ = [
    "DEPTH",
    "MIN_OVERLAP",
    "Quality",
    "RunHit",
    "figures_of",
    "read_run",
    "run_line",
    "score_query",
    "score_run",
]


@dataclass(frozen=True)
class RunHit:
    image_id: str
    score: float
    box: Box | None = None


def figures_of(queries: Sequence[Query], run: Mapping[str, Sequence[RunHit | Hit]]) -> dict[str, dict[str, float]]:
    """By task and over the tasks: the mAPs, and the recall, precision and F1 of the hits that score 0.5 or more."""
    table, answers = {}, score_answers(queries, run)
    for task, quality in score_run(queries, run).items():
        answer = answers[task]
        boxed = {} if quality.boxed_map is None else {"boxed": quality.boxed_map}
        figures = {"recall": answer.recall, "precision": answer.precision, "F1": answer.f1}
        table[task] = {"mAP": quality.map, **boxed} | {name: it or 0.0 for name, it in figures.items()}
    *tasks, mean = table.values()
    mean["precision"] = fmean(task["precision"] for task in tasks)  # a task without a sure hit counts as 0
    return table


def read_run(path: Path) -> dict[str, list[RunHit]]:
    """Read what `coloseek search --json` prints."""
    return {
        line["id"]: [
            RunHit(hit["image_id"], hit["score"], Box(**hit["box"]) if hit.get("box") else None) for hit in line["hits"]
        ]
        for line in read_lines(path)
    }


def run_line(query: Query, hits: Iterable[RunHit]) -> str:
    """What `read_run` reads."""
    return json.dumps({"id": query.id, "hits": [asdict(hit) for hit in hits]})
