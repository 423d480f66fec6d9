"""`palette`: a color scheme."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from coloseek.query.tree import Call, Leaf, Traits
from coloseek.types.color_terms import ColorLike, Swatch, color_text, scheme

_STARTER = {"swatches": [{"color": "#3f7fbf", "share": 0.6}, {"color": "#e3c79a", "share": 0.4}]}


@dataclass(frozen=True)
class Palette(Leaf):
    kind = "palette"
    traits = Traits("Palette", ranks=True, about_color=True, starter=_STARTER)
    swatches: tuple[Swatch, ...]

    def __post_init__(self) -> None:
        scheme(self.shares)

    @property
    def shares(self) -> tuple[tuple[str, float], ...]:
        return tuple((it.color, it.share) for it in self.swatches)

    def call(self) -> Call:
        """A mapping names each color once, so the shares of equal colors are added."""
        shares = defaultdict[str, float](float)
        for color, share in self.shares:
            shares[color] += share
        return Call(self.kind, [shares])


def palette(*colors: Mapping[str, float] | Sequence[Swatch | str] | Swatch | ColorLike) -> Palette:
    """Rank images by their color scheme. Shares count in proportion to their sum.

    palette({"#704214": 0.6, "ivory": 0.4})
    palette("navy", "gold")                                  # equal shares
    palette(client.get_palette("room.jpg"))
    """
    match colors:
        case [Mapping() as shares]:
            return Palette(tuple(Swatch(color_text(color), share) for color, share in shares.items()))
        case [[*listed]] if not any(isinstance(part, Real) for part in listed):
            return Palette(tuple(map(_swatch, listed)))
    return Palette(tuple(map(_swatch, colors)))


def _swatch(color: object) -> Swatch:
    match color:
        case Swatch():
            return Swatch(color.color, color.share)
        case [named, share] if isinstance(share, Real):
            return Swatch(color_text(named), float(share))
    return Swatch(color_text(color), 1.0)
