"""The part that each leaf of a query plays in a dialogue."""

from collections.abc import Iterator
from dataclasses import dataclass

from coloseek.v1.query_pb2 import Query

_THINGS = ("like", "pattern")
_STARTS = (("similar",), ("sketch", "palette"), _THINGS)  # what a guide takes over: the first of these that is wanted


@dataclass(frozen=True)
class Roles:
    wanted: dict[int, Query]  # the leaves that are not negated, by their number in a hit
    leaves: int

    def of_kind(self, *kinds: str) -> dict[int, Query]:
        return {number: leaf for number, leaf in self.wanted.items() if leaf.WhichOneof("kind") in kinds}

    @property
    def things(self) -> dict[int, Query]:
        """The `like` or `pattern` that gives a wanted leaf its box, be it the leaf or inside a spatial predicate."""
        boxed = {number: _boxed(leaf) for number, leaf in self.wanted.items()}
        return {number: leaf for number, leaf in boxed.items() if leaf.WhichOneof("kind") in _THINGS}

    @property
    def starts(self) -> dict[int, Query]:
        """The leaves that only start a search by likeness. All the others remain conditions."""
        return next(filter(None, (self.of_kind(*kinds) for kinds in _STARTS)), {})

    @property
    def has_conditions(self) -> bool:
        return len(self.starts) < self.leaves


def read_roles(query: Query) -> Roles:
    leaves = list(_leaves(query, wanted=True))
    return Roles({number: leaf for number, (leaf, wanted) in enumerate(leaves) if wanted}, len(leaves))


def _boxed(leaf: Query) -> Query:
    if leaf.HasField("within"):
        return _boxed(leaf.within.query)
    return _boxed(leaf.arranged.first) if leaf.HasField("arranged") else leaf


def _leaves(query: Query, wanted: bool) -> Iterator[tuple[Query, bool]]:
    match kind := query.WhichOneof("kind"):
        case "negated":
            yield from _leaves(query.negated, not wanted)
        case "mirror":
            yield from _leaves(query.mirror.query, wanted)
        case "all_of" | "any_of" | "at_least":
            for part in getattr(query, kind).queries:
                yield from _leaves(part, wanted)
        case str():
            yield query, wanted
