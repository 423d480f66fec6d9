"""What is known of an image outside its shard.

A pose is a 3 × 3 matrix from the pixels of one original to those of another, counted from their top left corners.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Pixels


@dataclass(frozen=True)
class Print:
    image_id: str  # empty if it is not stored
    width: int  # of the original
    height: int
    file_bytes: int
    thumbnail: bytes = field(repr=False)
    generation: int = 0  # in which it became searchable

    @property
    def corners(self) -> Array:
        return np.array([(0, 0), (self.width, 0), (self.width, self.height), (0, self.height)], np.float32)

    def planes(self) -> Pixels:
        """The thumbnail as (height, width, 3) luma and chroma, in the original's proportions."""
        mosaic = np.asarray(cv2.imdecode(np.frombuffer(self.thumbnail, np.uint8), cv2.IMREAD_UNCHANGED))
        luma, chroma = np.vsplit(mosaic, [len(mosaic) * 2 // 3])
        zoom = (luma.size / (self.width * self.height)) ** 0.5
        size = max(1, round(self.width * zoom)), max(1, round(self.height * zoom))
        return np.asarray(cv2.merge([cv2.resize(plane, size) for plane in (luma, *np.hsplit(chroma, 2))]))

    def onto(self, pixels: Array) -> Array:
        """The pose from the original to the rows and columns of any rendering of it."""
        across, down = pixels.shape[1] / self.width, pixels.shape[0] / self.height
        return np.array([(across, 0, -0.5), (0, down, -0.5), (0, 0, 1)])


@dataclass(frozen=True)
class Candidate:
    """An image that may be a copy of one that is being checked."""

    of: int  # that one's position among the prints that were asked about
    image: Print
    pose: Array  # from that one to this one
    support: float


def moved(points: Array, pose: Array) -> Array:
    return np.asarray(points @ pose[:2, :2].T + pose[:2, 2], np.float32)


def zoom_of(pose: Array) -> float:
    return float(abs(np.linalg.det(pose)) ** 0.5)


def shared_area(first: Array, second: Array) -> float:
    """Of two convex polygons. OpenCV's own intersection fails where sides nearly coincide, as those of copies do."""
    kept, fence = [complex(x, y) for x, y in first], [complex(x, y) for x, y in second]
    turn = math.copysign(1, _area(fence))
    for start, end in _sides(fence):
        clipped = []
        for point, following in _sides(kept):
            here, there = (turn * ((end - start).conjugate() * (it - start)).imag for it in (point, following))
            if here >= 0:
                clipped.append(point)
            if here * there < 0:
                clipped.append(point + (following - point) * here / (here - there))
        kept = clipped
    return abs(_area(kept))


def _sides(polygon: list[complex]) -> Iterator[tuple[complex, complex]]:
    return pairwise(polygon + polygon[:1])


def _area(polygon: list[complex]) -> float:
    return sum((start.conjugate() * end).imag for start, end in _sides(polygon)) / 2
