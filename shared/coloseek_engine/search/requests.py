"""A search as plain values: what is asked, what a shard answers, and how several answers become one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from coloseek import limits
from coloseek.errors import InvalidInputError
from coloseek.limits import check_limit
from coloseek.query.searches import Condition
from coloseek.query.tree import Query
from coloseek.types.hits import Hit
from coloseek_engine.search.compiler import check_query

ID_HASH = np.dtype("<u8")


@dataclass(frozen=True)
class Request:
    query: Query | None = None  # None only with a lesson
    top: int = limits.DEFAULT_TOP
    where: tuple[Condition, ...] = ()
    only: tuple[str, ...] | None = None
    exclude_ids: tuple[str, ...] = ()
    min_score: float = 0.0
    occurrences: bool = False
    allow_partial: bool = False
    earlier: bytes = b""  # the `id_hashes` of the hits on earlier pages


@dataclass(frozen=True)
class Rejection:
    leaf: int
    examples: tuple[int, ...]


@dataclass(frozen=True)
class StoredType:
    key: str
    type: str


@dataclass(frozen=True)
class Stock:
    """What the images have of the things that a request names."""

    types: tuple[StoredType, ...]  # under the keys of its conditions
    labels: tuple[str, ...]  # for each of its labels, that one or else the nearest


@dataclass(frozen=True)
class Answer:
    hits: tuple[Hit, ...] = ()  # best first; ties go by id
    complete: bool = True  # false if the deadline cut the search short
    more: bool = False  # whether a further page may have hits
    generation: int = 0
    rejections: tuple[Rejection, ...] = ()
    notes: tuple[str, ...] = ()
    stock: Stock | None = None  # None unless every shard has looked
    missing_shards: tuple[int, ...] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(hit.image_id for hit in self.hits)


def id_hashes(image_ids: Iterable[str]) -> NDArray[np.uint64]:
    """(n,), evenly spread and the same on every shard."""
    return np.array([xxh3_64_intdigest(image_id.encode()) for image_id in image_ids], ID_HASH)


def checked_request(request: Request) -> Request:
    """Refuses what a caller may not ask."""
    check_limit(request.top, limits.MAX_TOP, "hits in one search")
    check_limit(len(request.exclude_ids), limits.MAX_LISTED_IDS, "excluded ids")
    check_limit(len(request.only or ()), limits.MAX_LISTED_IDS, "allowed ids")
    check_limit(len(request.where), limits.MAX_CONDITIONS, "conditions in one filter")
    listed = sum(len(it.values) for it in request.where if it.test in ("one_of", "under"))
    check_limit(listed, limits.MAX_CONDITION_VALUES, "values in one filter")
    if not 0 <= request.min_score <= 1:
        raise InvalidInputError(f"min_score is from 0 to 1, not {request.min_score:g}")
    if request.query is not None:
        check_query(request.query)
    return request


def by_rank(hits: Iterable[Hit]) -> tuple[Hit, ...]:
    return tuple(sorted(hits, key=lambda hit: (-hit.score, hit.image_id)))


def merged(answers: Sequence[Answer], top: int) -> Answer:
    """The best `top` hits of answers about different images. A score reads only its own image, so all compare."""
    if len(answers) == 1:
        return answers[0]
    hits = by_rank(chain.from_iterable(it.hits for it in answers))
    stocks = [it.stock for it in answers if it.stock]
    stock = Stock(sum((it.types for it in stocks), ()), sum((it.labels for it in stocks), ()))
    return Answer(
        hits[:top],
        all(it.complete for it in answers),
        len(hits) > top or any(it.more for it in answers),
        min((it.generation for it in answers), default=0),
        max((it.rejections for it in answers), key=len, default=()),
        max((it.notes for it in answers), key=len, default=()),
        stock if len(stocks) == len(answers) else None,
        tuple(sorted({shard for it in answers for shard in it.missing_shards})),
    )
