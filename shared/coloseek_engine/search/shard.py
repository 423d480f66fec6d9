"""Answering a request from the segments that one process holds."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from coloseek.query.tree import Query
from coloseek.types.hits import Hit
from coloseek_engine.arrays import Array
from coloseek_engine.channels.vectors.matcher import NearestMatcher
from coloseek_engine.deadline import Deadline
from coloseek_engine.model import Model
from coloseek_engine.search.algebra import Formula, Leaf, best_case, named_leaves
from coloseek_engine.search.compiler import OutOfTimeError, compile_query
from coloseek_engine.search.filters import MetadataIndex
from coloseek_engine.search.leaves import Sources
from coloseek_engine.search.mistakes import named_labels, nearest_label
from coloseek_engine.search.ranking import Ranking, Scoring, search
from coloseek_engine.search.requests import ID_HASH, Answer, Rejection, Request, Stock, StoredType
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot


class Holdings(Protocol):
    """One generation of some shards."""

    @property
    def number(self) -> int: ...

    @property
    def model(self) -> Model | None: ...

    @property
    def snapshot(self) -> Snapshot | None:
        """None while they hold no image."""

    @property
    def hashes(self) -> Array:
        """(rows,): the `id_hashes` of the snapshot's rows."""

    def rows_of(self, image_ids: Iterable[str]) -> dict[str, int]:
        """The row of each of these images that is searchable."""

    def metadata_indexes(self) -> Sequence[MetadataIndex]:
        """One for each segment of the snapshot."""


@dataclass(frozen=True)
class Task:
    """A request that is ready to be ranked."""

    request: Request
    formula: Formula | None  # None if the request has no query
    snapshot: Snapshot
    allowed: RowMask


@dataclass(frozen=True)
class Shard:
    holdings: Holdings
    sources: Sources
    deadline: Deadline
    among: RowMask | None = None  # the rows of the shards that were asked, if it holds others too
    stage: Callable[[Literal["examples", "filter", "rank"]], AbstractContextManager[object]] = nullcontext  # for timing

    def rank(self, task: Task) -> Ranking:
        assert task.formula
        request = task.request
        return search(
            task.snapshot,
            task.formula,
            request.top,
            task.allowed,
            self.deadline,
            min_score=request.min_score,
            occurrences=request.occurrences,
        )

    def search(self, request: Request, rank: Callable[["Shard", Task], Ranking] = rank) -> Answer:
        """Filters, compiles and ranks. Near the deadline it answers with what it has."""
        snapshot = self.holdings.snapshot
        formula = None
        ranking = Ranking([], complete=True)
        try:
            if request.query is not None:
                with self.stage("examples"):
                    formula = compile_query(request.query, self.sources, self.holdings.model, self.deadline)
            if snapshot:
                with self.stage("filter"):
                    allowed = self.allowed(request, snapshot)
                    task = Task(
                        request, formula, snapshot, allowed & _eligible(snapshot, formula) if formula else allowed
                    )
                with self.stage("rank"):
                    ranking = rank(self, task)
        except OutOfTimeError:
            ranking = Ranking([], complete=False, more=True)
        matchers = [forms[0].matcher for forms in named_leaves(formula)] if formula else []
        return Answer(
            tuple(ranking.hits),
            ranking.complete,
            ranking.more,
            self.holdings.number,
            tuple(Rejection(leaf, tuple(it.rejected)) for leaf, it in enumerate(matchers) if it.rejected),
            tuple(dict.fromkeys(it.note for it in matchers if it.note)),
            self._stock(request, snapshot) if snapshot else Stock((), ()),
        )

    def score(self, query: Query, ids: Sequence[str], occurrences: bool) -> dict[str, Hit | None]:
        """The hit of each of these images that is searchable, or None if there was no time for it."""
        found = self.holdings.rows_of(ids)
        rows = {it: found[it] for it in ids if it in found and (self.among is None or self.among[found[it]])}
        hits = {}
        with suppress(OutOfTimeError):
            formula = compile_query(query, self.sources, self.holdings.model, self.deadline)
            if formula and self.holdings.snapshot:
                scoring = Scoring(self.holdings.snapshot, formula, self.deadline)
                scoring.add(np.array(list(rows.values()), np.intp))
                done = scoring.add_occurrences(list(scoring.hits)) if occurrences else scoring.hits
                hits = {row: scoring.hits[row] for row in done}
        return {image_id: hits.get(row) for image_id, row in rows.items()}

    def allowed(self, request: Request, snapshot: Snapshot) -> RowMask:
        allowed = np.full(len(snapshot.live), request.only is None)
        allowed[list(self.holdings.rows_of(request.only or ()).values())] = True
        allowed[list(self.holdings.rows_of(request.exclude_ids).values())] = False
        if self.among is not None:
            allowed &= self.among
        if request.where:
            allowed &= np.concatenate([index.passing(request.where) for index in self.holdings.metadata_indexes()])
        if request.earlier:
            allowed &= ~np.isin(self.holdings.hashes, np.frombuffer(request.earlier, ID_HASH))
        return allowed

    def _stock(self, request: Request, snapshot: Snapshot) -> Stock:
        lives = [snapshot.live[span] for _, span in snapshot.spans()]
        types: set[StoredType] = set()
        labels = []
        for key in {it.key for it in request.where}:
            for index, live in zip(self.holdings.metadata_indexes(), lives, strict=True):
                types |= {StoredType(key, it) for it in index.types(key, live)}
        for name in named_labels(request):
            parts = list(zip(self.sources.label_indexes(), lives, strict=True))
            if any(len(index.entries(name, live)) for index, live in parts):
                labels.append(name)
            elif nearest := nearest_label(name, {it for index, live in parts for it in index.names(live)}):
                labels.append(nearest)
        return Stock(tuple(types), tuple(labels))


def _eligible(snapshot: Snapshot, formula: Formula) -> Array:
    """False for the rows that lack a vector which the query cannot do without. They do not even fill up a page."""

    def extreme(leaf: Leaf, wanted: bool) -> Array | float:
        return leaf.matcher.owners(snapshot) if wanted and isinstance(leaf.matcher, NearestMatcher) else float(wanted)

    return best_case(formula, lambda leaf, wanted: 1.0 * extreme(leaf, wanted)) > 0
