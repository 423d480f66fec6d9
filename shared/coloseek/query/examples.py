"""The images that a query shows. Files are read here, at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_EXAMPLES, MAX_PAGES, check_limit
from coloseek.types.boxes import Box, BoxLike, checked_box
from coloseek.types.files import ImageFile, read_image


@dataclass(frozen=True, slots=True)
class Example:
    data: bytes = field(default=b"", repr=False)  # empty for a stored image
    box: Box | None = None
    weight: float = 1.0
    page: int = 0  # of a file that has several, from 0
    image_id: str = ""  # of a stored image


def example(file: ImageFile, /, *, box: BoxLike | None = None, weight: float = 1.0, page: int = 1) -> Example:
    """An image and the part of it to look for: (x, y, width, height), in pixels of the image as displayed.

    The pages of a file count from 1, as in their ids.
    """
    if not isinstance(page, Integral) or page < 1:
        raise InvalidInputError(f"pages count from 1, so there is no page {page!r}")
    check_limit(page, MAX_PAGES, "pages in one file")
    return Example(read_image(file), _box(box), _weight(weight), page - 1)


def stored(image_id: str, /, *, box: BoxLike | None = None, weight: float = 1.0) -> Example:
    """An image of the collection as an example. The box is in pixels of the original, as a hit's is."""
    if not (isinstance(image_id, str) and image_id):
        raise InvalidInputError(f"an id is text that is not empty, not {image_id!r}")
    return Example(b"", _box(box), _weight(weight), image_id=image_id)


def gather_examples(given: Sequence[ImageFile | Example], box: BoxLike | None) -> tuple[Example, ...]:
    """The examples of a leaf, from its positional arguments and its `box=`."""
    if not given:
        raise InvalidInputError("give at least one example")
    check_limit(len(given), MAX_EXAMPLES, "examples in one leaf")
    if box is not None and (len(given) > 1 or isinstance(given[0], Example)):
        raise InvalidInputError(
            "box= goes with a single file; otherwise give each its own: example(file, box=...), stored(id, box=...)"
        )
    return tuple(one if isinstance(one, Example) else example(one, box=box) for one in given)


def _box(box: BoxLike | None) -> Box | None:
    return None if box is None else checked_box(box)


def _weight(weight: float) -> float:
    if not (isinstance(weight, Real) and 0 <= weight < math.inf):
        raise InvalidInputError(f"a weight is a finite number that is not negative, not {weight!r:.60}")
    return float(weight)
