"""The parts of an image and the relations that a spatial query may name. Clients use this too."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

from coloseek.errors import InvalidInputError
from coloseek.types.boxes import Box
from coloseek.types.checks import check_number

Relation = Literal["above", "below", "left_of", "right_of", "inside", "near"]
NEAR = 0.1  # as a share of the image's width and height

PARTS = {
    "top": Box(0, 0, 1, 0.5),
    "bottom": Box(0, 0.5, 1, 0.5),
    "left": Box(0, 0, 0.5, 1),
    "right": Box(0.5, 0, 0.5, 1),
    "center": Box(0.25, 0.25, 0.5, 0.5),
    "top left": Box(0, 0, 0.5, 0.5),
    "top right": Box(0.5, 0, 0.5, 0.5),
    "bottom left": Box(0, 0.5, 0.5, 0.5),
    "bottom right": Box(0.5, 0.5, 0.5, 0.5),
}
_SYNONYMS = {"upper": "top", "lower": "bottom", "centre": "center", "middle": "center"}
_FILLERS = {"the", "half", "side", "corner", "quarter"}
_WORD = r"top|bottom|upper|lower|[^\s_\u2010-\u2015-]+"  # "topleft" is two
_OVERHANG = 1e-6  # 0.7 + 0.3 may be just over 1


def part_of(part: str | Box | Sequence[float]) -> Box:
    """From a name, or from (x, y, width, height) as shares of the image's width and height."""
    if isinstance(part, str):
        words = {_SYNONYMS.get(word, word) for word in re.findall(_WORD, part.lower())} - _FILLERS
        for name, box in PARTS.items():
            if words == set(name.split()):
                return box
        raise InvalidInputError(f"there is no part {part!r:.60}; the parts are {', '.join(PARTS)}")
    try:
        box = part if isinstance(part, Box) else Box(*map(float, part))
    except (TypeError, ValueError):
        raise InvalidInputError(f"a part is a name or (x, y, width, height), not {part!r:.60}") from None
    if not (0 <= box.x < box.right <= 1 + _OVERHANG and 0 <= box.y < box.bottom <= 1 + _OVERHANG):
        raise InvalidInputError(f"a part is (x, y, width, height) in shares of the image, from 0 to 1, not {box}")
    return box


def check_relation(relation: str, distance: float | None = None) -> None:
    if relation not in get_args(Relation):
        raise InvalidInputError(f"there is no relation {relation!r:.60}; there are {', '.join(get_args(Relation))}")
    if distance is not None:
        if relation != "near":
            raise InvalidInputError(f"a distance goes with near, not with {relation}")
        check_number("distance", distance, (0, 1))
