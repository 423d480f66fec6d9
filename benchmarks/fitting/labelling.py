"""The evidence that the candidates of a suite's queries give, with the truth."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from benchmarks.in_process import allowed_for, examples_of
from benchmarks.scoring import MIN_OVERLAP
from benchmarks.suite import Query, Suite
from coloseek.types.boxes import Box
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.matcher import best_rows, in_turns
from coloseek_engine.search.like.examination import Findings, examine_pixels, examine_windows
from coloseek_engine.search.like.example import PreparedExample, prepare
from coloseek_engine.search.like.network_evidence import nearest_rows, prepare_meaning
from coloseek_engine.search.like.poses import boxes_of
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.search.like.second_opinion import opinion_evidence
from coloseek_engine.search.like.verdict import Verdict
from coloseek_engine.snapshot import Snapshot

FOLDS = 4
_CANDIDATES = 100
_BACKING = "loose_support", "color_salient_votes"
_Examined = tuple[Array, Floats, Array]  # one query's rows, with their `evidence` and `boxed` as in `Labelled`


@dataclass(frozen=True)
class Labelled:
    evidence: Floats  # (queries, candidates, poses, kinds of evidence)
    relevant: Array  # (queries, candidates)
    boxed: Array  # (queries, candidates, poses): the pose lies on a true box
    wanted: Floats  # (queries,): its relevant images, proposed or not
    usually_wanted: Floats  # (queries,): the mean of that over its task
    weights: Floats  # (queries,): they make all tasks of a suite count the same
    folds: Array  # (queries,)
    tasks: Array  # (queries,)

    def take(self, queries: Array) -> "Labelled":
        return Labelled(*(getattr(self, field.name)[queries] for field in fields(self)))


def together(parts: Sequence[Labelled]) -> Labelled:
    return Labelled(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Labelled)))


def label(suite: Suite, snapshot: Snapshot, task_weight: float, screened: int) -> Labelled:
    """Of the `screened` images that the index proposes, those with the most votes are examined in every pose."""

    def examine(query: Query, _fold: int) -> _Examined:
        example = prepare(snapshot.model, examples_of(query)[0])
        allowed = allowed_for(snapshot, query)
        rows = best_rows(promise(example.probes, snapshot, allowed, screened), allowed, screened)
        first = examine_windows(example, snapshot, rows)
        ranks = [(-first.of(name).max(axis=1)).argsort().argsort() for name in _BACKING]
        kept = np.min(ranks, axis=0).argsort(kind="stable")[:_CANDIDATES]
        final = examine_pixels(
            example, snapshot, rows[kept], first.take(kept), np.ones(first.poses[kept].shape[:2], bool)
        )
        return rows[kept], final.evidence, _boxed(query, example, snapshot, rows[kept], final)

    return _labelled(suite, snapshot, task_weight, examine)


def label_opinions(suite: Suite, snapshot: Snapshot, task_weight: float, verdicts: Sequence[Verdict]) -> Labelled:
    """The network's evidence, on the best images by windows and by its own vectors.

    `verdicts` are one for each fold, fitted without it: the odds must be as doubtful as on a user's own pictures.
    """

    def examine(query: Query, fold: int) -> _Examined | None:
        view, *_ = examples_of(query, snapshot.model)
        allowed = allowed_for(snapshot, query)
        if not view.seen:
            return None
        example = prepare(snapshot.model, view)
        meaning = prepare_meaning(view.seen, view.mask)
        by_windows = best_rows(promise(example.probes, snapshot, allowed, _CANDIDATES), allowed, _CANDIDATES)
        nearest = nearest_rows(meaning.vector, snapshot, allowed, _CANDIDATES // 3)
        rows = in_turns([by_windows, nearest])[:_CANDIDATES]
        judged = verdicts[fold].judge(example, snapshot, rows, examine_windows(example, snapshot, rows))
        evidence, _ = opinion_evidence(meaning, example.traits, snapshot, rows, judged)
        return rows, evidence[:, None], np.zeros((len(rows), 1), bool)

    return _labelled(suite, snapshot, task_weight, examine)


def _labelled(
    suite: Suite, snapshot: Snapshot, task_weight: float, examine: Callable[[Query, int], _Examined | None]
) -> Labelled:
    counts = Counter(query.task for query in suite.queries)
    wanted = Counter[str]()
    for query in suite.queries:
        wanted[query.task] += len(query.relevant)
    entries = []
    for query, fold in zip(suite.queries, folds_of(suite.queries).tolist(), strict=True):
        if examined := examine(query, fold):
            rows, evidence, boxed = examined
            relevant = np.array([snapshot.ids[row] in query.relevant for row in rows])
            shares = len(query.relevant), wanted[query.task] / counts[query.task], task_weight / counts[query.task]
            entries.append((evidence, relevant, boxed, *map(np.float32, shares), fold, query.task))
    return Labelled(*map(np.array, zip(*entries, strict=True)))


def folds_of(queries: Sequence[Query]) -> Array:
    """Queries that seek a common image, such as those for one brand, video or place, get the same fold."""
    groups: list[tuple[set[str], list[int]]] = []
    for number, query in enumerate(queries):
        linked = [group for group in groups if not group[0].isdisjoint(query.relevant)]
        groups = [group for group in groups if group not in linked]
        groups.append(
            (
                set(query.relevant).union(*(images for images, _ in linked)),
                [number, *(at for _, members in linked for at in members)],
            )
        )
    folds = np.empty(len(queries), int)
    for turn, (_, members) in enumerate(groups):
        folds[members] = turn % FOLDS
    return folds


def _boxed(query: Query, example: PreparedExample, snapshot: Snapshot, rows: Array, findings: Findings) -> Array:
    boxed = np.zeros(findings.poses.shape[:2], bool)
    for at, row in enumerate(rows):
        if truths := query.relevant.get(snapshot.ids[row]):
            shares = boxes_of(findings.poses[at], example.outline, snapshot.working_sizes[[row]])
            boxes = [
                Box(x, y, right - x, bottom - y) for x, y, right, bottom in shares * np.tile(snapshot.sizes[row], 2)
            ]
            boxed[at] = [max(map(box.overlap, truths)) >= MIN_OVERLAP for box in boxes]
    return boxed
