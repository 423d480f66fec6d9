"""Searching again from the best hits. They join their leaf as examples that can give no more than their own score."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from coloseek.errors import DataLossError, InvalidInputError, NotFoundError
from coloseek.limits import MAX_EXAMPLES
from coloseek.query.examples import Example
from coloseek.query.leaves.like import Like
from coloseek.query.tree import Query, walk, with_leaves
from coloseek.types.hits import Hit
from coloseek_engine.search.compiler import check_size

FIRST_TOP = 20  # hits of the first search, among which the seeds are chosen
_SEEDS, _LEAST_SCORE = 3, 0.3  # for each leaf


def can_expand(query: Query) -> bool:
    return any(visit.wanted and _subject(visit.leaf) is not None for visit in walk(query))


def expanded(query: Query, hits: Sequence[Hit], read: Callable[[Example], object]) -> Query:
    """The query with its hits as further examples, as far as the limits allow. `read` refuses an unusable one."""
    for number, visit in enumerate(walk(query)):
        leaf: Query = visit.leaf
        if not visit.wanted or (like := _subject(leaf)) is None:
            continue
        most = min(len(like.examples) + _SEEDS, MAX_EXAMPLES)
        for seed in _seeds(like, hits, number):
            if len(like.examples) >= most:
                break
            with suppress(InvalidInputError, NotFoundError, DataLossError):
                read(seed)
                wider = like.any_of([*like.examples, seed])
                check_size(larger := with_leaves(query, {number: _with_subject(leaf, wider)}))
                query, like = larger, wider
    return query


def _seeds(like: Like, hits: Sequence[Hit], number: int) -> Iterator[Example]:
    """A mirrored match is none, since what it found would be called mirrored the wrong way round."""
    known = {example.image_id for example in like.examples}
    for hit in sorted(hits, key=lambda hit: -hit.leaves[number].score):
        match = hit.leaves[number]
        if match.score > _LEAST_SCORE and not match.mirrored and hit.image_id not in known:
            yield Example(image_id=hit.image_id, box=match.box, max_score=match.score)


def _subject(leaf: Query) -> Like | None:
    """The `like` that a leaf's box belongs to: itself, or the first part of `within` or a relation."""
    return leaf if isinstance(leaf, Like) else _subject(leaf.parts[0]) if leaf.parts else None


def _with_subject(leaf: Query, like: Like) -> Query:
    return leaf.with_parts([_with_subject(leaf.parts[0], like), *leaf.parts[1:]]) if leaf.parts else like
