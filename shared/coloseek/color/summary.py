"""All the features of one image, before a model has normalized them."""

from collections.abc import Sequence

from coloseek.arrays import Arrays, Pixels
from coloseek.color.appearance import describe_appearance


def summarize(small: Pixels, specs: Sequence[str] = ()) -> Arrays:
    """The default set and the added `specs`, of a `reduced` sRGB picture."""
    return describe_appearance(small)
