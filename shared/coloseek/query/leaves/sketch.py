"""`sketch`: a rough colored drawing."""

from dataclasses import dataclass, field

from coloseek.query.examples import Example
from coloseek.query.tree import Leaf, Traits
from coloseek.types.files import ImageFile, read_image


@dataclass(frozen=True)
class Sketch(Leaf):
    kind = "sketch"
    traits = Traits("Sketch", ranks=True, mirrors=True, about_color=True, files=("drawing",), starter={})
    data: bytes = field(repr=False)

    @property
    def pictures(self) -> list[tuple[str, Example]]:
        return [("Sketch", Example(self.data))]


def sketch(drawing: ImageFile, /) -> Sketch:
    """Rank images by a rough colored drawing. Transparent parts do not matter, or white ones if it has none."""
    return Sketch(read_image(drawing))
