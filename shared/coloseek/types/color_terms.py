"""The colors and shares that a query states, checked. Clients use this too, so it loads no numeric library."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from coloseek.errors import InvalidInputError
from coloseek.types.checks import check_number
from coloseek.types.color_names import Span, parse_color

ColorLike = str | Sequence[int]  # a name, hex, or red, green and blue from 0 to 255

SOME, MOSTLY = 0.02, 0.5  # least shares
MAX_SCHEME_COLORS = 16
MAX_TOLERANCE = 100  # from black to white


@dataclass(frozen=True)
class ColorTerm:
    """A color, ranges of hue, saturation and intensity, or the part of a color that lies within such ranges."""

    color: str = ""
    tolerance: float | None = None  # how far from the color others still count
    hue: Span | None = None  # degrees; (330, 30) passes through red
    saturation: Span | None = None
    intensity: Span | None = None

    def __post_init__(self) -> None:
        for name, bounds in {"hue": (-360, 360), "saturation": (0, 1), "intensity": (0, 1)}.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _span(name, getattr(self, name), bounds))
        if self.color != "":
            parse_color(self.color)
        elif not (self.hue or self.saturation or self.intensity):
            raise InvalidInputError("give a color, or a range of hue, saturation or intensity")
        elif self.tolerance is not None:
            raise InvalidInputError("a tolerance goes with a color; widen the range instead")
        if self.tolerance is not None:
            check_number("tolerance", self.tolerance, (0, MAX_TOLERANCE))


@dataclass(frozen=True, slots=True)
class Swatch:
    """One color of a scheme, or one of an image's main colors."""

    color: str  # in a reply, hex
    share: float
    name: str = ""  # in a reply, in everyday words


def color_text(color: object) -> str:
    match color.tolist() if hasattr(color, "tolist") else color:  # a pixel from numpy
        case str(text):
            return text
        case [Integral(), Integral(), Integral()] as parts if all(0 <= int(part) <= 255 for part in parts):
            return "#" + bytes(map(int, parts)).hex()
    raise InvalidInputError(f'a color is a name, hex such as "#704214", or three numbers to 255, not {color!r:.60}')


def share_limits(min_share: float | None, max_share: float | None) -> Span:
    """With neither, `SOME` is enough. With `max_share` alone, none need be there."""
    for name, share in {"min_share": min_share, "max_share": max_share}.items():
        if share is not None:
            check_number(name, share, (0, 1))
    low = float(min_share) if min_share is not None else SOME if max_share is None else 0.0
    high = 1.0 if max_share is None else float(max_share)
    if low > high:
        raise InvalidInputError(f"min_share ({low:g}) is above max_share ({high:g})")
    return low, high


def scheme(colors: Sequence[tuple[str, float]]) -> list[tuple[ColorTerm, float]]:
    """A palette's colors with shares that sum to 1. Those of weight 0 are dropped, and repeated ones joined."""
    if not 0 < len(colors) <= MAX_SCHEME_COLORS:
        raise InvalidInputError(f"a palette has 1 to {MAX_SCHEME_COLORS} colors, not {len(colors)}")
    for color, weight in colors:
        parse_color(color)
        if not (isinstance(weight, Real) and 0 <= weight < math.inf):
            raise InvalidInputError(f"the share of {color!r} is a finite number, 0 or more, not {weight!r:.60}")
    if not (largest := max(weight for _, weight in colors)):
        raise InvalidInputError("a palette needs a color with a share above 0")
    spellings = {parse_color(color): color for color, _ in colors}
    weights: dict[str, float] = {}
    for color, weight in colors:
        spelling = spellings[parse_color(color)]
        weights[spelling] = weights.get(spelling, 0) + weight / largest
    return [(ColorTerm(color), weight / sum(weights.values())) for color, weight in weights.items() if weight]


def _span(name: str, given: Span, bounds: Span) -> Span:
    try:
        low, high = given
    except (TypeError, ValueError):
        raise InvalidInputError(f"{name} is a range (low, high), not {given!r:.60}") from None
    for end in (low, high):
        check_number(name, end, bounds)
    if low > high and name != "hue":
        raise InvalidInputError(f"the range of {name} goes from low to high, not from {low:g} to {high:g}")
    return float(low), float(high)
