"""Answering Search, BatchSearch and Score."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from coloseek.errors import (
    ColoSeekError,
    DeadlineExceededError,
    InvalidInputError,
    NotFoundError,
    PreconditionError,
    UnavailableError,
)
from coloseek.limits import DEFAULT_TOP, MAX_BATCH_HITS, MAX_TOP, check_limit
from coloseek.query.tree import Query, walk
from coloseek.types.feedback import Learned
from coloseek.v1 import duplicates_pb2, feedback_pb2, identify_pb2, query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.collections import DEFAULT_COLLECTION
from coloseek.wire.errors import failure_to_wire
from coloseek.wire.hits import hit_to_wire
from coloseek.wire.records import from_wire, to_wire
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_engine.feedback.dialogue import Feedback
from coloseek_engine.feedback.rounds import answer_round
from coloseek_engine.search import expansion
from coloseek_engine.search.mistakes import Mistakes, find_mistakes
from coloseek_engine.search.requests import Answer, Request, checked_request, id_hashes
from coloseek_services.catalog import listing
from coloseek_services.query.calls import paging, validation
from coloseek_services.query.calls.details import add_metadata
from coloseek_services.query.cluster.admission import Admission
from coloseek_services.query.cluster.corpus import Corpus, ModelReplacedError, Replica
from coloseek_services.query.cluster.peers import Peers
from coloseek_services.query.cluster.questions import ScoreQuestion
from coloseek_services.query.snapshots.generation import Generation
from coloseek_services.query.snapshots.registry import Snapshots
from coloseek_services.query.snapshots.working_copies import WorkingCopies, why_not_searchable
from coloseek_services.runtime import metrics
from coloseek_services.runtime.sandbox import Sandbox
from coloseek_services.scheduler.context import Context

_Request = (
    calls.SearchRequest | calls.ScoreRequest | identify_pb2.IdentifyRequest | duplicates_pb2.FindDuplicatesRequest
)
_Reply = TypeVar("_Reply")
_DEADLINE_SHARE = 0.7  # the rest is left for the step that is under way, and for the reply
_WAITING_SHARE = 0.9
_SEEDING_SHARE = 0.4  # for the first search of an expansion
_RUNNING_PER_WORKER = 2  # more would cost memory and gain nothing
_ADMITTED_PER_WORKER = 16


class Searcher:
    def __init__(self, context: Context, sandbox: Sandbox) -> None:
        workers, admitted = context.settings.workers, context.settings.max_searches
        self.admission = Admission(_RUNNING_PER_WORKER * workers, admitted or _ADMITTED_PER_WORKER * workers)
        self.peers = Peers(context.settings)
        self.snapshots = Snapshots(context.storage, self.peers.group, context.settings.offline_seconds)
        copies = WorkingCopies(context.storage, self.snapshots.lookups)
        self._replica = Replica(sandbox, self.admission, self.peers, copies)

    def corpus(self, collection: str, deadline: Deadline = NEVER) -> Corpus:
        return self.open(collection, deadline, partial(self.snapshots.newest, collection))

    def open(
        self, collection: str, deadline: Deadline, newest: Callable[..., Generation], allow_stale: bool = False
    ) -> Corpus:
        deadline, ends = deadline.share(_DEADLINE_SHARE), deadline.share(_WAITING_SHARE)
        with metrics.search_stage("snapshot"):
            generation = newest(deadline, allow_stale=allow_stale)
        return Corpus(self._replica, collection or DEFAULT_COLLECTION, generation, deadline, ends, allow_stale)

    @contextmanager
    def turn(self, collection: str, deadline: Deadline) -> Iterator[Corpus]:
        corpus = self.corpus(collection, deadline)
        with self.admission.turn(corpus.deadline):
            yield corpus

    def search(self, request: calls.SearchRequest, deadline: Deadline) -> calls.SearchResponse:
        return self._run(request.collection, deadline, [request], lambda it: self._search(it, request))

    def batch_search(self, request: calls.BatchSearchRequest, deadline: Deadline) -> calls.BatchSearchResponse:
        name = request.collection or DEFAULT_COLLECTION
        validation.check_batch(request.searches)
        check_limit(sum(min(one.top, MAX_TOP) for one in request.searches), MAX_BATCH_HITS, "hits in one batch")
        if any(one.collection not in ("", name) for one in request.searches):
            raise InvalidInputError("the searches of a batch are all of the batch's collection")
        return self._run(name, deadline, request.searches, lambda corpus: self._batch(corpus, request))

    def score(self, request: calls.ScoreRequest, deadline: Deadline) -> calls.ScoreResponse:
        check_limit(len(request.ids), MAX_TOP, "ids to score")
        return self._run(request.collection, deadline, [request], lambda it: self._score(it, request))

    def run(self, request: _Request, deadline: Deadline, work: Callable[[Corpus], _Reply]) -> _Reply:
        """Other work, under the rules of a search."""
        wanted = request.min_generation
        return self._run(request.collection, deadline, [request], lambda it: work(self._at_least(it, wanted)))

    def _at_least(self, corpus: Corpus, wanted: int) -> Corpus:
        """The corpus, which asks other replicas for that generation too."""
        if (generation := corpus.generation).number >= wanted:
            return replace(corpus, min_generation=wanted)
        if generation.collection.generation >= wanted or self.snapshots.lookups.away_since:
            raise UnavailableError(f"this replica is still at generation {generation.number}, not {wanted}")
        raise PreconditionError(f"the collection is at generation {generation.number}, not {wanted}")

    def _run(
        self,
        name: str,
        deadline: Deadline,
        requests: Sequence[_Request],
        work: Callable[[Corpus], _Reply],
        model: int = 0,
    ) -> _Reply:
        """Begins again if a model is swapped in meanwhile, so that all of a reply comes from one."""
        number = max((it.min_generation for it in requests), default=0)
        newest = partial(self.snapshots.newest, name, number=number, model=model)
        corpus = self.open(name, deadline, newest, all(it.allow_stale for it in requests))
        try:
            with self.admission.turn(corpus.deadline):
                return work(corpus)
        except ModelReplacedError as replaced:
            if replaced.model <= model:
                raise
            return self._run(name, deadline, requests, work, replaced.model)

    def _search(self, corpus: Corpus, message: calls.SearchRequest, put_off: bool = False) -> calls.SearchResponse:
        """One that is put off gets no hits, and a token with which to go on."""
        request, feedback = _decoded(message)
        _count_leaves(request.query)
        corpus = self._at_least(corpus, message.min_generation)
        learned = None
        request, first = _expanded(corpus, request) if message.expand and not put_off else (request, Answer())
        is_expanded = message.expand and request.query is not None
        query = to_wire(request.query, query_pb2.Query) if is_expanded else message.query
        request = replace(request, earlier=paging.earlier_hits(corpus.name, query, message.page_token))
        if put_off:
            answer = Answer(complete=False, more=True)
        elif feedback:
            answer, learned = answer_round(corpus, request, feedback)
        else:
            answer = corpus.search(request)
        answer = replace(answer, complete=answer.complete and first.complete, notes=answer.notes + first.notes)
        reply = _encoded(corpus.generation, request, answer, learned)
        if is_expanded:
            reply.expanded_query.CopyFrom(query)
        if message.with_metadata:
            add_metadata(corpus, reply.hits)
        if answer.more:
            hashes = request.earlier + id_hashes(answer.ids).tobytes()
            reply.next_page_token = paging.next_token(corpus.name, query, hashes)
        return reply

    def _batch(self, corpus: Corpus, request: calls.BatchSearchRequest) -> calls.BatchSearchResponse:
        reply = calls.BatchSearchResponse(generation=corpus.generation.number, model=corpus.generation.model_id)
        for number, one in enumerate(request.searches):
            try:
                late = number > 0 and corpus.deadline.has_passed()
                response = self._search(corpus, one, put_off=late)
                reply.generation = min(reply.generation, reply.results.add(response=response).response.generation)
            except ModelReplacedError:
                raise
            except ColoSeekError as error:
                reply.results.add(failure=failure_to_wire(error))
        return reply

    def _score(self, corpus: Corpus, request: calls.ScoreRequest) -> calls.ScoreResponse:
        question = from_wire(request, ScoreQuestion)
        _count_leaves(question.query)
        corpus = self._at_least(corpus, request.min_generation)
        parts = corpus.ask(question, question.ids)
        hits = {hit.image_id: hit for part in parts for hit in part.hits}
        late = {image_id: DeadlineExceededError("no time was left") for part in parts for image_id in part.late_ids}
        errors = self._why_absent(corpus.generation.collection.id, set(request.ids).difference(hits, late)) | late
        reply = calls.ScoreResponse(
            complete=not late, generation=min(part.generation for part in parts), model=corpus.generation.model_id
        )
        for image_id in request.ids:
            if image_id in hits:
                hit_to_wire(hits[image_id], reply.results.add(id=image_id).hit)
            else:
                reply.results.add(id=image_id, failure=failure_to_wire(errors[image_id]))
        if request.with_metadata:
            add_metadata(corpus, [result.hit for result in reply.results if result.HasField("hit")])
        return reply

    def _why_absent(self, collection_id: int, ids: set[str]) -> dict[str, ColoSeekError]:
        storable = {image_id for image_id in ids if "\0" not in image_id}
        with suppress(UnavailableError):
            read = self.snapshots.lookups.read
            histories = read(lambda db: listing.histories(db, collection_id, storable)) if storable else {}
            return {image_id: why_not_searchable(image_id, histories.get(image_id, [])) for image_id in ids}
        return {image_id: NotFoundError(f"no searchable image has the id {image_id!r}") for image_id in ids}


def _count_leaves(query: Query | None) -> None:
    for visit in () if query is None else walk(query, nested=True):
        metrics.LEAVES.labels(visit.leaf.kind).inc()


def _decoded(message: calls.SearchRequest) -> tuple[Request, Feedback | None]:
    feedback = from_wire(message.feedback, Feedback) if message.HasField("feedback") else None
    for image_id in feedback.named if feedback else ():
        validation.check_id(image_id)
    query = None if feedback and not message.query.WhichOneof("kind") else from_wire(message.query, Query)
    request = from_wire(message, Request, query=query, top=message.top or DEFAULT_TOP, earlier=b"")
    return checked_request(request), feedback


def _expanded(corpus: Corpus, request: Request) -> tuple[Request, Answer]:
    """The request with a larger query, and how the search for that went."""
    if request.query is None or not expansion.can_expand(request.query):
        return request, Answer(notes=("There is nothing to expand: that takes a like(...) that is not negated.",))
    hurried = replace(corpus, deadline=corpus.deadline.share(_SEEDING_SHARE), ends=corpus.ends.share(_SEEDING_SHARE))
    first = hurried.search(replace(request, top=expansion.FIRST_TOP, min_score=0.0, occurrences=False))
    query = expansion.expanded(request.query, first.hits, corpus.picture)
    notes = ("No hit was good enough to search again from.",) * (query == request.query)
    return replace(request, query=query), Answer(complete=first.complete, notes=notes)


def _encoded(generation: Generation, request: Request, answer: Answer, learned: Learned | None) -> calls.SearchResponse:
    mistakes = find_mistakes(request, answer.stock) if answer.stock else Mistakes()
    reply = calls.SearchResponse(
        complete=answer.complete,
        generation=answer.generation or generation.number,
        model=generation.model_id,
        rejections=[to_wire(it, query_pb2.Rejection) for it in answer.rejections],
        missing_shards=answer.missing_shards,
        unknown_keys=mistakes.unknown_keys,
        unknown_labels=mistakes.unknown_labels,
        notes=[*mistakes.notes, *answer.notes],
        learned=to_wire(learned, feedback_pb2.Learned) if learned else None,
    )
    if learned:
        reply.learned.statistics.SetInParent()  # also if all its counts are 0
    for hit in answer.hits:
        hit_to_wire(hit, reply.hits.add())
    return reply
