"""Conditions on metadata, for `where=`."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from coloseek.errors import InvalidInputError

Scalar = str | int | float | bool | datetime | date  # a date is its first instant; without a zone, a time is in UTC
Test = Literal["equals", "one_of", "at_least", "above", "at_most", "below", "prefix"]


@dataclass(frozen=True, slots=True)
class Condition:
    key: str
    test: Test
    values: tuple[Scalar, ...]  # one, except for "one_of"


@dataclass(frozen=True, slots=True, kw_only=True)
class Range:
    at_least: Scalar | None = None
    above: Scalar | None = None
    at_most: Scalar | None = None
    below: Scalar | None = None


@dataclass(frozen=True, slots=True)
class Prefix:
    text: str


Wanted = Scalar | Sequence[Scalar] | Set[Scalar] | Range | Prefix
Where = Mapping[str, Wanted] | str  # {"year": Range(at_least=2020), "tag": ["a", "b"]}, or the same as text


def conditions_on(key: str, wanted: Wanted) -> list[Condition]:
    match wanted:
        case Range():
            tests: tuple[Test, ...] = ("at_least", "above", "at_most", "below")
            found = [Condition(key, test, (bound,)) for test in tests if (bound := getattr(wanted, test)) is not None]
            if not found:
                raise InvalidInputError(f"the range for {key!r} has no bound")
            return found
        case Prefix():
            return [Condition(key, "prefix", (wanted.text,))]
        case Sequence() | Set() if not isinstance(wanted, str):
            return [Condition(key, "one_of", tuple(wanted))]
    return [Condition(key, "equals", (wanted,))]
