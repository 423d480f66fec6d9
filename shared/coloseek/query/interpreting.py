"""From the syntax tree of a text to a query or to conditions."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from lark import Token

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_QUERY_DEPTH, MAX_QUERY_EXAMPLES, check_limit
from coloseek.query import tree
from coloseek.query.examples import example, stored
from coloseek.query.registry import LEAVES
from coloseek.query.searches import Condition, Scalar, Test
from coloseek.query.syntax import Node, folded, located, suggestion, syntax_tree
from coloseek.types.files import ImageFile

# What text may call, each with the parameters that take files. Case and underscores do not matter.
_BUILDERS: dict[str, tuple[Callable[..., object], tuple[str, ...]]] = {
    **{builder.__name__: (builder, leaf.traits.files) for leaf, builders in LEAVES.items() for builder in builders},
    "example": (example, ("file", "mask")),
    "stored": (stored, ("mask",)),
    "ATLEAST": (tree.at_least, ()),
    "MIRROR": (tree.mirror, ()),
}
_CONSTANTS = {"true": True, "false": False}
_TESTS: dict[str, Test] = {
    "=": "equals",
    "==": "equals",
    ">=": "at_least",
    ">": "above",
    "<=": "at_most",
    "<": "below",
    "in": "one_of",
    "startswith": "prefix",
    "under": "under",
}
_ARGUMENT_DEPTH = 6  # what a leaf's own arguments may add, as in within(like(example(polygon=[(...)])))


def read_query(text: str, files: Callable[[str], ImageFile] | None) -> tree.Query:
    (top,) = syntax_tree(text, "query").children
    return _Reader(text, files).query(top, 1)


def read_conditions(text: str) -> list[Condition]:
    reader = _Reader(text, None)
    return [reader.condition(node) for node in syntax_tree(text, "where").children]


@dataclass
class _Reader:
    text: str
    files: Callable[[str], ImageFile] | None
    files_read: int = 0

    @contextmanager
    def at(self, node: Node | Token) -> Iterator[None]:
        """Gives an error in the block this position. Blocks do not nest."""
        position = (node.start_pos if isinstance(node, Token) else node.meta.start_pos) or 0
        try:
            yield
        except InvalidInputError as error:
            raise type(error)(located(self.text, position, str(error))) from None
        except (TypeError, ValueError, OverflowError) as error:  # an argument of the wrong type
            raise InvalidInputError(located(self.text, position, str(error))) from None

    def query(self, node: Any, depth: int) -> tree.Query:
        value = self.value(node, depth)
        with self.at(node):
            return tree.checked_query(value)

    def value(self, node: Any, depth: int) -> Any:
        if depth > MAX_QUERY_DEPTH + _ARGUMENT_DEPTH:
            with self.at(node):
                check_limit(depth, MAX_QUERY_DEPTH, "levels in one query")
        parts, below = node.children, depth + 1
        match node.data:
            case "any_of":
                return tree.Or(tuple(self.query(part, below) for part in parts))
            case "all_of":
                return tree.And(tuple(self.query(part, below) for part in parts))
            case "negated":
                return tree.Not(self.query(parts[0], below))
            case "call":
                return self.call(parts[0], parts[1:], below)
            case "sequence":
                return tuple(self.value(part, below) for part in parts)
            case "mapping":
                return {self.value(pair.children[0], below): self.value(pair.children[1], below) for pair in parts}
        return self.scalar(parts[0])

    def scalar(self, token: Token) -> Scalar:
        with self.at(token):
            match token.type:
                case "TEXT":  # a backslash is a backslash, as in Windows' paths; a doubled quote is a quote
                    return token[1:-1].replace(2 * token[-1], token[-1])
                case "TIME":
                    return (datetime if "T" in token else date).fromisoformat(token)
                case "NUMBER" if math.isfinite(float(token)):
                    return int(token) if token.lstrip("+-").isdigit() else float(token)
                case "NUMBER":
                    raise InvalidInputError("this number is too large")
            if token.lower() not in _CONSTANTS:
                raise InvalidInputError(
                    "text goes in quotes" + suggestion(token, [f"{name}(...)" for name in _BUILDERS])
                )
            return _CONSTANTS[token.lower()]

    def call(self, name: Token, arguments: list[Any], depth: int) -> object:
        with self.at(name):
            builder, takes_files = _BUILDERS[_known(name)]
        signature = inspect.signature(builder)
        places = [it.name for it in signature.parameters.values() if it.kind != it.KEYWORD_ONLY]
        options = [
            it.name for it in signature.parameters.values() if it.kind in (it.KEYWORD_ONLY, it.POSITIONAL_OR_KEYWORD)
        ]
        positional, named = list[object](), {}
        for argument in arguments:
            if argument.data == "keyword":
                key = argument.children[0]
                value = self.value(argument.children[-1], depth)
                with self.at(key):
                    if key.lower() not in options:
                        hint = suggestion(key, options) or f"; it has {', '.join(options) or 'none'}"
                        raise InvalidInputError(f"{name} has no such option{hint}")
                    if key.lower() in named:
                        raise InvalidInputError("this option is given twice")
                    named[key.lower()] = self.with_files(value) if key.lower() in takes_files else value
            else:
                value = self.value(argument, depth)
                with self.at(argument):
                    place = places[min(len(positional), len(places) - 1)]
                    positional.append(self.with_files(value) if place in takes_files else value)
        with self.at(name):
            try:
                signature.bind(*positional, **named)
            except TypeError:
                raise InvalidInputError(
                    f"write {name}({', '.join(map(_usage, signature.parameters.values()))})"
                ) from None
            return builder(*positional, **named)

    def with_files(self, value: object) -> object:
        """No quoted text is left for a builder to take for a path."""
        if isinstance(value, tuple):
            return tuple(map(self.with_files, value))
        return self.file(value) if isinstance(value, str) else value

    def file(self, name: str) -> ImageFile:
        if self.files is None:
            raise InvalidInputError('files cannot be named here; use stored("ID")')
        self.files_read += 1
        check_limit(self.files_read, MAX_QUERY_EXAMPLES, "examples in one query")
        return self.files(name)

    def condition(self, node: Any) -> Condition:
        key, operator, operand = node.children
        operands = operand.children if operand.data == "scalars" else [operand]
        wanted = tuple(self.value(one, 1) for one in operands)
        return Condition(str(self.scalar(key) if key.type == "TEXT" else key), _TESTS[folded(operator)], wanted)


def _usage(parameter: inspect.Parameter) -> str:
    if parameter.kind == parameter.VAR_POSITIONAL:
        return f"{parameter.name}..."
    return f"{parameter.name}=..." if parameter.kind == parameter.KEYWORD_ONLY else parameter.name


def _known(name: str) -> str:
    for known in _BUILDERS:
        if folded(known) == folded(name):
            return known
    hint = suggestion(name, _BUILDERS) or f"; there are {', '.join(_BUILDERS)}"
    raise InvalidInputError(f"unknown name{hint}")
