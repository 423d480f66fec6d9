"""Filters on metadata. Every test is some ranges of values, which are looked up in sorted columns."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_CONDITION_VALUES, MAX_CONDITIONS, check_limit
from coloseek.v1.image_pb2 import Image, Value
from coloseek.v1.query_pb2 import Condition
from coloseek_engine.segment import RowMask
from coloseek_services.query.calls import validation

# The part of a sorted list that passes each test.
_SPANS: dict[str, Callable[[list[Any], Any], slice]] = {
    "equals": lambda values, wanted: slice(bisect_left(values, wanted), bisect_right(values, wanted)),
    "at_least": lambda values, bound: slice(bisect_left(values, bound), None),
    "above": lambda values, bound: slice(bisect_right(values, bound), None),
    "at_most": lambda values, bound: slice(bisect_right(values, bound)),
    "below": lambda values, bound: slice(bisect_left(values, bound)),
    "prefix": lambda values, start: slice(
        bisect_left(values, start), bisect_right(values, start, key=lambda text: text[: len(start)])
    ),
}


@dataclass(frozen=True, slots=True)
class Filter:
    """An image passes if a value under its key passes the test against one of the operands."""

    key: str
    test: str
    operands: list[tuple[str, Any]]  # each with its type


def read_filters(conditions: Sequence[Condition]) -> list[Filter]:
    check_limit(len(conditions), MAX_CONDITIONS, "conditions in one filter")
    check_limit(sum(len(it.one_of.values) for it in conditions), MAX_CONDITION_VALUES, "values in one filter")
    return [_read_filter(condition) for condition in conditions]


def _read_filter(condition: Condition) -> Filter:
    key, test = condition.key, condition.WhichOneof("test")
    if not key or test is None:
        raise InvalidInputError("a condition needs a key and a test")
    if test == "prefix":
        return Filter(key, test, [("text", condition.prefix)])
    values = condition.one_of.values if test == "one_of" else [getattr(condition, test)]
    for value in values:
        validation.check_value(key, value)
        if value.HasField("texts"):
            raise InvalidInputError(f"a condition on {key!r} compares with single values, not with a list")
    return Filter(key, "equals" if test == "one_of" else test, [typed for value in values for typed in _typed(value)])


class MetadataIndex:
    """One segment's metadata: for each key and type, the values in order and the row of each."""

    def __init__(self, rows: int, stored: Iterable[tuple[int, bytes]]) -> None:
        entries = defaultdict(list)
        for row, data in stored:
            if data:
                for key, value in Image.FromString(data).metadata.items():
                    for kind, plain in _typed(value):
                        entries[key, kind].append((plain, row))
        self._rows = rows
        self._columns: dict[tuple[str, str], tuple[list[Any], NDArray[np.int32]]] = {}
        for name, pairs in entries.items():
            values, owners = zip(*sorted(pairs), strict=True)
            self._columns[name] = list(values), np.array(owners, np.int32)

    def has_key(self, key: str) -> bool:
        return any(key == known for known, _ in self._columns)

    def passing(self, filters: Sequence[Filter]) -> RowMask:
        result = np.ones(self._rows, bool)
        for one in filters:
            passed = np.zeros(self._rows, bool)
            for kind, operand in one.operands:
                if column := self._columns.get((one.key, kind)):
                    values, owners = column
                    passed[owners[_SPANS[one.test](values, operand)]] = True
            result &= passed
        return result


def _typed(value: Value) -> Iterator[tuple[str, Any]]:
    """Python compares integers with floats exactly, so both are numbers."""
    match kind := value.WhichOneof("kind"):
        case "integer" | "number":
            yield "number", getattr(value, kind)
        case "time":
            yield "time", value.time.ToNanoseconds()
        case "flag":
            yield "flag", value.flag
        case "text":
            yield "text", value.text
        case "texts":
            yield from (("text", text) for text in value.texts.values)
