"""The small picture that all work on an image's colors starts from."""

import cv2
import numpy as np

from coloseek_engine.arrays import Pixels

AREA = 160 * 120


def reduced(pixels: Pixels, area: int = AREA) -> Pixels:
    """A picture of the same shape with about `area` pixels at most."""
    height, width = pixels.shape[:2]
    zoom = (area / (width * height)) ** 0.5
    if zoom >= 1:
        return np.ascontiguousarray(pixels)
    return resized(pixels, max(1, round(width * zoom)), max(1, round(height * zoom)))


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Every pixel counts, as with OpenCV's area resampling, which is quick only where it halves exactly."""
    steps = [
        max(0, int(np.ceil(np.log2(old / new) - 1.01)))
        for old, new in zip(pixels.shape[1::-1], (width, height), strict=True)
    ]
    for left in reversed(range(max(steps) + 1)):
        pixels = np.asarray(cv2.resize(pixels, (width << min(left, steps[0]), height << min(left, steps[1]))))
    return pixels
