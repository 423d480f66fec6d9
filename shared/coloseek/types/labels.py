"""Labels on images and boxes. Their names are paths in a hierarchy: an "animal/cat" is an "animal" too."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_LABEL_CHARACTERS, MAX_LABEL_DEPTH, check_limit
from coloseek.types.boxes import Box, BoxLike, checked_box
from coloseek.types.checks import check_number


@dataclass(frozen=True, slots=True, init=False)
class Label:
    name: str
    probability: float
    box: Box | None  # in pixels of the original; None for the whole image
    spread: bool  # from similar images, and not given by a caller

    def __init__(self, name: str, probability: float = 1.0, box: BoxLike | None = None, spread: bool = False) -> None:
        check_number("a label's probability", probability, (0, 1))
        area = None if box is None else checked_box(box)
        if area and not (math.isfinite(area.right + area.bottom) and min(area.width, area.height) >= 1):
            raise InvalidInputError(f"the box {area} needs a finite position, and sides of 1 pixel or more")
        for key, value in zip(self.__slots__, (label_name(name), float(probability), area, spread), strict=True):
            object.__setattr__(self, key, value)


@dataclass(frozen=True, slots=True)
class LabelCount:
    name: str
    images: int  # that have this label or one below it, with a probability of 0.5 or more
    spread: int  # of those, the ones that have it only by spreading


def label_name(name: str) -> str:
    """The one spelling under which a name is stored and sought: " Animal / Cat" is "animal/cat"."""
    if not isinstance(name, str):
        raise InvalidInputError(f"a label's name is text, not {name!r:.60}")
    check_limit(len(name), MAX_LABEL_CHARACTERS, "characters in a label's name")
    return _spelled(name)


@lru_cache(maxsize=4096)  # an index of labels reads the same few names on many images
def _spelled(name: str) -> str:
    steps = [
        " ".join(step.split()) for step in unicodedata.normalize("NFC", name.lower()).strip().strip("/").split("/")
    ]
    check_limit(len(steps), MAX_LABEL_DEPTH, "levels in a label's name")
    if not all(steps) or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in "".join(steps)):
        raise InvalidInputError(f'a label\'s name is words joined by "/", such as "animal/cat", not {name!r}')
    return "/".join(steps)


def lineage(name: str) -> list[str]:
    """The names above this one, from the top, and then itself."""
    return list(accumulate(name.split("/"), lambda upper, step: f"{upper}/{step}"))


def probabilities_of(labels: Iterable[Label]) -> dict[str, float]:
    """By name; of several boxes, the most probable."""
    found: dict[str, float] = {}
    for label in labels:
        found[label.name] = max(found.get(label.name, 0), label.probability)
    return found
