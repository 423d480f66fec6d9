"""`has_color`, `mostly` and `some`: how much of an image has a color."""

from dataclasses import astuple, dataclass

from coloseek.query.tree import Call, Leaf, Traits, stated
from coloseek.types.color_terms import MOSTLY, SOME, ColorLike, ColorTerm, color_text, share_limits


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dataclass(frozen=True)
class ColorRange:
    hue: Interval | None = None
    saturation: Interval | None = None
    intensity: Interval | None = None


@dataclass(frozen=True)
class HasColor(Leaf):
    kind = "has_color"
    traits = Traits("Color", has_place=True, about_color=True, starter={"name": "red", "minShare": 0.1})
    name: str = ""
    range: ColorRange = ColorRange()
    min_share: float | None = None
    max_share: float | None = None
    tolerance: float | None = None

    def __post_init__(self) -> None:
        _ = self.term, share_limits(self.min_share, self.max_share)  # both check

    @property
    def term(self) -> ColorTerm:
        return ColorTerm(self.name, self.tolerance, *astuple(self.range))

    def call(self) -> Call:
        options = stated(self.term, "color", "tolerance") | stated(self, "name", "range")
        return Call(self.kind, [self.name] if self.name else [], options)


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
    term = ColorTerm("" if color is None else color_text(color), tolerance, hue, saturation, intensity)
    spans = (Interval(*span) if span else None for span in (term.hue, term.saturation, term.intensity))
    return HasColor(term.color, ColorRange(*spans), min_share, max_share, tolerance)


def mostly(color: ColorLike, *, tolerance: float | None = None) -> HasColor:
    """Half of the image or more has this color."""
    return has_color(color, min_share=MOSTLY, tolerance=tolerance)


def some(color: ColorLike, *, tolerance: float | None = None) -> HasColor:
    """The image has this color, if only as a small accent."""
    return has_color(color, min_share=SOME, tolerance=tolerance)
