"""The operators, `like` and `pattern`, as values. CONTRIBUTING.md says what a new kind of leaf needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from coloseek.errors import InvalidInputError
from coloseek.types.boxes import Box

Likeness = Literal["both", "shape", "color"]
Combination = Literal["majority", "all", "each"]


@dataclass(frozen=True, slots=True)
class Example:
    data: bytes = field(repr=False)  # empty for a stored image
    box: Box | None = None
    weight: float = 1.0
    page: int = 0  # of a multi-page TIFF, from 0
    image_id: str = ""  # of a stored image


class Query:
    """Combine queries with `&`, `|` and `~`."""

    __slots__ = ()

    def __and__(self, other: "Query") -> "And":
        return And(_operands(And, self) + _operands(And, other))

    def __or__(self, other: "Query") -> "Or":
        return Or(_operands(Or, self) + _operands(Or, other))

    def __invert__(self) -> "Not":
        return Not(self)

    def __bool__(self) -> bool:
        """`a and b` would silently mean `b`."""
        raise InvalidInputError("combine queries with &, | and ~, not with and, or and not")


@dataclass(frozen=True, slots=True)
class And(Query):
    queries: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class Or(Query):
    queries: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class Not(Query):
    query: Query


@dataclass(frozen=True, slots=True)
class AtLeast(Query):
    count: int
    queries: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class Mirror(Query):
    angle: float
    query: Query


@dataclass(frozen=True, slots=True)
class Like(Query):
    examples: tuple[Example, ...]
    by: Likeness = "both"


@dataclass(frozen=True, slots=True)
class Pattern(Query):
    examples: tuple[Example, ...]
    combine: Combination = "majority"


def checked_query(value: object) -> Query:
    if isinstance(value, Example):
        raise InvalidInputError("expected a query, not an example; put it inside like(...)")
    if not isinstance(value, Query):
        raise InvalidInputError(f"expected a query, such as like(...), not {value!r:.60}")
    return value


def leaves_of(query: Query) -> Iterator[Query]:
    """In the order of a hit's `leaves`."""
    match query:
        case And() | Or() | AtLeast():
            for part in query.queries:
                yield from leaves_of(part)
        case Not() | Mirror():
            yield from leaves_of(query.query)
        case _:
            yield query


def _operands(kind: type[And | Or], query: Query) -> tuple[Query, ...]:
    """A chain such as a & b & c stays one level deep."""
    return query.queries if isinstance(query, kind) else (checked_query(query),)
