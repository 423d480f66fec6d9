"""`like`: a thing, anywhere and at any size."""

from dataclasses import dataclass
from typing import Literal, get_args

from coloseek.query.examples import Example, Polygon, gather_examples
from coloseek.query.tree import ExampleLeaf, Traits
from coloseek.types.boxes import BoxLike
from coloseek.types.checks import check_choice
from coloseek.types.files import ImageFile

Likeness = Literal["both", "shape", "color"]


@dataclass(frozen=True)
class Like(ExampleLeaf):
    kind = "like"
    traits = Traits("Thing", has_place=True, role="thing", mirrors=True, files=("examples", "mask"))
    by: Likeness = "both"


def like(
    *examples: ImageFile | Example,
    box: BoxLike | None = None,
    mask: ImageFile | None = None,
    polygon: Polygon | None = None,
    by: Likeness = "both",
) -> Like:
    """Find images that show what the examples show. `by="shape"` ignores color, and `by="color"` uses it alone.

    like("cup.jpg", box=(40, 30, 120, 120))
    like(example("front.jpg", box=(0, 0, 90, 60)), stored("sku-17", weight=0.5))
    """
    check_choice(by, get_args(Likeness), "by")
    return Like(gather_examples(examples, box=box, mask=mask, polygon=polygon), by)
