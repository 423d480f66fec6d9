"""The images that a query shows. Files are read here, at once."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_CORNERS, MAX_EXAMPLES, MAX_PAGES, check_limit
from coloseek.types.boxes import Box, BoxLike, checked_box
from coloseek.types.files import ImageFile, read_image


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float


Polygon = Iterable[Iterable[float]]


@dataclass(frozen=True, slots=True)
class Example:
    data: bytes = field(default=b"", repr=False)  # empty for a stored image
    box: Box | None = None
    weight: float = 1.0
    page: int = 0  # of a file that has several, from 0
    image_id: str = ""  # of a stored image
    mask: bytes = field(default=b"", repr=False)  # an image file
    polygon: tuple[Point, ...] = ()
    max_score: float | None = None  # in `like`: the most that an image scores by this example

    def __post_init__(self) -> None:
        if self.max_score is not None and not (isinstance(self.max_score, Real) and 0 < self.max_score <= 1):
            raise InvalidInputError(f"max_score is above 0 and at most 1, not {self.max_score!r:.60}")
        check_limit(len(self.polygon), MAX_CORNERS, "corners of one polygon")
        if 0 < len(self.polygon) < 3 or not all(math.isfinite(it.x + it.y) for it in self.polygon):
            raise InvalidInputError("a polygon needs three corners or more, each at a finite x and y")

    @property
    def is_whole(self) -> bool:
        return not (self.box or self.mask or self.polygon)


def example(
    file: ImageFile,
    /,
    *,
    box: BoxLike | None = None,
    mask: ImageFile | None = None,
    polygon: Polygon | None = None,
    weight: float = 1.0,
    page: int = 1,
    max_score: float | None = None,
) -> Example:
    """An image and the part of it to look for: (x, y, width, height), in pixels of the image as displayed.

    Only what is opaque counts, and of that only what is white in `mask` and inside `polygon`, a list of (x, y).
    The pages of a file count from 1, as in their ids.
    """
    if not isinstance(page, Integral) or page < 1:
        raise InvalidInputError(f"pages count from 1, so there is no page {page!r}")
    check_limit(page, MAX_PAGES, "pages in one file")
    return Example(
        read_image(file), _box(box), _weight(weight), page - 1, "", _mask(mask), _corners(polygon), max_score
    )


def stored(
    image_id: str,
    /,
    *,
    box: BoxLike | None = None,
    mask: ImageFile | None = None,
    polygon: Polygon | None = None,
    weight: float = 1.0,
    max_score: float | None = None,
) -> Example:
    """An image of the collection as an example. The box is in pixels of the original, as a hit's is."""
    if not (isinstance(image_id, str) and image_id):
        raise InvalidInputError(f"an id is text that is not empty, not {image_id!r}")
    return Example(b"", _box(box), _weight(weight), 0, image_id, _mask(mask), _corners(polygon), max_score)


def gather_examples(given: Sequence[ImageFile | Example], **part: Any) -> tuple[Example, ...]:
    """The examples of a leaf, from its positional arguments and the `box=`, `mask=` or `polygon=` of a single file."""
    if not given:
        raise InvalidInputError("give at least one example")
    check_limit(len(given), MAX_EXAMPLES, "examples in one leaf")
    for name in (name for name, value in part.items() if value is not None):
        if len(given) > 1 or isinstance(given[0], Example):
            own = f"example(file, {name}=...), stored(id, {name}=...)"
            raise InvalidInputError(f"{name}= goes with a single file; otherwise give each its own: {own}")
    return tuple(one if isinstance(one, Example) else example(one, **part) for one in given)


def _box(box: BoxLike | None) -> Box | None:
    return None if box is None else checked_box(box)


def _mask(mask: ImageFile | None) -> bytes:
    if mask is None:
        return b""
    if not (data := read_image(mask)):
        raise InvalidInputError("the mask's file is empty")
    return data


def _corners(polygon: Polygon | None) -> tuple[Point, ...]:
    if polygon is None:
        return ()
    with suppress(TypeError, ValueError):
        if corners := tuple(Point(*map(float, () if isinstance(it, str) else it)) for it in polygon):
            return corners
    raise InvalidInputError(f"a polygon is a list of (x, y), not {polygon!r:.60}")


def _weight(weight: float) -> float:
    if not (isinstance(weight, Real) and 0 <= weight < math.inf):
        raise InvalidInputError(f"a weight is a finite number that is not negative, not {weight!r:.60}")
    return float(weight)
