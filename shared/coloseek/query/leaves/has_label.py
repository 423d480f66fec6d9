"""`has_label`: a label that an image was given."""

from dataclasses import dataclass

from coloseek.query.tree import Leaf, Traits
from coloseek.types.checks import check_number
from coloseek.types.labels import label_name


@dataclass(frozen=True)
class HasLabel(Leaf):
    kind = "has_label"
    traits = Traits("Label", has_place=True, starter={"name": ""})
    name: str
    min_probability: float | None = None

    def __post_init__(self) -> None:
        if self.min_probability is not None:
            check_number("min_probability", self.min_probability, (0, 1))
        object.__setattr__(self, "name", label_name(self.name))


def has_label(name: str, /, *, min_probability: float | None = None) -> HasLabel:
    """Find images that have this label or one below it. The score is its probability, unless you set a minimum."""
    return HasLabel(name, min_probability)
