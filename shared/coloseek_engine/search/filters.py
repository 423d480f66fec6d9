"""Filters on metadata. Every test is some ranges of values, which are looked up in sorted columns."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cached_property
from itertools import pairwise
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


@dataclass(frozen=True)
class Column:
    """The values of one key and type in order, and the row of each. Times have a zone."""

    values: list[Any]
    owners: Array

    @cached_property
    def starts(self) -> Array:
        """Where each different value begins."""
        return np.flatnonzero([True, *(one != following for one, following in pairwise(self.values))])

    def owners_passing(self, test: str, operand: Any) -> Array:
        if test == "under":
            top = operand.rstrip("/")
            below = self.owners_passing("prefix", top and f"{top}/")
            return np.concatenate([self.owners_passing("equals", top), below])
        return self.owners[_SPANS[test](self.values, *_ends(operand))]


class MetadataIndex:
    """One segment's metadata, with a column for each key and type."""

    def __init__(self, rows: int, stored: Iterable[tuple[int, Metadata]]) -> None:
        entries = defaultdict(list)
        for row, metadata in stored:
            for key, value in metadata.items():
                for one in [value] if isinstance(value, Scalar) else value:
                    entries[key, type_of(one)].append((one, row))
        self._rows = rows
        self.columns: dict[tuple[str, str], Column] = {}
        for name, pairs in entries.items():
            values, owners = zip(*sorted(set(pairs)), strict=True)
            self.columns[name] = Column(list(values), np.array(owners, np.int32))

    def types(self, key: str, live: RowMask) -> set[str]:
        """The types that the live rows hold under a key."""
        return {it for it in _TYPES.values() if (key, it) in self.columns and live[self.columns[key, it].owners].any()}

    def passing(self, conditions: Sequence[Condition]) -> RowMask:
        """(rows,): those in which, for each condition, a value passes the test against one of the operands."""
        result = np.ones(self._rows, bool)
        for condition in conditions:
            passed = np.zeros(self._rows, bool)
            for operand in condition.values:
                if column := self.columns.get((condition.key, type_of(operand))):
                    passed[column.owners_passing(condition.test, operand)] = True
            result &= passed
        return result


def _ends(operand: Scalar) -> tuple[Scalar, Scalar]:
    if type(operand) is date:
        return datetime.combine(operand, time.min, UTC), datetime.combine(operand, time.max, UTC)
    return operand, operand
