"""Run files, and the scoring that the benchmarks share with `coloseek eval`."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.suite import Query, read_lines
from coloseek.types.boxes import Box
from coloseek_engine.evaluation.scoring import DEPTH, MIN_OVERLAP, Quality, score_query, score_run

__all__ = ["DEPTH", "MIN_OVERLAP", "Quality", "RunHit", "read_run", "run_line", "score_query", "score_run"]


@dataclass(frozen=True)
class RunHit:
    image_id: str
    score: float
    box: Box | None = None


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
