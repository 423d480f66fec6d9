"""Distinct real photos to index, cut from those that scikit-image ships."""

from functools import cache

import numpy as np
from skimage import data

from coloseek import Box
from tests.imaging.formats import save

PART = Box(60, 40, 150, 120)  # a box with something in it, in every photo
_CUTS = (
    (data.coffee, 60, 150),
    (data.astronaut, 20, 90),
    (data.chelsea, 40, 100),
    (data.immunohistochemistry, 0, 0),
    (data.astronaut, 280, 60),
    (data.hubble_deep_field, 400, 200),
)


@cache
def photo(number):
    """300 x 200 pixels."""
    load, top, left = _CUTS[number]
    return np.ascontiguousarray(load()[top : top + 200, left : left + 300])


def jpeg(number):
    return save(photo(number), "JPEG", quality=92)
