"""Filters on metadata. Every test is some ranges of values, which are looked up in sorted columns."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time
from typing import Any

import numpy as np

from coloseek.query.searches import Condition, Scalar
from coloseek.types.images import Metadata
from coloseek_engine.arrays import Array
from coloseek_engine.segment import RowMask

# The part of a sorted list that passes each test, against an operand that reaches from `first` to `last`.
_SPANS: dict[str, Callable[[list[Any], Any, Any], slice]] = {
    "equals": lambda values, first, last: slice(bisect_left(values, first), bisect_right(values, last)),
    "at_least": lambda values, first, _: slice(bisect_left(values, first), None),
    "above": lambda values, _, last: slice(bisect_right(values, last), None),
    "at_most": lambda values, _, last: slice(bisect_right(values, last)),
    "below": lambda values, first, _: slice(bisect_left(values, first)),
    "prefix": lambda values, start, _: slice(
        bisect_left(values, start), bisect_right(values, start, key=lambda text: text[: len(start)])
    ),
}
_SPANS["one_of"] = _SPANS["equals"]
# Python compares integers with floats exactly, so both are numbers.
_TYPES = {str: "text", int: "a number", float: "a number", bool: "true or false", datetime: "a time", date: "a time"}


def type_of(value: Scalar) -> str:
    """In words for a user. Only values of one type compare."""
    return _TYPES[type(value)]


class MetadataIndex:
    """One segment's metadata: for each key and type, the values in order and the row of each. Times have a zone."""

    def __init__(self, rows: int, stored: Iterable[tuple[int, Metadata]]) -> None:
        entries = defaultdict(list)
        for row, metadata in stored:
            for key, value in metadata.items():
                for one in [value] if isinstance(value, Scalar) else value:
                    entries[key, type_of(one)].append((one, row))
        self._rows = rows
        self._columns: dict[tuple[str, str], tuple[list[Any], Array]] = {}
        for name, pairs in entries.items():
            values, owners = zip(*sorted(pairs), strict=True)
            self._columns[name] = list(values), np.array(owners, np.int32)

    def types(self, key: str, live: RowMask) -> set[str]:
        """The types that the live rows hold under a key."""
        return {it for it in _TYPES.values() if (key, it) in self._columns and live[self._columns[key, it][1]].any()}

    def passing(self, conditions: Sequence[Condition]) -> RowMask:
        """(rows,): those in which, for each condition, a value passes the test against one of the operands."""
        result = np.ones(self._rows, bool)
        for condition in conditions:
            passed = np.zeros(self._rows, bool)
            for operand in condition.values:
                if column := self._columns.get((condition.key, type_of(operand))):
                    values, owners = column
                    passed[owners[_SPANS[condition.test](values, *_ends(operand))]] = True
            result &= passed
        return result


def _ends(operand: Scalar) -> tuple[Scalar, Scalar]:
    if type(operand) is date:
        return datetime.combine(operand, time.min, UTC), datetime.combine(operand, time.max, UTC)
    return operand, operand
