"""From a Query message to a formula of matchers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from coloseek.errors import InvalidInputError, about
from coloseek.limits import MAX_QUERY_DEPTH, MAX_QUERY_EXAMPLES, MAX_QUERY_LEAVES, check_limit
from coloseek.query import tree
from coloseek.v1.query_pb2 import Query
from coloseek.wire.records import from_wire
from coloseek_engine.deadline import Deadline
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.model import Model
from coloseek_engine.search.algebra import AtLeast, Formula, Leaf, Mirror, Not
from coloseek_services.query.examples import ExampleReader
from coloseek_services.query.leaves import LEAVES, read_leaf

_Make = Callable[[Model, Reflection], Formula]


class OutOfTimeError(Exception):
    """The deadline came before the query was ready to run."""


def build_formula(query: Query, reader: ExampleReader, model: Model | None, deadline: Deadline) -> Formula | None:
    """Without a model there is no formula, but the query and its examples are checked all the same."""
    size = check_size(query)
    make = _Builder(reader, deadline, is_lone=query.WhichOneof("kind") in LEAVES or size.leaves == 1).node(query)
    return make(model, Reflection()) if model else None


def check_size(query: Query) -> "Size":
    """All that can be checked of a search's query before any example is decoded."""
    size = measure(query)
    if not size.wants_something:
        raise InvalidInputError("a query of nothing but NOT has nothing to look for; write A AND NOT B")
    return size


def measure(query: Query) -> "Size":
    """Refuses a query that is past a limit."""
    size = Size()
    size.add(query, depth=1, copies=1, wanted=True)
    from_wire(query, tree.Query)
    return size


@dataclass
class Size:
    leaves: int = 0
    examples: int = 0
    wants_something: bool = False

    def add(self, query: Query, depth: int, copies: int, wanted: bool) -> None:
        check_limit(depth, MAX_QUERY_DEPTH, "levels in one query")
        kind = query.WhichOneof("kind")
        if kind == "within":
            self.add(query.within.query, depth + 1, copies, wanted)
        elif kind == "arranged":
            self.add(query.arranged.first, depth + 1, copies, wanted)
            self.add(query.arranged.second, depth + 1, copies, wanted)
        elif kind in LEAVES:
            self.leaves += copies
            self.examples += copies * (len(getattr(getattr(query, kind), "examples", ())) + len(query.similar.unlike))
            self.wants_something |= wanted
            check_limit(self.leaves, MAX_QUERY_LEAVES, "leaves in one query, counting mirrored ones twice,")
            check_limit(self.examples, MAX_QUERY_EXAMPLES, "examples in one query, counting mirrored ones twice,")
        elif kind == "negated":
            self.add(query.negated, depth + 1, copies, not wanted)
        elif kind == "mirror":
            self.add(query.mirror.query, depth + 1, 2 * copies, wanted)
        else:
            _, parts = _threshold(query)
            if not parts:
                raise InvalidInputError("the query, or a part of it, is empty")
            for part in parts:
                self.add(part, depth + 1, copies, wanted)


@dataclass
class _Builder:
    reader: ExampleReader
    deadline: Deadline
    is_lone: bool  # a lone leaf always gets its first step
    leaves_read: int = 0

    def node(self, query: Query) -> _Make:
        kind = query.WhichOneof("kind")
        if kind in LEAVES:
            self._check_time()
            self.leaves_read += 1
            with about("" if self.is_lone else f"leaf {self.leaves_read}"):
                matcher = read_leaf(query, self.reader)

            def leaf(model: Model, reflection: Reflection) -> Leaf:
                self._check_time()
                return Leaf(matcher(model, reflection), reflection.mirrored)

            return leaf
        if kind == "negated":
            negated = self.node(query.negated)
            return lambda model, reflection: Not(negated(model, reflection))
        if kind == "mirror":
            inner, axis = self.node(query.mirror.query), query.mirror.angle
            return lambda model, reflection: Mirror((inner(model, reflection), inner(model, reflection.after(axis))))
        count, queries = _threshold(query)
        parts = [self.node(part) for part in queries]
        return lambda model, reflection: AtLeast(count, [part(model, reflection) for part in parts])

    def _check_time(self) -> None:
        if not self.is_lone and self.deadline.has_passed():
            raise OutOfTimeError


def _threshold(query: Query) -> tuple[int, Sequence[Query]]:
    """AND, OR and ATLEAST as how many of which queries."""
    if query.HasField("all_of"):
        return len(query.all_of.queries), query.all_of.queries
    if query.HasField("any_of"):
        return 1, query.any_of.queries
    return query.at_least.count, query.at_least.queries
