"""Conditions on metadata between Python values and protobuf messages."""

from collections.abc import Mapping
from datetime import date, datetime, time
from typing import cast

from coloseek.errors import InvalidInputError
from coloseek.query.searches import Condition, Scalar, Where, conditions_on
from coloseek.query.text import parse_where
from coloseek.v1 import image_pb2, query_pb2
from coloseek.wire.values import check_value, text_to_wire, value_from_wire, value_to_wire


def where_to_wire(where: Where) -> list[query_pb2.Condition]:
    if isinstance(where, str):
        return [condition_to_wire(condition) for condition in parse_where(where)]
    if not isinstance(where, Mapping):
        raise InvalidInputError(f"where is a dictionary or text, not {where!r:.60}")
    return [condition_to_wire(condition) for key, wanted in where.items() for condition in conditions_on(key, wanted)]


def condition_to_wire(condition: Condition) -> query_pb2.Condition:
    key, test = condition.key, condition.test
    message = query_pb2.Condition(key=text_to_wire(key, "a metadata key"))
    days = [it for it in condition.values if isinstance(it, date) and not isinstance(it, datetime)]
    others = [value_to_wire(key, it) for it in condition.values if not isinstance(it, date) or isinstance(it, datetime)]
    if test == "one_of" or (test == "equals" and days):
        message.one_of.CopyFrom(query_pb2.Values(values=others, days=map(date.isoformat, days)))
    elif test == "under":
        message.under.CopyFrom(query_pb2.Values(values=others))
    elif test != "prefix":
        # As a bound, a day is whichever of its ends keeps all of it on one side.
        end = time.max if test in ("at_most", "above") else time.min
        getattr(message, test).CopyFrom(value_to_wire(key, datetime.combine(days[0], end)) if days else others[0])
    elif isinstance(condition.values[0], str):
        message.prefix = others[0].text
    else:
        raise InvalidInputError(f"the prefix for {key!r} must be text, not {condition.values[0]!r}")
    return message


def condition_from_wire(message: query_pb2.Condition) -> Condition:
    key, test = message.key, message.WhichOneof("test")
    if not key or test is None:
        raise InvalidInputError("a condition needs a key and a test")
    if test == "prefix":
        return Condition(key, test, (message.prefix,))
    values = getattr(message, test).values if test in ("one_of", "under") else [getattr(message, test)]
    try:
        days = tuple(map(date.fromisoformat, message.one_of.days))
    except ValueError:
        raise InvalidInputError(f"a day in the condition on {key!r} is not a date such as 2024-05-01") from None
    return Condition(key, test, (*(_operand(key, value) for value in values), *days))


def _operand(key: str, value: image_pb2.Value) -> Scalar:
    check_value(key, value)
    if value.HasField("texts"):
        raise InvalidInputError(f"a condition on {key!r} compares with single values, not with a list")
    return cast(Scalar, value_from_wire(value))
