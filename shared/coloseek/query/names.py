"""The builders that query text may call."""

from collections.abc import Callable
from dataclasses import dataclass

from coloseek.query import builders, colors, similarity, spatial
from coloseek.types import labels


@dataclass(frozen=True, slots=True)
class Builder:
    function: Callable[..., object]
    takes_files: bool = False  # whether quoted text among its positional arguments names a file
    file_options: tuple[str, ...] = ()  # the options in which it does


# In text, case and underscores do not matter: ATLEAST is at_least.
BUILDERS = {
    "like": Builder(builders.like, takes_files=True),
    "pattern": Builder(builders.pattern, takes_files=True),
    "similar": Builder(similarity.similar, takes_files=True, file_options=("unlike",)),
    "sketch": Builder(colors.sketch, takes_files=True),
    "has_color": Builder(colors.has_color),
    "mostly": Builder(colors.mostly),
    "some": Builder(colors.some),
    "palette": Builder(colors.palette),
    "has_label": Builder(labels.has_label),
    "within": Builder(spatial.within),
    "above": Builder(spatial.above),
    "below": Builder(spatial.below),
    "left_of": Builder(spatial.left_of),
    "right_of": Builder(spatial.right_of),
    "inside": Builder(spatial.inside),
    "near": Builder(spatial.near),
    "example": Builder(builders.example, takes_files=True),
    "stored": Builder(builders.stored),
    "ATLEAST": Builder(builders.at_least),
    "MIRROR": Builder(builders.mirror),
}
