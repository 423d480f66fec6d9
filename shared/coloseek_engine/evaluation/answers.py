"""How right a run's answer is: the hits that score a threshold or more."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from coloseek.types.hits import SURE_SCORE
from coloseek_engine.evaluation.scoring import DEPTH, MEAN, Labelled, Run, counted_hits

_Kind = tuple[str, bool]  # a task, and whether a hit is right


@dataclass(frozen=True)
class Accuracy:
    recall: float | None  # None with nothing to find
    precision: float | None  # None without a hit
    f1: float | None
    right: int
    wrong: int


def score_answers(queries: Sequence[Labelled], run: Run, threshold: float = SURE_SCORE) -> dict[str, Accuracy]:
    """Per task, pooled over its queries, and under MEAN over the tasks that have each figure."""
    given = Counter((task, is_right) for score, task, is_right in _judged(queries, run) if score >= threshold)
    return _table(given, _wanted(queries))


def threshold_for(queries: Sequence[Labelled], run: Run, precision: float) -> float | None:
    """The lowest threshold at which the mean precision is this or more, in as few digits as keep the same hits."""
    hits = sorted(_judged(queries, run), reverse=True)
    wanted = _wanted(queries)
    given = Counter[_Kind]()
    found = None
    for (score, task, is_right), lower in zip(hits, [*(it[0] for it in hits[1:]), -math.inf], strict=False):
        given[task, is_right] += 1
        if score > lower and (_table(given, wanted)[MEAN].precision or 0) >= precision - 1e-12:
            rounded = (math.floor(score * 10**digits) / 10**digits for digits in range(2, 16))
            found = next((it for it in rounded if lower < it <= score), score)
    return found


def _judged(queries: Sequence[Labelled], run: Run) -> list[tuple[float, str, bool]]:
    """Each hit's score, its task, and whether it is right."""
    hits = ((query, hit) for query in queries for hit in counted_hits(query, run.get(query.id, ())))
    return [(hit.score, query.task, hit.image_id in query.relevant) for query, hit in hits]


def _wanted(queries: Sequence[Labelled]) -> Counter[str]:
    wanted = Counter[str]()
    for query in queries:
        wanted[query.task] += min(len(query.relevant), DEPTH)
    return wanted


def _table(given: Counter[_Kind], wanted: Counter[str]) -> dict[str, Accuracy]:
    table = {task: _accuracy(given[task, True], given[task, False], count) for task, count in wanted.items()}
    tasks = table.values()
    mean = Accuracy(
        _mean(it.recall for it in tasks),
        _mean(it.precision for it in tasks),
        _mean(it.f1 for it in tasks),
        sum(it.right for it in tasks),
        sum(it.wrong for it in tasks),
    )
    return {**table, MEAN: mean}


def _accuracy(right: int, wrong: int, wanted: int) -> Accuracy:
    given = right + wrong
    recall, f1 = (right / wanted, 2 * right / (given + wanted)) if wanted else (None, None)
    return Accuracy(recall, right / given if given else None, f1, right, wrong)


def _mean(figures: Iterable[float | None]) -> float | None:
    known = [it for it in figures if it is not None]
    return fmean(known) if known else None
