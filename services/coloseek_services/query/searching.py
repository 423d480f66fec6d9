"""Answering a search."""

import math
import threading
import time

from coloseek.errors import InvalidInputError, PreconditionError, UnreadableImageError
from coloseek.imaging.decode import LONG_SIDE, decode_example
from coloseek.limits import MAX_EXAMPLES, MAX_LISTED_IDS, MAX_TOP, check_limit
from coloseek.search.like import Example, LikeMatcher
from coloseek.search.ranking import search
from coloseek.v1 import query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire import box_from_wire, box_to_wire
from coloseek_services.catalog.context import Context
from coloseek_services.query.snapshots import Snapshots
from coloseek_services.runtime.sandbox import CrashError, Sandbox

DEFAULT_TOP = 10
_DEADLINE_SHARE = 0.8  # the rest is left for scoring what has been proposed, and for the reply


class Searcher:
    def __init__(self, context: Context, sandbox: Sandbox) -> None:
        self.snapshots = Snapshots(context.storage)
        self._sandbox = sandbox
        self._running = threading.Semaphore(2 * context.settings.workers)  # more would cost memory and gain nothing

    def search(self, request: calls.SearchRequest, seconds_left: float) -> calls.SearchResponse:
        deadline = time.monotonic() + _DEADLINE_SHARE * seconds_left
        check_limit(request.top, MAX_TOP, "hits in one search")
        check_limit(len(request.exclude_ids), MAX_LISTED_IDS, "excluded ids")
        generation = self.snapshots.newest(request.collection)
        if generation.number < request.min_generation:
            raise PreconditionError(
                f"the collection is at generation {generation.number}, not {request.min_generation}"
            )
        with self._running:
            examples = self._examples(request.query)
            if generation.model is None or generation.snapshot is None:
                return calls.SearchResponse(complete=True, generation=generation.number, model=generation.model_id)
            allowed = generation.all_rows_except(request.exclude_ids) if request.exclude_ids else None
            matcher = LikeMatcher(generation.model, examples)
            ranking = search(generation.snapshot, matcher, request.top or DEFAULT_TOP, allowed, deadline)
        return calls.SearchResponse(
            hits=[
                query_pb2.Hit(image_id=hit.image_id, score=hit.score, box=box_to_wire(hit.box)) for hit in ranking.hits
            ],
            complete=ranking.complete,
            generation=generation.number,
            model=generation.model_id,
        )

    def _examples(self, query: query_pb2.Query) -> list[Example]:
        if not query.like.examples:
            raise InvalidInputError("the query needs at least one example")
        check_limit(len(query.like.examples), MAX_EXAMPLES, "examples in one query")
        weights = [example.weight if example.HasField("weight") else 1.0 for example in query.like.examples]
        if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
            raise InvalidInputError("weights must be finite and not negative, and one at least must be above zero")
        return [self._decode(example, weight) for example, weight in zip(query.like.examples, weights, strict=True)]

    def _decode(self, example: query_pb2.Example, weight: float) -> Example:
        box = box_from_wire(example.box) if example.HasField("box") else None
        try:
            with self._sandbox.child() as child:
                return Example(child.call(decode_example, example.data, box, LONG_SIDE, example.page), weight)
        except CrashError as crash:
            raise UnreadableImageError(f"the example's decoder {crash}") from None
