"""Checks of single numbers and words, for every layer."""

from collections.abc import Collection
from numbers import Real

from coloseek.errors import InvalidInputError


def check_number(name: str, number: object, bounds: tuple[float, float]) -> None:
    if isinstance(number, bool) or not (isinstance(number, Real) and number <= bounds[1] and not number < bounds[0]):
        raise InvalidInputError(f"{name} is a number from {bounds[0]:g} to {bounds[1]:g}, not {number!r:.60}")


def require_one_of(what: str, word: str, choices: Collection[str]) -> str:
    if not (isinstance(word, str) and word in choices):
        raise InvalidInputError(f"{what} is one of {', '.join(choices)}, not {word!r:.80}")
    return word
