"""Dataclasses to and from the messages that have fields of the same names. Every query travels this way.

A field that is absent is the dataclass's default. An enum's value is a word: LIKENESS_SHAPE is "shape".
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from coloseek.errors import InvalidInputError
from coloseek.query.registry import LEAVES
from coloseek.query.tree import OPERATORS, Not, Query
from coloseek.v1 import query_pb2
from coloseek.wire.conditions import condition_from_wire, condition_to_wire
from coloseek.wire.hits import hit_from_wire, hit_to_wire
from coloseek.wire.values import label_from_wire, text_to_wire, value_from_wire, value_to_wire

_Record = TypeVar("_Record")
_Message = TypeVar("_Message", bound=Message)
_KINDS = {node.kind: node for node in (*OPERATORS, *LEAVES)}
_NOUNS = {"image_id": "an id"}
# The messages that mirror no dataclass. numpy is loaded only for an array.
_READERS: dict[str, Callable[[Any], object]] = {
    "Array": lambda message: import_module("coloseek.wire.arrays").array_from_wire(message),
    "Condition": condition_from_wire,
    "Hit": hit_from_wire,
    "Ids": lambda message: tuple(message.ids),
    "Label": label_from_wire,
    "Value": value_from_wire,
}
_WRITERS: dict[str, Callable[[Any, Any], None]] = {
    "Array": lambda it, message: message.CopyFrom(import_module("coloseek.wire.arrays").array_to_wire(it)),
    "Condition": lambda it, message: message.CopyFrom(condition_to_wire(it)),
    "Hit": hit_to_wire,
    "Ids": lambda it, message: message.CopyFrom(query_pb2.Ids(ids=it)),
    "Value": lambda it, message: message.CopyFrom(value_to_wire("a facet", it)),
}


def to_wire(record: Any, kind: type[_Message], **given: Any) -> _Message:
    """The fields that are `given` are taken as they are, in place of the record's."""
    message = kind(**given)
    fill(message, record, given)
    return message


def from_wire(message: Any, kind: type[_Record], **given: Any) -> _Record:
    """The fields that are `given` are not read. A record checks itself, so this may raise InvalidInputError."""
    if isinstance(message, query_pb2.Query):
        return cast(_Record, _query_from_wire(message))
    for name, hint, is_optional in _fields(kind):  # type: ignore[arg-type]
        if name not in given:
            field = message.DESCRIPTOR.fields_by_name[name]
            value = getattr(message, name)
            is_absent = not message.HasField(name) if field.has_presence else field.enum_type and not value
            if not (is_absent and is_optional):
                given[name] = _read(field, value, hint)
    return kind(**given)


def fill(message: Any, record: Any, skipped: Container[str] = ()) -> None:
    """Writes a record into a message that is there already, such as a field of another."""
    message.SetInParent()
    if isinstance(message, query_pb2.Query):
        fill(getattr(message, record.kind), record.query if isinstance(record, Not) else record)
        return
    for own in fields(record):
        if own.name in skipped or (value := getattr(record, own.name)) is None:
            continue
        field = message.DESCRIPTOR.fields_by_name[own.name]
        target = getattr(message, own.name)
        write = field.message_type and _WRITERS.get(field.message_type.name, lambda it, target: fill(target, it))
        if isinstance(value, Mapping):
            target.update(value)
        elif field.is_repeated and field.message_type:
            for item in value:
                write(item, target.add())
        elif field.is_repeated:
            target.extend(value)
        elif field.enum_type:
            setattr(message, own.name, next((key for key, it in _words(field.enum_type).items() if it == value), 0))
        elif field.has_presence and type(value) is type(own.default) is not float and value == own.default:
            continue  # so that only the chosen member of a oneof is set
        elif write:
            write(value, target)
        else:
            what = _NOUNS.get(own.name, own.name)
            setattr(message, own.name, text_to_wire(value, what) if field.type == field.TYPE_STRING else value)


def _read(field: FieldDescriptor, value: Any, hint: Any) -> object:
    if isinstance(value, Mapping):
        return dict(sorted(value.items()))
    if field.enum_type:
        if value not in _words(field.enum_type):
            raise InvalidInputError(f"there is no {field.enum_type.name.lower()} {value}")
        return _words(field.enum_type)[value]
    items = value[:] if field.is_repeated else [value]
    if field.message_type:
        items = list(map(_READERS.get(field.message_type.name) or partial(from_wire, kind=_record_in(hint)), items))
    return items[0] if not field.is_repeated else items if get_origin(hint) is list else tuple(items)


def _query_from_wire(message: query_pb2.Query) -> Query:
    if not (name := message.WhichOneof("kind")):
        raise InvalidInputError("the query, or a part of it, is empty")
    inner = getattr(message, name)
    return Not(_query_from_wire(inner)) if name == Not.kind else from_wire(inner, _KINDS[name])


@cache
def _fields(kind: Any) -> list[tuple[str, Any, bool]]:
    hints = get_type_hints(kind)
    return [(it.name, hints[it.name], (it.default, it.default_factory) != (MISSING, MISSING)) for it in fields(kind)]


@cache
def _record_in(hint: Any) -> Any:
    """The dataclass in a type such as `tuple[Example, ...]` or `Box | None`."""
    return hint if is_dataclass(hint) else next(filter(None, map(_record_in, get_args(hint))), None)


@cache
def _words(enum: EnumDescriptor) -> dict[int, str]:
    unspecified, *others = enum.values
    return {it.number: it.name.removeprefix(unspecified.name.removesuffix("UNSPECIFIED")).lower() for it in others}
