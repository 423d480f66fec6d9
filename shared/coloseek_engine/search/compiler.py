"""From a query to a formula of matchers."""

from coloseek.errors import InvalidInputError, about
from coloseek.limits import MAX_QUERY_EXAMPLES, MAX_QUERY_LEAVES, check_limit
from coloseek.query import tree
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.model import Model
from coloseek_engine.search.algebra import AtLeast, Formula, Leaf, Mirror, Not
from coloseek_engine.search.leaves import Sources, read_leaf


class OutOfTimeError(Exception):
    """The deadline came before the query was ready to run."""


def check_size(query: tree.Query) -> None:
    """Refuses a query that is past a limit."""
    counted = [(it.leaf, 2 ** len(it.axes)) for it in tree.walk(query, nested=True) if not it.leaf.parts]
    leaves = sum(copies for _, copies in counted)
    examples = sum(len(it.pictures) * copies for it, copies in counted)
    check_limit(leaves, MAX_QUERY_LEAVES, "leaves in one query, counting mirrored ones twice,")
    check_limit(examples, MAX_QUERY_EXAMPLES, "examples in one query, counting mirrored ones twice,")


def check_query(query: tree.Query) -> None:
    """All that can be checked of a search's query before any example is decoded."""
    check_size(query)
    if not any(it.wanted for it in tree.walk(query)):
        raise InvalidInputError("a query of nothing but NOT has nothing to look for; write A AND NOT B")


def compile_query(
    query: tree.Query, sources: Sources, model: Model | None, deadline: Deadline = NEVER
) -> Formula | None:
    """Without a model there is no formula, but the query and its examples are checked all the same."""
    check_query(query)
    visits = list(tree.walk(query))
    is_lone = len(visits) == 1 and not visits[0].axes  # then it always gets its first step

    def check_time() -> None:
        if not is_lone and deadline.has_passed():
            raise OutOfTimeError

    makers = {}
    for number, visit in enumerate(visits, 1):
        check_time()
        with about("" if is_lone else f"leaf {number}"):
            makers[id(visit.leaf)] = read_leaf(visit.leaf, sources)

    def formula(node: tree.Query, model: Model, reflection: Reflection) -> Formula:
        match node:
            case tree.Threshold():
                return AtLeast(node.needed, [formula(part, model, reflection) for part in node.parts])
            case tree.Not(part):
                return Not(formula(part, model, reflection))
            case tree.Mirror(angle, part):
                return Mirror((formula(part, model, reflection), formula(part, model, reflection.after(angle))))
        check_time()
        return Leaf(makers[id(node)](model, reflection), reflection.mirrored)

    return formula(query, model, Reflection()) if model else None
