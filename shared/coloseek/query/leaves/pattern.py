"""`pattern`: a square window with a given layout of colors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from coloseek.query.examples import Example, Polygon, gather_examples
from coloseek.query.tree import ExampleLeaf, Traits
from coloseek.types.boxes import BoxLike
from coloseek.types.checks import check_choice
from coloseek.types.files import ImageFile

Combination = Literal["majority", "all", "each"]


@dataclass(frozen=True)
class Pattern(ExampleLeaf):
    kind = "pattern"
    traits = Traits("Pattern", has_place=True, role="thing", mirrors=True, files=("examples", "mask"))
    combine: Combination = "majority"

    def any_of(self, examples: Sequence[Example]) -> Self:
        return replace(self, examples=tuple(examples), combine="each")


def pattern(
    *examples: ImageFile | Example,
    box: BoxLike | None = None,
    mask: ImageFile | None = None,
    polygon: Polygon | None = None,
    combine: Combination = "majority",
) -> Pattern:
    """Find square windows with a similar layout of colors: the weighted mean of the examples that agree.

    `combine="all"` ORs the rejected examples back in, and `combine="each"` searches for every example on its own.
    """
    check_choice(combine, get_args(Combination), "combine")
    return Pattern(gather_examples(examples, box=box, mask=mask, polygon=polygon), combine)
