"""Rectangles in pixels. The origin is the top left corner of the image as displayed; x runs right and y down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from coloseek.errors import InvalidInputError

_OVERHANG = 1.0  # pixels by which a box may stick out, so that rounded coordinates still pass


@dataclass(frozen=True, slots=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    def scaled(self, sx: float, sy: float) -> "Box":
        """The same region after the image is resized by these factors."""
        return Box(self.x * sx, self.y * sy, self.width * sx, self.height * sy)

    def clipped(self, width: float, height: float) -> "Box":
        """The part that lies inside an image of this size; it has no area if there is none."""
        left, right = (min(max(x, 0.0), width) for x in (self.x, self.right))
        top, bottom = (min(max(y, 0.0), height) for y in (self.y, self.bottom))
        return Box(left, top, right - left, bottom - top)

    def overlap(self, other: "Box") -> float:
        """Intersection over union, from 0 to 1."""
        shared = Box(other.x - self.x, other.y - self.y, other.width, other.height).clipped(self.width, self.height)
        return shared.area / (self.area + other.area - shared.area) if shared.area else 0.0

    def __str__(self) -> str:
        """X,Y,W,H, as the command line takes it."""
        return f"{self.x:g},{self.y:g},{self.width:g},{self.height:g}"


BoxLike = Box | Sequence[float]


def checked_box(box: BoxLike) -> Box:
    if isinstance(box, Box):
        return box
    try:
        x, y, width, height = map(float, () if isinstance(box, str) else box)
    except (TypeError, ValueError):
        raise InvalidInputError(f"a box is four numbers (x, y, width, height), not {box!r:.60}") from None
    return Box(x, y, width, height)


def check_inside(box: Box, width: int, height: int) -> None:
    """Refuse a box that is empty or sticks out: clipping it would hide corners that were given in place of a size."""
    if not math.isfinite(box.right + box.bottom) or min(box.width, box.height) < 1:
        raise InvalidInputError(f"the box {box} needs a finite position, and a width and height of 1 pixel or more")
    sticks_out = max(-box.x, -box.y, box.right - width, box.bottom - height) > _OVERHANG
    if sticks_out or not box.clipped(width, height).area:
        raise InvalidInputError(f"the box {box} (x, y, width, height) reaches outside the {width}x{height} image")
