"""Answering Search, BatchSearch and Score."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coloseek.errors import ColoSeekError, DeadlineExceededError, InvalidInputError, PreconditionError
from coloseek.index.segment import RowMask
from coloseek.limits import MAX_BATCH_HITS, MAX_LISTED_IDS, MAX_TOP, check_limit
from coloseek.search.ranking import Ranking, Scoring, search
from coloseek.v1 import query_service_pb2 as calls
from coloseek.values import Hit
from coloseek.wire import DEFAULT_COLLECTION, failure_to_wire
from coloseek.wire_queries import hit_to_wire
from coloseek_services.catalog import collections, listing
from coloseek_services.catalog.context import Context
from coloseek_services.query import paging, validation
from coloseek_services.query.admission import Admission
from coloseek_services.query.corpus import Corpus
from coloseek_services.query.examples import ExampleReader, why_not_searchable
from coloseek_services.query.filtering import Filter, read_filters
from coloseek_services.query.formulas import OutOfTimeError, build_formula
from coloseek_services.query.generation import Generation
from coloseek_services.query.patterns import rejections
from coloseek_services.query.snapshots import Snapshots
from coloseek_services.runtime.sandbox import Sandbox

DEFAULT_TOP = 10
_DEADLINE_SHARE = 0.7  # the rest is left for the step that is under way, and for the reply
_RUNNING_PER_WORKER = 2  # more would cost memory and gain nothing
_ADMITTED_PER_WORKER = 16


@dataclass(frozen=True, slots=True)
class _Reader(ExampleReader):
    corpus: Corpus


class Searcher:
    def __init__(self, context: Context, sandbox: Sandbox) -> None:
        self.snapshots = Snapshots(context.storage)
        self._storage, self._sandbox = context.storage, sandbox
        workers, admitted = context.settings.workers, context.settings.max_searches
        self.admission = Admission(_RUNNING_PER_WORKER * workers, admitted or _ADMITTED_PER_WORKER * workers)

    def corpus(self, collection: str, seconds_left: float = math.inf) -> Corpus:
        return self._corpus(collection, self.snapshots.newest(collection), _deadline(seconds_left))

    def reader(self, collection: str) -> ExampleReader:
        return self._reader(collection, self.snapshots.newest(collection), math.inf)

    def _corpus(self, name: str, generation: Generation, deadline: float) -> Corpus:
        return Corpus(name, generation, deadline, lambda request: self._search(name, generation, request, deadline))

    def _reader(self, name: str, generation: Generation, deadline: float) -> ExampleReader:
        return _Reader(self._storage, self._sandbox, name, self._corpus(name, generation, deadline))

    def search(self, request: calls.SearchRequest, seconds_left: float) -> calls.SearchResponse:
        deadline = _deadline(seconds_left)
        with self.admission.turn(deadline):
            generation = self.snapshots.newest(request.collection)
            return self._search(request.collection, generation, request, deadline)

    def batch_search(self, request: calls.BatchSearchRequest, seconds_left: float) -> calls.BatchSearchResponse:
        deadline, name = _deadline(seconds_left), request.collection or DEFAULT_COLLECTION
        validation.check_batch(request.searches)
        check_limit(sum(min(one.top, MAX_TOP) for one in request.searches), MAX_BATCH_HITS, "hits in one batch")
        if any(one.collection not in ("", name) for one in request.searches):
            raise InvalidInputError("the searches of a batch are all of the batch's collection")
        with self.admission.turn(deadline):
            generation = self.snapshots.newest(name)
            reply = calls.BatchSearchResponse(generation=generation.number, model=generation.model_id)
            for number, one in enumerate(request.searches):
                try:
                    late = number > 0 and time.monotonic() > deadline
                    reply.results.add(response=self._search(name, generation, one, deadline, skip=late))
                except ColoSeekError as error:
                    reply.results.add(failure=failure_to_wire(error))
        return reply

    def score(self, request: calls.ScoreRequest, seconds_left: float) -> calls.ScoreResponse:
        deadline = _deadline(seconds_left)
        check_limit(len(request.ids), MAX_TOP, "ids to score")
        with self.admission.turn(deadline):
            generation = self.snapshots.newest(request.collection)
            _check_generation(generation, request.min_generation)
            rows, hits = generation.rows_of(request.ids), dict[int, Hit]()
            with suppress(OutOfTimeError):
                hits = self._score(generation, request, [rows[it] for it in request.ids if it in rows], deadline)
        with self._storage.catalog.read() as db:
            absent = {image_id for image_id in request.ids if image_id not in rows and "\0" not in image_id}
            histories = listing.histories(db, collections.find(db, request.collection).id, absent) if absent else {}
        reply = calls.ScoreResponse(
            complete=len(hits) == len(rows), generation=generation.number, model=generation.model_id
        )
        for image_id in request.ids:
            if image_id not in rows:
                error = why_not_searchable(image_id, histories.get(image_id, []))
                reply.results.add(id=image_id, failure=failure_to_wire(error))
            elif hit := hits.get(rows[image_id]):
                hit_to_wire(hit, reply.results.add(id=image_id).hit)
            else:
                reply.results.add(id=image_id, failure=failure_to_wire(DeadlineExceededError("no time was left")))
        return reply

    def _score(
        self, generation: Generation, request: calls.ScoreRequest, rows: list[int], deadline: float
    ) -> dict[int, Hit]:
        formula = build_formula(
            request.query, self._reader(request.collection, generation, deadline), generation.model, deadline
        )
        if formula is None or generation.snapshot is None:
            return {}
        scoring = Scoring(generation.snapshot, formula, deadline)
        scoring.add(np.array(list(dict.fromkeys(rows)), np.intp))
        done = scoring.add_occurrences(list(scoring.hits)) if request.occurrences else scoring.hits
        return {row: scoring.hits[row] for row in done}

    def _search(
        self, name: str, generation: Generation, request: calls.SearchRequest, deadline: float, skip: bool = False
    ) -> calls.SearchResponse:
        _check_search(request)
        _check_generation(generation, request.min_generation)
        filters, key = read_filters(request.where), paging.search_key(name or DEFAULT_COLLECTION, request.query)
        earlier = paging.read_token(key, request.page_token)
        ranking, formula = Ranking([], complete=False, more=True), None
        if not skip:
            with suppress(OutOfTimeError):
                formula = build_formula(
                    request.query, self._reader(name, generation, deadline), generation.model, deadline
                )
                ranking = Ranking([], complete=True)
                if formula and generation.snapshot:
                    ranking = search(
                        generation.snapshot,
                        formula,
                        request.top or DEFAULT_TOP,
                        _allowed(generation, request, filters, earlier),
                        deadline,
                        min_score=request.min_score,
                        occurrences=request.occurrences,
                    )
        reply = calls.SearchResponse(complete=ranking.complete, generation=generation.number, model=generation.model_id)
        if formula:
            reply.rejections.extend(rejections(formula))
        for hit in ranking.hits:
            hit_to_wire(hit, reply.hits.add())
        if ranking.more:
            reply.next_page_token = paging.write_token(key, earlier, (hit.image_id for hit in ranking.hits))
        return reply


def _deadline(seconds_left: float) -> float:
    return time.monotonic() + _DEADLINE_SHARE * seconds_left


def _check_search(request: calls.SearchRequest) -> None:
    check_limit(request.top, MAX_TOP, "hits in one search")
    check_limit(len(request.exclude_ids), MAX_LISTED_IDS, "excluded ids")
    check_limit(len(request.only.ids), MAX_LISTED_IDS, "allowed ids")
    if not 0 <= request.min_score <= 1:
        raise InvalidInputError(f"min_score is from 0 to 1, not {request.min_score:g}")


def _check_generation(generation: Generation, wanted: int) -> None:
    if generation.number < wanted:
        raise PreconditionError(f"the collection is at generation {generation.number}, not {wanted}")


def _allowed(
    generation: Generation, request: calls.SearchRequest, filters: list[Filter], earlier: NDArray[np.uint64]
) -> RowMask | None:
    masks = []
    if filters:
        masks.append(generation.passing(filters))
    if request.HasField("only"):
        masks.append(generation.with_ids(request.only.ids))
    if request.exclude_ids:
        masks.append(~generation.with_ids(request.exclude_ids))
    if len(earlier):
        masks.append(~generation.with_hashes(earlier))
    return np.logical_and.reduce(masks) if masks else None
