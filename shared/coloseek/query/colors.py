"""Queries about color."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real

from coloseek.errors import InvalidInputError
from coloseek.query.tree import Query
from coloseek.types.color_terms import MOSTLY, SOME, ColorTerm, scheme, share_limits
from coloseek.types.files import ImageFile, read_image

ColorLike = str | Sequence[int]  # a name, hex, or red, green and blue from 0 to 255


@dataclass(frozen=True, slots=True)
class HasColor(Query):
    term: ColorTerm
    min_share: float | None = None
    max_share: float | None = None

    def __post_init__(self) -> None:
        share_limits(self.min_share, self.max_share)


@dataclass(frozen=True, slots=True)
class Swatch:
    """One of an image's main colors."""

    color: str  # hex
    share: float
    name: str  # in everyday words


@dataclass(frozen=True, slots=True)
class Palette(Query):
    shares: tuple[tuple[str, float], ...]

    def __post_init__(self) -> None:
        scheme(self.shares)


@dataclass(frozen=True, slots=True)
class Sketch(Query):
    data: bytes = field(repr=False)


def has_color(
    color: ColorLike | None = None,
    *,
    min_share: float | None = None,
    max_share: float | None = None,
    tolerance: float | None = None,
    hue: tuple[float, float] | None = None,
    saturation: tuple[float, float] | None = None,
    intensity: tuple[float, float] | None = None,
) -> HasColor:
    """Find images by how much of them has a color. Without a share, a small accent is enough.

    has_color("red", min_share=0.3)
    has_color("#704214", tolerance=10)
    has_color(hue=(330, 30), saturation=(0.5, 1), max_share=0.1)
    """
    term = ColorTerm("" if color is None else _color_text(color), tolerance, hue, saturation, intensity)
    return HasColor(term, min_share, max_share)


def mostly(color: ColorLike, *, tolerance: float | None = None) -> HasColor:
    """Half of the image or more has this color."""
    return has_color(color, min_share=MOSTLY, tolerance=tolerance)


def some(color: ColorLike, *, tolerance: float | None = None) -> HasColor:
    """The image has this color, if only as a small accent."""
    return has_color(color, min_share=SOME, tolerance=tolerance)


def palette(*colors: Mapping[str, float] | Sequence[Swatch | str] | Swatch | ColorLike) -> Palette:
    """Rank images by their color scheme. Shares count in proportion to their sum.

    palette({"#704214": 0.6, "ivory": 0.4})
    palette("navy", "gold")                                  # equal shares
    palette(client.get_palette("room.jpg"))
    """
    match colors:
        case [Mapping() as shares]:
            return Palette(tuple((_color_text(color), share) for color, share in shares.items()))
        case [[*listed]] if not any(isinstance(part, Real) for part in listed):
            return Palette(tuple(map(_with_share, listed)))
    return Palette(tuple(map(_with_share, colors)))


def sketch(drawing: ImageFile, /) -> Sketch:
    """Rank images by a rough colored drawing. Transparent parts do not matter, or white ones if it has none."""
    return Sketch(read_image(drawing))


def _with_share(color: object) -> tuple[str, float]:
    match color:
        case Swatch():
            return color.color, color.share
        case [named, share] if isinstance(share, Real):
            return _color_text(named), float(share)
    return _color_text(color), 1.0


def _color_text(color: object) -> str:
    match color.tolist() if hasattr(color, "tolist") else color:  # a pixel from numpy
        case str(text):
            return text
        case [Integral(), Integral(), Integral()] as parts if all(0 <= int(part) <= 255 for part in parts):
            return "#" + bytes(map(int, parts)).hex()
    raise InvalidInputError(f'a color is a name, hex such as "#704214", or three numbers to 255, not {color!r:.60}')
