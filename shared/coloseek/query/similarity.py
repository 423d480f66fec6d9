"""The query for likeness of whole images, and the needs from which the advisor chooses its feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from coloseek.errors import InvalidInputError
from coloseek.query.builders import gather_examples
from coloseek.query.checks import BoxLike, plain_word
from coloseek.query.tree import Example, Query
from coloseek.types.feature_specs import checked_feature
from coloseek.types.feedback import Goal
from coloseek.types.files import ImageFile
from coloseek_engine.channels.features.advisor import Needs

Domain = Literal["broad", "narrow"]
Examples = ImageFile | Example | Sequence[ImageFile | Example]

USUAL_NEEDS = Needs()


@dataclass(frozen=True, slots=True)
class Similar(Query):
    examples: tuple[Example, ...]
    unlike: tuple[Example, ...] = ()
    needs: Needs = USUAL_NEEDS
    feature: str = ""


def similar(
    *examples: ImageFile | Example,
    box: BoxLike | None = None,
    unlike: Examples = (),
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
    needs = gather_needs(goal, invariant_to, domain, occlusion, dark_or_white)
    if not isinstance(feature, str):
        raise InvalidInputError(f'a feature is text such as "hsv/correlogram/cosine", not {feature!r:.60}')
    if feature and needs != USUAL_NEEDS:
        raise InvalidInputError("name a feature or let the advisor choose one, not both")
    against: Sequence[Any] = unlike if isinstance(unlike, list | tuple) else [unlike]
    negative = gather_examples(against, None) if against else ()
    return Similar(gather_examples(examples, box), negative, needs, feature and checked_feature(feature))


def gather_needs(
    goal: str | None, invariant_to: str | Sequence[str], domain: str | None, occlusion: bool, dark_or_white: bool
) -> Needs:
    words = invariant_to.split(",") if isinstance(invariant_to, str) else invariant_to
    if not (isinstance(words, list | tuple | set | frozenset) and all(isinstance(word, str) for word in words)):
        raise InvalidInputError(f"invariant_to is a word or a list of words, not {invariant_to!r:.60}")
    if not (isinstance(occlusion, bool) and isinstance(dark_or_white, bool)):
        raise InvalidInputError("occlusion and dark_or_white are true or false")
    return Needs(
        plain_word(str(goal)) if goal else None,
        plain_word(str(domain or USUAL_NEEDS.domain)),
        tuple(plain_word(word).replace(" ", "_") for word in words if word.strip()),
        occlusion,
        dark_or_white,
    )
