"""Retrieval quality of a run: the hits that a system gave for each labelled query, best first."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

from coloseek.types.boxes import Box

DEPTH = 100
MIN_OVERLAP = 0.5
MEAN = "mean"


class Labelled(Protocol):
    """What scoring needs of a query."""

    @property
    def id(self) -> str: ...

    @property
    def task(self) -> str: ...

    @property
    def relevant(self) -> Mapping[str, Sequence[Box]]:
        """The true boxes, if any are known, by image id."""

    @property
    def exclude(self) -> Container[str]: ...


class Located(Protocol):
    """What scoring needs of a hit."""

    @property
    def image_id(self) -> str: ...

    @property
    def score(self) -> float: ...

    @property
    def box(self) -> Box | None: ...


Run = Mapping[str, Sequence[Located]]


@dataclass(frozen=True)
class Quality:
    map: float  # mean average precision over the first DEPTH hits
    p_at_r: float  # precision among the first R hits, for R relevant images
    boxed_map: float | None  # counts a hit only if its box overlaps a true one; None without true boxes


def score_run(queries: Iterable[Labelled], run: Run) -> dict[str, Quality]:
    """Quality per task, and under MEAN over the tasks, each weighing the same. A missing answer scores 0.

    Queries with nothing to find have no ranking to judge, and are left out.
    """
    by_task: dict[str, list[Quality]] = {}
    for query in (it for it in queries if it.relevant):
        by_task.setdefault(query.task, []).append(score_query(query, run.get(query.id, ())))
    table = {task: _mean(qualities) for task, qualities in by_task.items()}
    return {**table, MEAN: _mean(list(table.values()))} if table else {}


def score_query(query: Labelled, hits: Sequence[Located]) -> Quality:
    ranked = counted_hits(query, hits)
    if len({hit.image_id for hit in ranked}) != len(ranked):
        raise ValueError(f"the answer to {query.id} repeats an image")
    wanted = len(query.relevant)
    found = [hit.image_id in query.relevant for hit in ranked]
    boxed = [_is_boxed(hit, query) for hit in ranked]
    return Quality(
        map=_average_precision(found, wanted),
        p_at_r=sum(found[:wanted]) / wanted,
        boxed_map=_average_precision(boxed, wanted) if any(query.relevant.values()) else None,
    )


def counted_hits(query: Labelled, hits: Sequence[Located]) -> list[Located]:
    return [hit for hit in hits if hit.image_id not in query.exclude][:DEPTH]


def _is_boxed(hit: Located, query: Labelled) -> bool:
    box = hit.box
    return box is not None and any(box.overlap(true) >= MIN_OVERLAP for true in query.relevant.get(hit.image_id, ()))


def _average_precision(correct: Sequence[bool], wanted: int) -> float:
    so_far, total = 0, 0.0
    for rank, is_correct in enumerate(correct, start=1):
        if is_correct:
            so_far += 1
            total += so_far / rank
    return total / min(wanted, DEPTH)


def _mean(qualities: Sequence[Quality]) -> Quality:
    boxed = [quality.boxed_map for quality in qualities if quality.boxed_map is not None]
    return Quality(
        map=fmean(quality.map for quality in qualities),
        p_at_r=fmean(quality.p_at_r for quality in qualities),
        boxed_map=fmean(boxed) if boxed else None,
    )
