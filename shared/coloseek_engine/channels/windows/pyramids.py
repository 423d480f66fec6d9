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

FINEST_LEVEL = -6  # a stored window on level l has a side of 16 × √2ˡ pixels
USUAL_SIDE, _LEAST_STORED_SIDE = 640, 90
_MOST_ROOM = 50  # keeps a picture's windows within what `codes.best_matches` takes
_EXAMPLE_LEAST_SIDE = (0, 30, 150, 640), (0, 10, 10, 22)  # of a window, by the example's mean side


class Windows(NamedTuple):
    places: Floats  # (n, 4): center x and y and side in pixels of the picture, and angle in radians
    descriptors: Pixels  # (n, dimensions)

    def first(self, count: int) -> "Windows":
        return Windows(self.places[:count], self.descriptors[:count])


@dataclass(frozen=True)
class Pyramid:
    levels: list[Level]  # finest first; the last octave only serves to find points
    per_octave: int
    mean_side: float  # of the picture, in pixels


def room_of(picture: Picture) -> float:
    """1 up to 640 × 640 pixels, and then in line with the area: how many times the usual bytes it may take."""
    return min(max(1, math.prod(picture.size) / USUAL_SIDE**2), _MOST_ROOM)


def stored_pyramid(picture: Picture) -> Pyramid:
    """For windows from 16 px up, in steps of √2. A tiny picture is enlarged, so that it has windows at all."""
    mean = math.sqrt(math.prod(picture.size))
    scale = 2 ** (min(max(math.floor(2 * math.log2(mean / _LEAST_STORED_SIDE)), FINEST_LEVEL), 0) / 2)
    count = max(1, int(2 * math.log2(min(picture.size) / scale / SIDE) + 1.5))
    return Pyramid(build_pyramid(picture.planes, scale, count + 2, 2), 2, mean)


def example_pyramid(planes: Pixels) -> Pyramid:
    """For windows from the short side of a (height, width, 3) luma-chroma example down, in steps of 2^¼."""
    short = min(planes.shape[:2])
    mean = math.sqrt(planes.shape[0] * planes.shape[1])
    short = max(short, mean / 6)  # a sliver is stretched rather than cut into thousands of windows
    least = max(float(np.interp(mean, *_EXAMPLE_LEAST_SIDE)), mean / 30)
    steps = max(0, int(4 * math.log2(short / least)))
    return Pyramid(build_pyramid(planes, short / SIDE * 2 ** (-steps / 4), steps + 6, 4), 4, mean)


def joined(parts: Iterable[tuple[Floats, Pixels]]) -> Windows:
    places, descriptors = zip(*parts, strict=True)
    return Windows(np.concatenate(places), np.concatenate(descriptors))
