"""Checks of single numbers and words, for every layer."""

from collections.abc import Collection
from numbers import Integral, Real

from coloseek.errors import InvalidInputError


def check_number(name: str, number: object, bounds: tuple[float, float]) -> None:
    if isinstance(number, bool) or not (isinstance(number, Real) and number <= bounds[1] and not number < bounds[0]):
        raise InvalidInputError(f"{name} is a number from {bounds[0]:g} to {bounds[1]:g}, not {number!r:.60}")


def require_one_of(what: str, word: str, choices: Collection[str]) -> str:
    if not (isinstance(word, str) and word in choices):
        raise InvalidInputError(f"{what} is one of {', '.join(choices)}, not {word!r:.80}")
    return word


def check_whole(value: object, most: int, what: str) -> None:
    if not (isinstance(value, Integral) and 1 <= int(value) <= most):
        raise InvalidInputError(f"{what} is a whole number from 1 to {most:,}, not {value!r:.60}")


def check_choice(value: object, choices: Collection[str], what: str) -> None:
    if not (isinstance(value, str) and value in choices):
        *others, last = (f'"{choice}"' for choice in choices)
        raise InvalidInputError(f"{what} is {', '.join(others)} or {last}, not {value!r:.60}")


def plain_word(text: str) -> str:
    """Makes "top left" of "Top_Left " and of "top-left"."""
    return " ".join(text.lower().replace("_", " ").replace("-", " ").split())
