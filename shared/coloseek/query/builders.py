"""The functions that users build queries with. Files are read here, at once."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import get_args

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_EXAMPLES, MAX_PAGES, check_limit
from coloseek.query.checks import check_choice, checked_weight
from coloseek.query.examples import Example
from coloseek.query.leaves.like import Like, Likeness
from coloseek.query.leaves.pattern import Pattern
from coloseek.query.tree import AtLeast, Combination, Mirror, Query, checked_query
from coloseek.types.boxes import Box, BoxLike, checked_box
from coloseek.types.files import ImageFile, read_image


def like(*examples: ImageFile | Example, box: BoxLike | None = None, by: Likeness = "both") -> Like:
    """Find images that show what the examples show. `by="shape"` ignores color, and `by="color"` uses it alone.

    like("cup.jpg", box=(40, 30, 120, 120))
    like(example("front.jpg", box=(0, 0, 90, 60)), stored("sku-17", weight=0.5))
    """
    check_choice(by, get_args(Likeness), "by")
    return Like(gather_examples(examples, box), by)


def pattern(*examples: ImageFile | Example, box: BoxLike | None = None, combine: Combination = "majority") -> Pattern:
    """Find square windows with a similar layout of colors: the weighted mean of the examples that agree.

    `combine="all"` ORs the rejected examples back in, and `combine="each"` searches for every example on its own.
    """
    check_choice(combine, get_args(Combination), "combine")
    return Pattern(gather_examples(examples, box), combine)


def example(file: ImageFile, /, *, box: BoxLike | None = None, weight: float = 1.0, page: int = 1) -> Example:
    """An image and the part of it to look for: (x, y, width, height), in pixels of the image as displayed.

    The pages of a TIFF or PDF count from 1, as in their ids.
    """
    if not isinstance(page, Integral) or page < 1:
        raise InvalidInputError(f"pages count from 1, so there is no page {page!r}")
    check_limit(page, MAX_PAGES, "pages in one file")
    return Example(read_image(file), _box(box), checked_weight(weight), page - 1)


def stored(image_id: str, /, *, box: BoxLike | None = None, weight: float = 1.0) -> Example:
    """An image of the collection as an example. The box is in pixels of the original, as a hit's is."""
    if not (isinstance(image_id, str) and image_id):
        raise InvalidInputError(f"an id is text that is not empty, not {image_id!r}")
    return Example(b"", _box(box), checked_weight(weight), image_id=image_id)


def at_least(count: int, /, *queries: Query) -> AtLeast:
    """Images in which `count` of the queries are found, or more."""
    if not isinstance(count, Integral):
        raise InvalidInputError("ATLEAST takes a whole number first, and then the queries")
    check_count(count, len(queries))
    return AtLeast(count, tuple(map(checked_query, queries)))


def mirror(angle: float, query: Query, /) -> Mirror:
    """The query or its mirror image. The axis is in degrees from the horizontal: 90 swaps left and right."""
    check_angle(angle)
    return Mirror(angle, checked_query(query))


def check_count(count: int, queries: int) -> None:
    if not 1 <= count <= queries:
        raise InvalidInputError(f"ATLEAST needs a count from 1 to the number of its queries ({queries}), not {count}")


def check_angle(angle: float) -> None:
    if not (isinstance(angle, Real) and -360 <= angle <= 360):
        raise InvalidInputError(f"MIRROR takes an angle from -360 to 360 degrees first, not {angle!r:.60}")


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
