"""Checks of the numbers and words in a query, which the client and the server both make."""

import math
from collections.abc import Collection, Sequence
from numbers import Integral, Real

from coloseek.errors import InvalidInputError
from coloseek.types.boxes import Box

BoxLike = Box | Sequence[float]


def check_whole(value: object, most: int, what: str) -> None:
    if not (isinstance(value, Integral) and 1 <= int(value) <= most):
        raise InvalidInputError(f"{what} is a whole number from 1 to {most:,}, not {value!r:.60}")


def check_choice(value: object, choices: Collection[str], what: str) -> None:
    if not (isinstance(value, str) and value in choices):
        *others, last = (f'"{choice}"' for choice in choices)
        raise InvalidInputError(f"{what} is {', '.join(others)} or {last}, not {value!r:.60}")


def checked_weight(weight: float) -> float:
    if not (isinstance(weight, Real) and 0 <= weight < math.inf):
        raise InvalidInputError(f"a weight is a finite number that is not negative, not {weight!r:.60}")
    return float(weight)


def checked_box(box: BoxLike) -> Box:
    if isinstance(box, Box):
        return box
    try:
        x, y, width, height = map(float, () if isinstance(box, str) else box)
    except (TypeError, ValueError):
        raise InvalidInputError(f"a box is four numbers (x, y, width, height), not {box!r:.60}") from None
    return Box(x, y, width, height)


def plain_word(text: str) -> str:
    """Makes "top left" of "Top_Left " and of "top-left"."""
    return " ".join(text.lower().replace("_", " ").replace("-", " ").split())
