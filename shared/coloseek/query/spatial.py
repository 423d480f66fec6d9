"""Queries about where colors and things lie. A color's name stands for `has_color` of it."""

from dataclasses import dataclass

from coloseek.errors import InvalidInputError
from coloseek.query.checks import BoxLike
from coloseek.query.colors import HasColor, has_color
from coloseek.query.tree import Like, Pattern, Query
from coloseek.types.boxes import Box
from coloseek.types.labels import HasLabel
from coloseek.types.placement import Relation, check_relation, part_of


@dataclass(frozen=True, slots=True)
class Within(Query):
    query: Query
    part: Box  # in fractions of the image's width and height


@dataclass(frozen=True, slots=True)
class Arranged(Query):
    first: Query
    relation: Relation
    second: Query
    distance: float | None = None


def within(what: Query | str, part: str | BoxLike, /) -> Within:
    """A color or a `like` match lies in a part of the image. A share that is stated is one of that part.

    within(mostly("blue"), "top")
    within(like("logo.png"), (0.7, 0, 0.3, 0.2))             # x, y, width and height, in fractions of the image
    """
    return Within(_placed(what), part_of(part))


def arranged(first: Query | str, relation: Relation, second: Query | str, distance: float | None = None) -> Arranged:
    check_relation(relation, distance)
    return Arranged(_placed(first), relation, _placed(second), distance)


def above(first: Query | str, second: Query | str, /) -> Arranged:
    """Both are there, and the first lies above the second: above("blue", "green")."""
    return arranged(first, "above", second)


def below(first: Query | str, second: Query | str, /) -> Arranged:
    return arranged(first, "below", second)


def left_of(first: Query | str, second: Query | str, /) -> Arranged:
    return arranged(first, "left_of", second)


def right_of(first: Query | str, second: Query | str, /) -> Arranged:
    return arranged(first, "right_of", second)


def inside(first: Query | str, second: Query | str, /) -> Arranged:
    """The first lies inside the second. For a fixed part of the image, see `within`."""
    return arranged(first, "inside", second)


def near(first: Query | str, second: Query | str, /, *, distance: float | None = None) -> Arranged:
    """The gap between the two is at most `distance`, a fraction of the image's side: 0.1 unless you say."""
    return arranged(first, "near", second, distance)


def _placed(what: object) -> Query:
    if isinstance(what, str):
        return has_color(what)
    if not isinstance(what, HasColor | Like | Pattern | HasLabel | Within | Arranged):
        raise InvalidInputError("only a color, like, pattern or has_label has a place; put AND, OR and NOT outside")
    return what
