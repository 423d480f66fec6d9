"""Color codes of 16 bits. A set of colors is a table with an entry for each code.

A code holds the level of the strongest sRGB channel, which one that is, and how far the other two fall short of it.
Those steps are finest near gray, where most pixels are and where a slight tint changes a color's name.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.kernels.simd import inlined, kernel

LEVELS, STEPS = 32, 26
CODES = LEVELS * 3 * STEPS**2
_STEP_POWER = 1.4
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
    return _encode(frozen(rgb.reshape(-1, 3)), shortfall_steps()).reshape(rgb.shape[:-1])


@inlined
def code_of(red: int, green: int, blue: int, steps: Pixels) -> int:
    """`steps` is `shortfall_steps()`."""
    top = max(red, green, blue)
    strongest = (red != top) * (1 + (green != top))
    first, second = green if red == top else red, green if strongest == 2 else blue
    return (((top * (LEVELS - 1) + 127) // 255 * 3 + strongest) * STEPS + steps[top, first]) * STEPS + steps[
        top, second
    ]


@cache
def shortfall_steps() -> Pixels:
    """By the values of the strongest channel and of another."""
    top, other = np.indices((256, 256), np.float32)
    return frozen(
        np.rint((np.maximum(top - other, 0) / np.maximum(top, 1)) ** (1 / _STEP_POWER) * (STEPS - 1)).astype(np.uint8)
    )


@cache
def code_colors() -> Pixels:
    """(CODES, 3): the sRGB color of each code."""
    first, second = 1 - (np.indices((STEPS, STEPS)) / (STEPS - 1)) ** _STEP_POWER
    full = np.ones_like(first)
    faces = np.moveaxis(np.array([[full, first, second], [first, full, second], [first, second, full]]), 1, -1)
    return frozen(np.rint(np.multiply.outer(np.linspace(0, 255, LEVELS), faces)).astype(np.uint8).reshape(-1, 3))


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


@kernel
def _encode(colors: Pixels, steps: Pixels) -> Array:
    codes = np.empty(len(colors), np.uint16)
    for number in range(len(colors)):
        codes[number] = code_of(colors[number, 0], colors[number, 1], colors[number, 2], steps)
    return codes


def _converted(rgb: Pixels, conversion: int) -> Floats:
    return np.asarray(cv2.cvtColor(rgb.reshape(1, -1, 3) / np.float32(255), conversion))[0]
