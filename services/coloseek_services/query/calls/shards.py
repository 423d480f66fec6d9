"""A query replica's life among the others: warming up, answering them, and retiring."""

from dataclasses import replace
from functools import partial

from grpc import ServicerContext

from coloseek.errors import PermissionDeniedError, UnavailableError
from coloseek.v1 import shard_service_pb2 as calls
from coloseek.v1 import shard_service_pb2_grpc as stubs
from coloseek.wire.records import fill, from_wire
from coloseek_services.query.calls.searches import Searcher
from coloseek_services.query.cluster.admission import deadline_of
from coloseek_services.query.cluster.corpus import ModelReplacedError
from coloseek_services.query.cluster.questions import QUESTIONS
from coloseek_services.runtime import metrics
from coloseek_services.runtime.access import Role, current_grant
from coloseek_services.runtime.server import Service
from coloseek_services.scheduler.context import Context


def as_replica(query: Service, context: Context, searcher: Searcher) -> Service:
    """Adds to the query service what keeps its snapshots fresh and, if it has peers, what they call."""
    settings = context.settings
    servicer = Servicer(searcher)

    def prepare() -> None:
        everything = context.storage.is_remote or bool(settings.peers)
        searcher.snapshots.watch(context.stopping, settings.lease_seconds, everything)
        searcher.peers.watch(context.stopping)
        servicer.ready = True

    def retire() -> None:
        servicer.ready = False

    def close() -> None:
        searcher.snapshots.close()
        query.close()

    shards = Service(
        calls.DESCRIPTOR.services_by_name["ShardService"],
        partial(stubs.add_ShardServiceServicer_to_server, servicer),
        dict.fromkeys(["Introduce", "Ask"], Role.READ),
        is_internal=True,
    )
    metrics.watch_replica(searcher.snapshots.lag, searcher.peers.coverage, searcher.snapshots.vector_bytes)
    return replace(query, prepare=prepare, retire=retire, close=close, companions=[shards] if settings.peers else [])


class Servicer(stubs.ShardServiceServicer):
    def __init__(self, searcher: Searcher) -> None:
        self.ready = False
        self._searcher, self._group = searcher, searcher.peers.group

    def Introduce(self, request: calls.IntroduceRequest, _: ServicerContext) -> calls.IntroduceResponse:
        return calls.IntroduceResponse(
            instance=self._searcher.peers.instance,
            group=self._group.number,
            groups=self._group.of,
            ready=self.ready,
            cut_off=self._searcher.snapshots.lookups.away_since is not None,
        )

    def Ask(self, request: calls.AskRequest, call: ServicerContext) -> calls.AskResponse:
        if current_grant.get().collections:
            raise PermissionDeniedError("this call needs a token for all collections")
        if not all(self._group.holds(request.collection_id, shard) for shard in request.shards):
            raise UnavailableError("this replica holds other shards")
        if not (field := request.WhichOneof("question")):
            raise UnavailableError("this replica does not know the question: is it another version?")
        question = from_wire(getattr(request, field), QUESTIONS[field])
        wanted = request.min_generation
        as_seen = self._searcher.snapshots.as_seen
        newest = partial(as_seen, request.collection_id, request.generation, number=wanted, model=request.model)
        corpus = self._searcher.open("", deadline_of(call), newest, request.allow_stale)
        corpus.seen_examples.update(request.seen)
        generation = corpus.generation
        if generation.model_id < request.model or generation.number < wanted:
            raise UnavailableError("this replica has not caught up")
        reply = calls.AskResponse(model=generation.model_id)
        try:
            if generation.model_id == request.model:
                fill(getattr(reply, field), corpus.answer(question, request.shards[:]))
        except ModelReplacedError as replaced:
            return calls.AskResponse(model=replaced.model)
        return reply
