"""Answering Search, BatchSearch and Score."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from coloseek.errors import ColoSeekError, InvalidInputError, NotFoundError, PreconditionError, UnavailableError
from coloseek.limits import MAX_BATCH_HITS, MAX_LISTED_IDS, MAX_TOP, check_limit
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire import DEFAULT_COLLECTION, failure_to_wire
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_services.catalog import listing
from coloseek_services.query import paging
from coloseek_services.query.calls import validation
from coloseek_services.query.calls.admission import Admission
from coloseek_services.query.cluster.corpus import Corpus, ModelReplacedError, Replica
from coloseek_services.query.cluster.peers import Peers
from coloseek_services.query.dialogue import rounds
from coloseek_services.query.examples import ExampleReader, why_not_searchable
from coloseek_services.query.filtering import read_filters
from coloseek_services.query.snapshots.generation import Generation
from coloseek_services.query.snapshots.registry import Snapshots
from coloseek_services.query.snapshots.working_copies import WorkingCopies
from coloseek_services.runtime import metrics
from coloseek_services.runtime.sandbox import Sandbox
from coloseek_services.scheduler.context import Context

_Request = calls.SearchRequest | calls.ScoreRequest
_Reply = TypeVar("_Reply")
_DEADLINE_SHARE = 0.7  # the rest is left for the step that is under way, and for the reply
_WAITING_SHARE = 0.9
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
    def turn(self, collection: str, deadline: Deadline) -> Iterator[tuple[Corpus, ExampleReader]]:
        corpus = self.corpus(collection, deadline)
        with self.admission.turn(corpus.deadline):
            yield corpus, corpus.reader

    def search(self, request: calls.SearchRequest, deadline: Deadline) -> calls.SearchResponse:
        _check_search(request)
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

    def _check_generation(self, generation: Generation, wanted: int) -> None:
        if generation.number >= wanted:
            return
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

    def _search(self, corpus: Corpus, request: calls.SearchRequest) -> calls.SearchResponse:
        self._check_generation(corpus.generation, request.min_generation)
        return rounds.answer(corpus, corpus.reader, request) if request.HasField("feedback") else corpus.search(request)

    def _batch(self, corpus: Corpus, request: calls.BatchSearchRequest) -> calls.BatchSearchResponse:
        reply = calls.BatchSearchResponse(generation=corpus.generation.number, model=corpus.generation.model_id)
        for number, one in enumerate(request.searches):
            try:
                _check_search(one)
                late = number > 0 and corpus.deadline.has_passed()
                response = self._put_off(corpus, one) if late else self._search(corpus, one)
                reply.generation = min(reply.generation, reply.results.add(response=response).response.generation)
            except ModelReplacedError:
                raise
            except ColoSeekError as error:
                reply.results.add(failure=failure_to_wire(error))
        return reply

    def _put_off(self, corpus: Corpus, request: calls.SearchRequest) -> calls.SearchResponse:
        """No hits, and a token with which to go on."""
        self._check_generation(corpus.generation, request.min_generation)
        token = paging.next_token(corpus.name, request, paging.earlier_hits(corpus.name, request), [])
        generation = corpus.generation
        return calls.SearchResponse(generation=generation.number, model=generation.model_id, next_page_token=token)

    def _score(self, corpus: Corpus, request: calls.ScoreRequest) -> calls.ScoreResponse:
        self._check_generation(corpus.generation, request.min_generation)
        parts = corpus.score(request)
        results = {result.id: result for part in parts for result in part.results}
        errors = self._why_absent(corpus.generation.collection.id, set(request.ids) - results.keys())
        results |= {key: calls.ScoreOutcome(id=key, failure=failure_to_wire(error)) for key, error in errors.items()}
        return calls.ScoreResponse(
            results=[results[image_id] for image_id in request.ids],
            complete=all(part.complete for part in parts),
            generation=min(part.generation for part in parts),
            model=corpus.generation.model_id,
        )

    def _why_absent(self, collection_id: int, ids: set[str]) -> dict[str, ColoSeekError]:
        storable = {image_id for image_id in ids if "\0" not in image_id}
        with suppress(UnavailableError):
            read = self.snapshots.lookups.read
            histories = read(lambda db: listing.histories(db, collection_id, storable)) if storable else {}
            return {image_id: why_not_searchable(image_id, histories.get(image_id, [])) for image_id in ids}
        return {image_id: NotFoundError(f"no searchable image has the id {image_id!r}") for image_id in ids}


def _check_search(request: calls.SearchRequest) -> None:
    check_limit(request.top, MAX_TOP, "hits in one search")
    check_limit(len(request.exclude_ids), MAX_LISTED_IDS, "excluded ids")
    check_limit(len(request.only.ids), MAX_LISTED_IDS, "allowed ids")
    if not 0 <= request.min_score <= 1:
        raise InvalidInputError(f"min_score is from 0 to 1, not {request.min_score:g}")
    read_filters(request.where)
