"""The `pattern` leaf, and the picture of what it searches for."""

from collections.abc import Callable

from coloseek.errors import InvalidInputError
from coloseek.v1 import query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.arrays import array_to_wire
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.matcher import PatternMatcher, prototypes, query_window, rejected
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.model import Model
from coloseek_engine.search.algebra import Formula, named_leaves
from coloseek_services.query.examples import ExampleReader


def read_pattern(message: query_pb2.Pattern, reader: ExampleReader) -> Callable[[Model, Reflection], PatternMatcher]:
    if message.combine not in query_pb2.Combination.values():
        raise InvalidInputError(f"there is no combination {message.combine}")
    examples = reader.read_all(message.examples)
    windows = [
        query_window(example.pixels, is_whole_image=not given.HasField("box"))
        for example, given in zip(examples, message.examples, strict=True)
    ]
    weights, each = [example.weight for example in examples], message.combine == query_pb2.COMBINATION_EACH

    def make(model: Model, reflection: Reflection) -> PatternMatcher:
        found = prototypes(model[PATTERN], [reflection.apply(window) for window in windows], weights, each)
        if message.combine == query_pb2.COMBINATION_UNSPECIFIED:
            return PatternMatcher(model[PATTERN], found[:1], rejected(found))
        return PatternMatcher(model[PATTERN], found)

    return make


def rejections(formula: Formula) -> list[query_pb2.Rejection]:
    matchers = (forms[0].matcher for forms in named_leaves(formula))
    return [
        query_pb2.Rejection(leaf=number, examples=matcher.rejected)
        for number, matcher in enumerate(matchers)
        if isinstance(matcher, PatternMatcher) and matcher.rejected
    ]


def back_project(
    message: query_pb2.Pattern, reader: ExampleReader, model_id: int, model: Model
) -> calls.BackProjectResponse:
    matcher = read_pattern(message, reader)(model, Reflection())
    pictures = (
        query_pb2.Prototype(picture=array_to_wire(it.picture(model[PATTERN])), cell=it.cell, examples=it.members)
        for it in matcher.sought
    )
    return calls.BackProjectResponse(prototypes=pictures, rejected=matcher.rejected, model=model_id)
