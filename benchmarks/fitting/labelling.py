"""The evidence that the candidates of a suite's queries give, with the truth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from benchmarks.in_process import allowed_for, examples_of
from benchmarks.scoring import MIN_OVERLAP
from benchmarks.suite import Query, Suite
from coloseek.types.boxes import Box
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.matcher import best_rows
from coloseek_engine.search.like.examination import Findings, examine_pixels, examine_windows
from coloseek_engine.search.like.example import PreparedExample, prepare
from coloseek_engine.search.like.poses import boxes_of
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.snapshot import Snapshot

FOLDS = 4
_CANDIDATES = 100
_BACKING = "loose_support", "color_salient_votes"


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
    counts, wanted = Counter(query.task for query in suite.queries), Counter[str]()
    for query in suite.queries:
        wanted[query.task] += len(query.relevant)
    columns = []
    for query in suite.queries:
        example, allowed = prepare(snapshot.model, examples_of(query)[0]), allowed_for(snapshot, query)
        rows = best_rows(promise(example.probes, snapshot, allowed, screened), allowed, screened)
        first = examine_windows(example, snapshot, rows)
        ranks = [(-first.of(name).max(axis=1)).argsort().argsort() for name in _BACKING]
        kept = np.min(ranks, axis=0).argsort(kind="stable")[:_CANDIDATES]
        final = examine_pixels(
            example, snapshot, rows[kept], first.take(kept), np.ones(first.poses[kept].shape[:2], bool)
        )
        relevant = np.array([snapshot.ids[row] in query.relevant for row in rows[kept]])
        truth = relevant, _boxed(query, example, snapshot, rows[kept], final)
        shares = len(query.relevant), wanted[query.task] / counts[query.task], task_weight / counts[query.task]
        columns.append((final.evidence, *truth, *map(np.float32, shares)))
    tasks = [query.task for query in suite.queries]
    return Labelled(*map(np.array, [*zip(*columns, strict=True), folds_of(suite.queries), tasks]))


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
