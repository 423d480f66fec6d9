"""Searches, filters and hits between Python values and protobuf messages."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from typing import Any

from coloseek.errors import ColoSeekError, InvalidInputError
from coloseek.limits import MAX_TOP, check_limit
from coloseek.query import tree
from coloseek.query.examples import Example
from coloseek.query.leaves.like import like
from coloseek.query.searches import Condition, Scalar, Search, Where, conditions_on
from coloseek.query.text import parse, parse_where
from coloseek.types import values
from coloseek.types.feedback import Learned
from coloseek.types.files import is_image
from coloseek.v1 import image_pb2, query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire import box_from_wire, box_to_wire, failure_from_wire, ids_to_wire, text_to_wire, value_to_wire
from coloseek.wire.feedback import feedback_to_wire
from coloseek.wire.records import from_wire, to_wire

_IMAGE_NAME = re.compile(r'[^"]*\.[a-z]{3,4}', re.IGNORECASE)


def as_query(value: Any) -> tree.Query:
    """From a query, its text, or an image to look for. A query's text ends in a parenthesis, and a name in a suffix."""
    if isinstance(value, str):
        return like(value) if _IMAGE_NAME.fullmatch(value) else parse(value)
    return like(value) if isinstance(value, Example) or is_image(value) else tree.checked_query(value)


def query_to_wire(query: tree.Query | str) -> query_pb2.Query:
    root = as_query(query)
    list(tree.walk(root, nested=True))  # which refuses one that is too deep for protobuf
    return to_wire(root, query_pb2.Query)


def pattern_to_wire(query: tree.Query | str) -> query_pb2.Pattern:
    message = query_to_wire(query)
    if not message.HasField("pattern"):
        raise InvalidInputError("only a single pattern(...) has a picture")
    return message.pattern


def where_to_wire(where: Where) -> list[query_pb2.Condition]:
    if isinstance(where, str):
        return [_condition_to_wire(condition) for condition in parse_where(where)]
    if not isinstance(where, Mapping):
        raise InvalidInputError(f"where is a dictionary or text, not {where!r:.60}")
    return [_condition_to_wire(condition) for key, wanted in where.items() for condition in conditions_on(key, wanted)]


def _condition_to_wire(condition: Condition) -> query_pb2.Condition:
    message = query_pb2.Condition(key=text_to_wire(condition.key, "a metadata key"))
    wanted = [_scalar_to_wire(condition.key, value) for value in condition.values]
    if condition.test == "one_of":
        message.one_of.CopyFrom(query_pb2.Values(values=wanted))
    elif condition.test != "prefix":
        getattr(message, condition.test).CopyFrom(wanted[0])
    elif wanted[0].HasField("text"):
        message.prefix = wanted[0].text
    else:
        raise InvalidInputError(f"the prefix for {condition.key!r} must be text, not {condition.values[0]!r}")
    return message


def _scalar_to_wire(key: str, value: Scalar) -> image_pb2.Value:
    is_day = isinstance(value, date) and not isinstance(value, datetime)
    return value_to_wire(key, datetime.combine(value, time()) if is_day and isinstance(value, date) else value)


def search_to_wire(collection: str, search: Search) -> calls.SearchRequest:
    if search.top < 1:
        raise InvalidInputError(f"top must be 1 or more, not {search.top}")
    check_limit(search.top, MAX_TOP, "hits in one search")
    feedback = feedback_to_wire(search.goal, search.judgements, search.choices, search.pairs, search.finish)
    if search.query is None and feedback is None:
        raise InvalidInputError("give a query, such as like(...), or feedback")
    return calls.SearchRequest(
        collection=collection,
        query=None if search.query is None else query_to_wire(search.query),
        feedback=feedback,
        top=search.top,
        where=None if search.where is None else where_to_wire(search.where),
        only=None if search.only is None else query_pb2.Ids(ids=ids_to_wire(search.only)),
        exclude_ids=ids_to_wire(search.exclude),
        min_score=search.min_score,
        page_token=text_to_wire(search.page_token, "a page token"),
        occurrences=search.occurrences,
        min_generation=search.min_generation,
        allow_partial=search.allow_partial,
        allow_stale=search.allow_stale,
    )


def batch_to_wire(collection: str, searches: Iterable[Search | tree.Query | str]) -> calls.BatchSearchRequest:
    if isinstance(searches, str):
        raise InvalidInputError("give a list of searches")
    each = (one if isinstance(one, Search) else Search(one) for one in searches)
    return calls.BatchSearchRequest(collection=collection, searches=[search_to_wire("", one) for one in each])


def score_to_wire(
    collection: str, query: tree.Query | str, ids: Iterable[str], occurrences: bool, min_generation: int
) -> calls.ScoreRequest:
    return calls.ScoreRequest(
        collection=collection,
        query=query_to_wire(query),
        ids=ids_to_wire(ids),
        occurrences=occurrences,
        min_generation=min_generation,
    )


def hit_to_wire(hit: values.Hit, message: query_pb2.Hit) -> None:
    """Fills in a message of the reply, which is several times quicker than building one and copying it."""
    message.image_id, message.score, message.mirrored = hit.image_id, hit.score, hit.mirrored
    box = message.box
    box.x, box.y, box.width, box.height = hit.box.x, hit.box.y, hit.box.width, hit.box.height
    for leaf in hit.leaves:
        entry = message.leaves.add()
        entry.score, entry.mirrored = leaf.score, leaf.mirrored
        entry.box.CopyFrom(box if leaf.box is hit.box else box_to_wire(leaf.box))
        for place in leaf.occurrences:
            entry.occurrences.add(score=place.score, box=box_to_wire(place.box), mirrored=place.mirrored)


def hit_from_wire(hit: query_pb2.Hit) -> values.Hit:
    box, entries = box_from_wire(hit.box), hit.leaves[:]
    leaves = [
        values.LeafMatch(
            leaf.score,
            box if len(entries) == 1 else box_from_wire(leaf.box),  # a lone leaf's is the hit's
            leaf.mirrored,
            tuple(map(_occurrence_from_wire, leaf.occurrences[:])),  # slices, which are quicker to go through
        )
        for leaf in entries
    ]
    return values.Hit(hit.image_id, hit.score, box, hit.mirrored, tuple(leaves))


def _occurrence_from_wire(place: query_pb2.Occurrence) -> values.Occurrence:
    return values.Occurrence(place.score, box_from_wire(place.box), place.mirrored)


def search_result_from_wire(reply: calls.SearchResponse) -> values.SearchResult:
    return values.SearchResult(
        hits=[hit_from_wire(hit) for hit in reply.hits],
        complete=reply.complete,
        generation=reply.generation,
        model=reply.model,
        next_page_token=reply.next_page_token,
        rejected={it.leaf: list(it.examples) for it in reply.rejections},
        missing_shards=reply.missing_shards[:],
        unknown_keys=reply.unknown_keys[:],
        notes=reply.notes[:],
        learned=from_wire(reply.learned, Learned) if reply.HasField("learned") else None,
    )


def batch_from_wire(reply: calls.BatchSearchResponse) -> list[values.SearchResult | ColoSeekError]:
    return [
        failure_from_wire(result.failure) if result.HasField("failure") else search_result_from_wire(result.response)
        for result in reply.results
    ]


def score_result_from_wire(reply: calls.ScoreResponse) -> values.ScoreResult:
    hits = {result.id: hit_from_wire(result.hit) for result in reply.results if result.HasField("hit")}
    failures = {result.id: failure_from_wire(result.failure) for result in reply.results if result.HasField("failure")}
    return values.ScoreResult(hits, failures, reply.complete, reply.generation, reply.model)
