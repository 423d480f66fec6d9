"""The query tree: its operators, what a kind of leaf declares, and the one way to walk it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import count
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_QUERY_DEPTH, check_limit
from coloseek.query.examples import Example


@dataclass(frozen=True)
class Query:
    """Combine queries with `&`, `|` and `~`. A query's fields are those of its message in query.proto."""

    kind: ClassVar[str]  # its field in the Query message

    def __and__(self, other: "Query") -> "And":
        return And(_operands(And, self) + _operands(And, other))

    def __or__(self, other: "Query") -> "Or":
        return Or(_operands(Or, self) + _operands(Or, other))

    def __invert__(self) -> "Not":
        return Not(self)

    def __bool__(self) -> bool:
        """`a and b` would silently mean `b`."""
        raise InvalidInputError("combine queries with &, | and ~, not with and, or and not")

    @property
    def parts(self) -> tuple["Query", ...]:
        """The queries directly below it."""
        return tuple(value for value in vars(self).values() if isinstance(value, Query))

    def with_parts(self, parts: Sequence["Query"]) -> Self:
        names = [name for name, value in vars(self).items() if isinstance(value, Query)]
        return replace(self, **dict(zip(names, parts, strict=True)))


@dataclass(frozen=True)
class Traits:
    """All that operators, text, feedback and the workbench know of a kind of leaf."""

    title: str  # in the workbench
    ranks: bool = False  # it only orders images, and is never cut at 0.5; otherwise it decides
    has_place: bool = False  # its box means something, so it may stand in `within` or a relation
    # In feedback, a "thing" gains views, and what is learned stands in for a "look". Other leaves keep their say.
    role: Literal["thing", "look"] | None = None
    mirrors: bool = False  # MIRROR changes it
    about_color: bool = False
    files: tuple[str, ...] = ()  # the parameters of its builder in which quoted text names a file
    starter: Mapping[str, object] | None = None  # its message as JSON, if the workbench has a button that adds one


@dataclass(frozen=True)
class Call:
    """A builder's name and arguments."""

    name: str
    arguments: Sequence[object]
    options: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Leaf(Query):
    """What a hit has a score and a box for. It checks its fields in `__post_init__`, for builders and servers alike."""

    traits: ClassVar[Traits]

    @property
    def pictures(self) -> list[tuple[str, Example]]:
        """Those that it is given, each with a caption."""
        return []

    def call(self) -> Call:
        """How it is written: its first field as the arguments, and the others as options."""
        (name, first), *_ = vars(self).items()
        return Call(self.kind, first if isinstance(first, tuple) else [first], stated(self, name))


@dataclass(frozen=True)
class ExampleLeaf(Leaf):
    examples: tuple[Example, ...]

    def __post_init__(self) -> None:
        if not self.examples:
            raise InvalidInputError("the query needs at least one example")
        if self.kind != "like" and any(it.max_score for _, it in self.pictures):
            raise InvalidInputError("only the examples of `like` take a max_score")

    @property
    def counterexamples(self) -> tuple[Example, ...]:
        return ()

    @property
    def pictures(self) -> list[tuple[str, Example]]:
        return [("Example", it) for it in self.examples] + [("Unlike", it) for it in self.counterexamples]

    def any_of(self, examples: Sequence[Example]) -> Self:
        """A leaf of the same kind and settings that finds any one of other examples."""
        return replace(self, examples=tuple(examples))


@dataclass(frozen=True)
class Threshold(Query):
    """Scores as the part with the `needed`-th highest score does."""

    queries: tuple[Query, ...]

    def __post_init__(self) -> None:
        if not self.queries:
            raise InvalidInputError("the query, or a part of it, is empty")

    @property
    def needed(self) -> int:
        return len(self.queries)

    @property
    def parts(self) -> tuple[Query, ...]:
        return self.queries

    def with_parts(self, parts: Sequence[Query]) -> Self:
        return replace(self, queries=tuple(parts))


class And(Threshold):
    kind = "all_of"


class Or(Threshold):
    kind = "any_of"
    needed = 1


@dataclass(frozen=True)
class AtLeast(Threshold):
    kind = "at_least"
    count: int

    def __post_init__(self) -> None:
        if not 1 <= self.count <= (most := len(self.queries)):
            raise InvalidInputError(
                f"ATLEAST needs a count from 1 to the number of its queries ({most}), not {self.count}"
            )

    @property
    def needed(self) -> int:
        return self.count


@dataclass(frozen=True)
class Not(Query):
    kind = "negated"
    query: Query


@dataclass(frozen=True)
class Mirror(Query):
    kind = "mirror"
    angle: float
    query: Query

    def __post_init__(self) -> None:
        if not (isinstance(self.angle, Real) and -360 <= self.angle <= 360):
            raise InvalidInputError(f"MIRROR takes an angle from -360 to 360 degrees first, not {self.angle!r:.60}")


OPERATORS: tuple[type[Query], ...] = And, Or, AtLeast, Not, Mirror


def at_least(count: int, /, *queries: Query) -> AtLeast:
    """Images in which `count` of the queries are found, or more."""
    if not isinstance(count, Integral):
        raise InvalidInputError("ATLEAST takes a whole number first, and then the queries")
    return AtLeast(tuple(map(checked_query, queries)), count)


def mirror(angle: float, query: Query, /) -> Mirror:
    """The query or its mirror image. The axis is in degrees from the horizontal: 90 swaps left and right."""
    return Mirror(angle, checked_query(query))


def checked_query(value: object) -> Query:
    if isinstance(value, Example):
        raise InvalidInputError("expected a query, not an example; put it inside like(...)")
    if not isinstance(value, Query):
        raise InvalidInputError(f"expected a query, such as like(...), not {value!r:.60}")
    return value


@dataclass(frozen=True)
class Visit:
    """A leaf, and what the operators above it do to it."""

    leaf: Leaf
    wanted: bool  # false under an odd number of NOTs
    axes: tuple[float, ...]  # of the MIRRORs, from the top


def walk(query: Query, *, nested: bool = False) -> Iterator[Visit]:
    """The leaves, in the order of a hit's. With `nested`, also those inside `within` and the relations."""

    def visit(node: Query, depth: int, wanted: bool, axes: tuple[float, ...]) -> Iterator[Visit]:
        check_limit(depth, MAX_QUERY_DEPTH, "levels in one query")
        if isinstance(node, Leaf):
            yield Visit(node, wanted, axes)
        if nested or not isinstance(node, Leaf):
            below = (*axes, node.angle) if isinstance(node, Mirror) else axes
            for part in node.parts:
                yield from visit(part, depth + 1, wanted != isinstance(node, Not), below)

    return visit(query, 1, True, ())


def with_leaves(query: Query, changes: Mapping[int, Query]) -> Query:
    """The query with other leaves at some positions of `walk`."""
    numbers = count()

    def changed(node: Query) -> Query:
        if isinstance(node, Leaf):
            return changes.get(next(numbers), node)
        return node.with_parts([changed(part) for part in node.parts])

    return changed(query)


def stated(record: Any, *apart: str) -> dict[str, object]:
    """The fields of a dataclass that differ from their defaults, `apart` from some."""
    values = ((it, getattr(record, it.name)) for it in fields(record) if it.name not in apart)
    return {it.name: value for it, value in values if value != it.default}


def _operands(kind: type[Threshold], query: Query) -> tuple[Query, ...]:
    """A chain such as a & b & c stays one level deep."""
    return query.queries if isinstance(query, kind) else (checked_query(query),)
