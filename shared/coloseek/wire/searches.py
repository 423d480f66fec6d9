"""Searches and their results between Python values and protobuf messages."""

import re
from collections.abc import Iterable
from typing import Any

from coloseek.errors import ColoSeekError, InvalidInputError
from coloseek.limits import MAX_TOP, check_limit
from coloseek.query import tree
from coloseek.query.examples import Example
from coloseek.query.leaves.like import like
from coloseek.query.searches import Search
from coloseek.query.text import parse
from coloseek.types.feedback import Learned
from coloseek.types.files import is_image
from coloseek.types.hits import ScoreResult, SearchResult
from coloseek.v1 import query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.conditions import where_to_wire
from coloseek.wire.errors import failure_from_wire
from coloseek.wire.feedback import feedback_to_wire
from coloseek.wire.hits import hit_from_wire
from coloseek.wire.records import from_wire, to_wire
from coloseek.wire.values import ids_to_wire, text_to_wire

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
        with_metadata=search.with_metadata,
        expand=search.expand,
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


def search_result_from_wire(reply: calls.SearchResponse) -> SearchResult:
    return SearchResult(
        hits=[hit_from_wire(hit) for hit in reply.hits],
        complete=reply.complete,
        generation=reply.generation,
        model=reply.model,
        next_page_token=reply.next_page_token,
        rejected={it.leaf: list(it.examples) for it in reply.rejections},
        missing_shards=reply.missing_shards[:],
        unknown_keys=reply.unknown_keys[:],
        unknown_labels=dict(sorted(reply.unknown_labels.items())),
        notes=reply.notes[:],
        learned=from_wire(reply.learned, Learned) if reply.HasField("learned") else None,
        expanded_query=from_wire(reply.expanded_query, tree.Query) if reply.HasField("expanded_query") else None,
    )


def batch_from_wire(reply: calls.BatchSearchResponse) -> list[SearchResult | ColoSeekError]:
    return [
        failure_from_wire(result.failure) if result.HasField("failure") else search_result_from_wire(result.response)
        for result in reply.results
    ]


def score_result_from_wire(reply: calls.ScoreResponse) -> ScoreResult:
    hits = {result.id: hit_from_wire(result.hit) for result in reply.results if result.HasField("hit")}
    failures = {result.id: failure_from_wire(result.failure) for result in reply.results if result.HasField("failure")}
    return ScoreResult(hits, failures, reply.complete, reply.generation, reply.model)
