"""`above`, `near` and the other relations: where two colors or things lie, seen from each other."""

from dataclasses import dataclass

from coloseek.query.leaves.within import placed
from coloseek.query.tree import Call, Leaf, Query, Traits, stated
from coloseek.types.placement import Relation, check_relation


@dataclass(frozen=True)
class Arranged(Leaf):
    kind = "arranged"
    traits = Traits("Relation", has_place=True, mirrors=True)
    first: Leaf
    relation: Relation
    second: Leaf
    distance: float | None = None

    def __post_init__(self) -> None:
        check_relation(self.relation, self.distance)
        for part in self.parts:
            placed(part)

    def call(self) -> Call:
        return Call(self.relation, self.parts, stated(self, "first", "relation", "second"))


def arranged(first: Query | str, relation: Relation, second: Query | str, distance: float | None = None) -> Arranged:
    return Arranged(placed(first), relation, placed(second), distance)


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
