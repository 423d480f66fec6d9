"""Run files, and the scoring that the benchmarks share with `coloseek eval`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.suite import Query, read_lines
from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE, Hit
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
    table = {}
    for task, quality in score_run(queries, run).items():
        table[task] = {"mAP": quality.map} | ({} if quality.boxed_map is None else {"boxed": quality.boxed_map})
        if own := [query for query in queries if query.task == task]:
            sure = [hit.image_id in it.relevant for it in own for hit in run[it.id][:DEPTH] if hit.score >= SURE_SCORE]
            right, wanted = sum(sure), sum(min(len(query.relevant), DEPTH) for query in own)
            table[task] |= {
                "recall": right / wanted,
                "precision": right / max(len(sure), 1),
                "F1": 2 * right / (len(sure) + wanted),
            }
    *tasks, mean = table.values()
    mean |= {name: fmean(task[name] for task in tasks) for name in ("recall", "precision", "F1")}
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
