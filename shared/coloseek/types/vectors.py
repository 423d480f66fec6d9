"""The caller's own vectors: what a collection declares of them, and what makes one valid."""

import math
import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from coloseek.errors import InvalidInputError
from coloseek.limits import check_limit
from coloseek.types.checks import check_choice, check_whole

MAX_VECTOR_LENGTH = 4_096
MAX_VECTOR_SPACES = 8  # in one collection
Measure = Literal["cosine", "dot", "euclidean"]
VectorLike = Iterable[float]  # a list, or an array or tensor of one row
Vectors = Mapping[str, VectorLike]  # by name
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True, slots=True)
class VectorSpace:
    """A name under which each image of a collection may have one vector."""

    name: str
    length: int
    measure: Measure = "cosine"
    images: int = field(default=0, compare=False)  # in a Collection: how many searchable ones have it

    def __post_init__(self) -> None:
        vector_name(self.name)
        check_whole(self.length, MAX_VECTOR_LENGTH, f"the length of the vector {self.name!r}")
        check_choice(self.measure, get_args(Measure), f"the measure of the vector {self.name!r}")

    def check(self, values: Sequence[float]) -> None:
        if len(values) != self.length:
            raise InvalidInputError(f"the vector {self.name!r} must have {self.length:,} numbers, not {len(values):,}")
        check_numbers(self.name, values)


def vector_name(name: object) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InvalidInputError(
            "a vector's name is 1 to 64 letters, digits, dots, dashes and underscores, "
            f"beginning with a letter or digit, not {name!r:.80}"
        )
    return name


def space_named(name: str, spaces: Sequence[VectorSpace]) -> VectorSpace:
    for space in spaces:
        if space.name == name:
            return space
    known = f"it has {', '.join(it.name for it in spaces)}" if spaces else "`coloseek vectors declare` adds one"
    raise InvalidInputError(f"the collection has no vector named {name!r:.80}; {known}")


def as_floats(name: str, vector: Any) -> "array[float]":
    """In single precision, where a number that is too large becomes infinite."""
    listed = vector.tolist() if hasattr(vector, "tolist") else vector
    if isinstance(listed, list) and len(listed) == 1 and isinstance(listed[0], list):  # a network's batch of one
        listed = listed[0]
    try:
        if isinstance(listed, str | bytes | bytearray | Mapping | set):
            raise TypeError
        floats = array("f", listed)
    except (TypeError, OverflowError):
        raise InvalidInputError(f"the vector {name!r} must be one row of numbers, not {vector!r:.60}") from None
    check_limit(len(floats), MAX_VECTOR_LENGTH, f"numbers in the vector {name!r}")
    return floats


def check_numbers(name: str, values: Sequence[float]) -> None:
    if not math.isfinite(sum(values)):  # singles cannot overflow a double
        at, value = next(it for it in enumerate(values, 1) if not math.isfinite(it[1]))
        fault = "NaN" if math.isnan(value) else "infinite, or too large for 32 bits"
        raise InvalidInputError(f"number {at} of the vector {name!r} is {fault}")
    if not any(values):
        raise InvalidInputError(f"the vector {name!r} is {'all zeros' if values else 'empty'}")


def shortened(values: Iterable[float]) -> list[float]:
    """Numbers of single precision, each with few digits that give it back: 0.1, not 0.10000000149011612."""

    def short(value: float) -> float:
        return next(it for digits in range(6, 10) if array("f", [it := float(f"{value:.{digits}g}")])[0] == value)

    return list(map(short, values))
