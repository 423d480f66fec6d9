"""`within`: a color or a thing in a given part of the image."""

from dataclasses import dataclass

from coloseek.errors import InvalidInputError
from coloseek.query.leaves.has_color import has_color
from coloseek.query.tree import Call, Leaf, Query, Traits
from coloseek.types.boxes import Box, BoxLike
from coloseek.types.placement import PARTS, part_of


@dataclass(frozen=True)
class Within(Leaf):
    kind = "within"
    traits = Traits("Part", has_place=True, mirrors=True)
    query: Leaf
    part: Box  # in fractions of the image's width and height

    def __post_init__(self) -> None:
        placed(self.query)
        part_of(self.part)

    def call(self) -> Call:
        return Call(self.kind, [self.query, next((name for name, box in PARTS.items() if box == self.part), self.part)])


def within(what: Query | str, part: str | BoxLike, /) -> Within:
    """A color or a `like` match lies in a part of the image. A share that is stated is one of that part.

    within(mostly("blue"), "top")
    within(like("logo.png"), (0.7, 0, 0.3, 0.2))             # x, y, width and height, in fractions of the image
    """
    return Within(placed(what), part_of(part))


def placed(what: object) -> Leaf:
    """A leaf that has a place. A color's name stands for `has_color` of it."""
    if isinstance(what, str):
        return has_color(what)
    if not (isinstance(what, Leaf) and what.traits.has_place):
        raise InvalidInputError("only a color, like, pattern or has_label has a place; put AND, OR and NOT outside")
    return what
