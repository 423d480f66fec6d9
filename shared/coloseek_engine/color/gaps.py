"""How far each color code is from one color, or from a region, in the units of `codes.points_of`."""

import math
from functools import cache, lru_cache

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.color.codes import code_points

_FAR = 200  # in squared steps of a grid


def gaps_from_point(point: Floats) -> Floats:
    """The part that is due to hue counts twice: people mind that more than shade."""
    lightness, a, b = point
    factors = np.array([-2 * lightness, -4 * a, -4 * b, 2 * np.hypot(a, b), 1], np.float32)
    return np.sqrt(np.maximum(factors @ _terms() + point @ point, 0))


def gaps_from_region(covered: Array, reach: float) -> Floats:
    """A distance transform, axis by axis, on a grid that is as coarse as the reach allows. Further is infinite."""
    if not reach:
        return np.where(covered, np.float32(0), np.float32(np.inf))
    step = max(2.0, reach / 6)
    cells, shape = _grid(step)
    squares = np.full(shape, _FAR, np.uint8)
    squares.ravel()[cells[covered]] = 1  # one more than the square, since 0 is for the region's own codes
    for _ in range(3):
        before = squares.copy()
        for shift in range(1, math.floor(reach / step) + 1):
            np.minimum(squares[shift:], before[:-shift] + shift**2, out=squares[shift:])
            np.minimum(squares[:-shift], before[shift:] + shift**2, out=squares[:-shift])
        squares = squares.transpose(1, 2, 0).copy()
    lengths = np.full(256, np.inf, np.float32)
    lengths[0] = 0
    lengths[1:_FAR] = step * np.sqrt(np.maximum(np.arange(_FAR - 1), 0.25))
    return np.asarray(cv2.LUT(squares.take(cells) * ~covered, lengths), np.float32).ravel()


@lru_cache(maxsize=8)
def _grid(step: float) -> tuple[Array, Array]:
    """The cell that each code's point lies in, and the grid's shape."""
    axes = _terms()[:3]
    cells = ((axes - axes.min(axis=1, keepdims=True)) / step).astype(np.intp)
    return np.ravel_multi_index(tuple(cells), cells.max(axis=1) + 1), cells.max(axis=1) + 1


@cache
def _terms() -> Floats:
    lightness, a, b = code_points().T
    return np.array([lightness, a, b, np.hypot(a, b), lightness**2 + a**2 + b**2])
