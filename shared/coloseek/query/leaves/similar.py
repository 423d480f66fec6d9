"""`similar`: the likeness of whole images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coloseek.errors import InvalidInputError
from coloseek.query.examples import Example, Polygon, gather_examples
from coloseek.query.tree import Call, ExampleLeaf, Traits, stated
from coloseek.types.boxes import BoxLike
from coloseek.types.feature_specs import checked_feature
from coloseek.types.feedback import Goal
from coloseek.types.files import ImageFile
from coloseek.types.needs import USUAL_NEEDS, Domain, Needs


@dataclass(frozen=True)
class Similar(ExampleLeaf):
    kind = "similar"
    traits = Traits("Look", ranks=True, role="look", mirrors=True, files=("examples", "unlike", "mask"))
    unlike: tuple[Example, ...] = ()
    needs: Needs = USUAL_NEEDS
    feature: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.feature, str):
            raise InvalidInputError(f'a feature is text such as "hsv/correlogram/cosine", not {self.feature!r:.60}')
        if self.feature and self.needs != USUAL_NEEDS:
            raise InvalidInputError("name a feature or let the advisor choose one, not both")
        object.__setattr__(self, "feature", self.feature and checked_feature(self.feature))

    @property
    def counterexamples(self) -> tuple[Example, ...]:
        return self.unlike

    def call(self) -> Call:
        return Call(self.kind, self.examples, stated(self, "examples", "needs") | stated(self.needs))


def similar(
    *examples: ImageFile | Example,
    box: BoxLike | None = None,
    mask: ImageFile | None = None,
    polygon: Polygon | None = None,
    unlike: ImageFile | Example | Sequence[ImageFile | Example] = (),
    feature: str = "",
    goal: Goal | None = None,
    invariant_to: str | Sequence[str] = (),
    domain: Domain | None = None,
    occlusion: bool = False,
    dark_or_white: bool = False,
) -> Similar:
    """Rank images by their likeness, as a whole, to the examples, and away from those in `unlike`.

    Name a `feature` that the collection stores, or say what you need and let the advisor choose one.

    similar("beach.jpg")
    similar(stored("12.jpg"), stored("15.jpg"), unlike=[stored("40.jpg")])
    similar("mug.jpg", goal="object", invariant_to="light_color")
    """
    needs = Needs(goal, domain or "", invariant_to, occlusion, dark_or_white)
    against: Sequence[Any] = unlike if isinstance(unlike, list | tuple) else [unlike]
    return Similar(
        gather_examples(examples, box=box, mask=mask, polygon=polygon),
        gather_examples(against) if against else (),
        needs,
        feature,
    )
