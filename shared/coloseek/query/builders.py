"""The functions that users build queries with. Files are read here, at once."""

import math
from collections.abc import Sequence

from coloseek.errors import InvalidInputError
from coloseek.imaging.boxes import Box
from coloseek.limits import MAX_EXAMPLES, MAX_PAGES, check_limit
from coloseek.query.tree import Example, Like
from coloseek.reading import ImageFile, read_image

BoxLike = Box | Sequence[float]


def like(*examples: ImageFile | Example, box: BoxLike | None = None) -> Like:
    """Find images that show what the examples show.

    like("cup.jpg", box=(40, 30, 120, 120))
    like(example("front.jpg", box=(0, 0, 90, 60)), "side.jpg")
    """
    if not examples:
        raise InvalidInputError("like() needs at least one example")
    check_limit(len(examples), MAX_EXAMPLES, "examples in one query")
    if box is not None and (len(examples) > 1 or isinstance(examples[0], Example)):
        raise InvalidInputError("box= goes with a single file; otherwise give each its own: example(file, box=...)")
    return Like(tuple(given if isinstance(given, Example) else example(given, box=box) for given in examples))


def example(file: ImageFile, *, box: BoxLike | None = None, weight: float = 1.0, page: int = 1) -> Example:
    """An image and the part of it to look for: (x, y, width, height), in pixels of the image as displayed.

    The pages of a TIFF count from 1, as in their ids.
    """
    if not 0 < weight < math.inf:
        raise InvalidInputError(f"a weight must be above 0, not {weight}")
    if page < 1:
        raise InvalidInputError(f"pages count from 1, so there is no page {page}")
    check_limit(page, MAX_PAGES, "pages in one file")
    return Example(read_image(file), None if box is None else _box(box), weight, page - 1)


def _box(box: BoxLike) -> Box:
    if isinstance(box, Box):
        return box
    if isinstance(box, str) or len(box) != 4:
        raise InvalidInputError(f"a box is four numbers (x, y, width, height), not {box!r}")
    return Box(*map(float, box))
