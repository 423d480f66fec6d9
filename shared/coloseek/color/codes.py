"""Color codes: sRGB at 32 levels a channel. A set of colors is a table with an entry for each code."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from coloseek.arrays import Array, Floats, Pixels, frozen

LEVELS = 32
CODES = LEVELS**3
_CHROMA_KNEE = 22.0  # beyond this CIELAB chroma the eye tells differences less and less, as in DIN 6176


class Looks(NamedTuple):
    """What names and ranges are stated in, for each of some colors."""

    hue: Floats  # degrees: red is 0, green 120 and blue 240
    purity: Floats  # HSV's saturation, 0 to 1
    value: Floats  # HSV's, 0 to 1
    lightness: Floats  # CIELAB's, 0 to 100
    chroma: Floats  # CIELAB's
    saturation: Floats  # HSI's, 0 to 1
    intensity: Floats  # HSI's, 0 to 1


def encode(rgb: Pixels) -> Array:
    levels = (rgb.astype(np.uint16) * (LEVELS - 1) + 127) // 255
    return (levels[..., 0] * LEVELS + levels[..., 1]) * LEVELS + levels[..., 2]


@cache
def code_colors() -> Pixels:
    """(CODES, 3): the sRGB color of each code."""
    levels = np.indices((LEVELS,) * 3).reshape(3, -1).T
    return frozen(np.rint(levels * (255 / (LEVELS - 1))).astype(np.uint8))


def looks_of(rgb: Pixels) -> Looks:
    """Of (n, 3) colors."""
    hue, purity, value = _converted(rgb, cv2.COLOR_RGB2HSV).T.copy()
    lightness, a, b = _converted(rgb, cv2.COLOR_RGB2Lab).T.copy()
    intensity = rgb.mean(axis=1, dtype=np.float32) / 255
    saturation = np.where(purity > 0, 1 - value * (1 - purity) / np.maximum(intensity, 1e-6), 0)
    return Looks(hue, purity, value, lightness, np.hypot(a, b), saturation.clip(0, 1), intensity)


@cache
def code_looks() -> Looks:
    return looks_of(code_colors())


def points_of(rgb: Pixels) -> Floats:
    """(..., 3) points whose distances are perceived differences: CIELAB with its chroma compressed.

    Black and white are 100 apart, and a difference of 2 is just seen.
    """
    points = _converted(rgb, cv2.COLOR_RGB2Lab)
    chroma = np.hypot(points[:, 1], points[:, 2])[:, None] / _CHROMA_KNEE + 1e-6
    points[:, 1:] *= np.log1p(chroma) / chroma
    return points.reshape(rgb.shape)


@cache
def code_points() -> Floats:
    return frozen(points_of(code_colors()))


def _converted(rgb: Pixels, conversion: int) -> Floats:
    return np.asarray(cv2.cvtColor(rgb.reshape(1, -1, 3) / np.float32(255), conversion))[0]
