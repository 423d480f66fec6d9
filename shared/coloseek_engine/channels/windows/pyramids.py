"""Windows, and the levels that they are cut from.

An example is cut more finely in scale and position than a stored picture, so that some of its windows line up.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.pyramid import SIDE, Level, build_pyramid

MAX_LEVELS = 16
_USUAL_LONG_SIDE = 640
_EXAMPLE_LEAST_SIDE, _EXAMPLE_LEAST_SHARE = 10, 1 / 20


class Windows(NamedTuple):
    places: Floats  # (n, 4): center x and y and side in pixels of the picture, and angle in radians
    descriptors: Pixels  # (n, dimensions)


@dataclass(frozen=True)
class Pyramid:
    levels: list[Level]  # finest first; the last octave only serves to find points
    per_octave: int
    mean_side: float  # of the picture, in pixels


def fineness(picture: Picture) -> int:
    """1 for a working copy of the usual size, and more for a larger one. Windows grow in number with its square."""
    return math.ceil(max(picture.size) / _USUAL_LONG_SIDE)


def stored_pyramid(picture: Picture) -> Pyramid:
    """For windows from 16 px up, in steps of √2."""
    count = min(MAX_LEVELS, max(1, int(2 * math.log2(min(picture.size) / SIDE) + 1.5)))
    return Pyramid(build_pyramid(picture.planes, 1, count + 2, 2), 2, math.sqrt(math.prod(picture.size)))


def example_pyramid(planes: Pixels) -> Pyramid:
    """For windows from the short side of a (height, width, 3) luma-chroma example down, in steps of 2^¼."""
    short, mean = min(planes.shape[:2]), math.sqrt(planes.shape[0] * planes.shape[1])
    short = max(short, mean / 6)  # a sliver is stretched rather than cut into thousands of windows
    steps = max(0, int(4 * math.log2(short / max(_EXAMPLE_LEAST_SIDE, mean * _EXAMPLE_LEAST_SHARE))))
    return Pyramid(build_pyramid(planes, short / SIDE * 2 ** (-steps / 4), steps + 6, 4), 4, mean)


def joined(parts: Iterable[tuple[Floats, Pixels]]) -> Windows:
    places, descriptors = zip(*parts, strict=True)
    return Windows(np.concatenate(places), np.concatenate(descriptors))
