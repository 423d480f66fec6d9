"""The kinds of leaf, by their field in the Query message."""

from collections.abc import Callable
from typing import Any

from coloseek.errors import InvalidInputError
from coloseek.model.model import Model
from coloseek.search.like import Example, LikeMatcher
from coloseek.search.matcher import Matcher
from coloseek.search.reflection import Reflection
from coloseek.v1 import query_pb2
from coloseek.wire_queries import LIKENESSES
from coloseek_services.query.examples import ExampleReader
from coloseek_services.query.patterns import read_pattern

MakeMatcher = Callable[[Model, Reflection], Matcher]  # called once more for each MIRROR above the leaf

_LIKENESS_NAMES = {number: name for name, number in LIKENESSES.items()}


def _like(message: query_pb2.Like, reader: ExampleReader) -> MakeMatcher:
    if message.by not in _LIKENESS_NAMES:
        raise InvalidInputError(f"there is no likeness {message.by}")
    examples, by = reader.read_all(message.examples), _LIKENESS_NAMES[message.by]
    return lambda model, reflection: LikeMatcher(
        model, [Example(reflection.squared().apply(example.pixels), example.weight) for example in examples], by
    )


# Each checks its message and reads its examples, also while the collection has no model yet.
LEAVES: dict[str, Callable[[Any, ExampleReader], MakeMatcher]] = {
    "like": _like,
    "pattern": read_pattern,
}
