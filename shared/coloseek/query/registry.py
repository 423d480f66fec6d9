"""Every kind of leaf, with its builders. Text, the wire and the workbench have no list of their own."""

from collections.abc import Callable

from coloseek.query.leaves.arranged import Arranged, above, below, inside, left_of, near, right_of
from coloseek.query.leaves.has_color import HasColor, has_color, mostly, some
from coloseek.query.leaves.has_label import HasLabel, has_label
from coloseek.query.leaves.like import Like, like
from coloseek.query.leaves.nearest import Nearest, nearest
from coloseek.query.leaves.palette import Palette, palette
from coloseek.query.leaves.pattern import Pattern, pattern
from coloseek.query.leaves.similar import Similar, similar
from coloseek.query.leaves.sketch import Sketch, sketch
from coloseek.query.leaves.within import Within, within
from coloseek.query.tree import Leaf

LEAVES: dict[type[Leaf], list[Callable[..., Leaf]]] = {
    Like: [like],
    Pattern: [pattern],
    Similar: [similar],
    HasColor: [has_color, mostly, some],
    Palette: [palette],
    Sketch: [sketch],
    HasLabel: [has_label],
    Nearest: [nearest],
    Within: [within],
    Arranged: [above, below, left_of, right_of, inside, near],
}
# What `coloseek` itself offers of them.
__all__ = [
    "LEAVES",
    "above",
    "below",
    "has_color",
    "has_label",
    "inside",
    "left_of",
    "like",
    "mostly",
    "near",
    "nearest",
    "palette",
    "pattern",
    "right_of",
    "similar",
    "sketch",
    "some",
    "within",
]
