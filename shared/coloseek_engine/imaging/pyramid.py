"""A picture at several scales. On its own level, every window is `SIDE` pixels wide."""

from dataclasses import dataclass

import cv2
import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.kernels.simd import LANES, kernel, load, splat, store

SIDE = 16
MARGIN = 16  # replicated pixels around a level, so that kernels read past its edge without a check


@dataclass(frozen=True)
class Level:
    scale: float  # picture pixels per pixel of this level
    pixels: Pixels  # luma and chroma, with the margin; empty for a gray picture
    luma: Floats  # slightly smoothed, with the margin

    @property
    def width(self) -> int:
        return int(self.luma.shape[1]) - 2 * MARGIN

    @property
    def height(self) -> int:
        return int(self.luma.shape[0]) - 2 * MARGIN


@kernel
def windows_at(points: Floats, scale: float) -> Floats:
    """(x, y, side, angle) in the picture, for (column, row, angle) in the arrays of a level at `scale`."""
    windows = np.empty((len(points), 4), np.float32)
    for number, (column, row, angle) in enumerate(points):
        windows[number, 0], windows[number, 1] = (column + 0.5 - MARGIN) * scale, (row + 0.5 - MARGIN) * scale
        windows[number, 2], windows[number, 3] = SIDE * scale, angle
    return windows


def build_pyramid(pixels: Pixels, scale: float, count: int, per_octave: int) -> list[Level]:
    """`count` levels of a luma-chroma or gray picture, the finest at `scale`."""
    images: list[Pixels] = []
    for number in range(count):
        if number >= per_octave:
            images.append(shrink(images[number - per_octave], 2))
        elif number and scale > 1:
            images.append(shrink(images[0], 2 ** (number / per_octave)))
        else:
            images.append(shrink(pixels, scale * 2 ** (number / per_octave)))
    return [_level(image, scale * 2 ** (number / per_octave)) for number, image in enumerate(images)]


def shrink(pixels: Pixels, factor: float) -> Pixels:
    """The picture made `factor` times smaller, but never thinner than a pixel."""
    while factor != 1:
        # Averaging areas is quick only for exact halves, and interpolation does not alias below a factor of two.
        step, method = (2, cv2.INTER_AREA) if factor >= 2 else (factor, cv2.INTER_LINEAR)
        across, down = 1 / min(step, pixels.shape[1]), 1 / min(step, pixels.shape[0])
        pixels = np.asarray(cv2.resize(pixels, None, fx=across, fy=down, interpolation=method))
        factor = factor / step
    return pixels


def _level(pixels: Pixels, scale: float) -> Level:
    padded: Pixels = np.asarray(cv2.copyMakeBorder(pixels, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE))
    if padded.ndim == 2:
        return Level(scale, np.empty((0, 0, 3), np.uint8), _smooth(padded))
    return Level(scale, padded, _smooth(np.asarray(cv2.extractChannel(padded, 0))))


@kernel
def _smooth(plane: Pixels) -> Floats:
    """Smoothed by (0.2, 0.6, 0.2) each way. The two outermost rows at each end, in the margin, are not."""
    luma = np.empty(plane.shape, np.float32)
    width = plane.shape[1]
    for at in range(0, plane.size, LANES):
        at = min(at, plane.size - LANES)
        first = min(max(at - width - 1, 0), plane.size - 2 * width - 2 - LANES)
        sums = splat(0)
        for row in range(3):
            left = first + row * width
            across = splat(0.2) * (load(plane, left) + load(plane, left + 2)) + splat(0.6) * load(plane, left + 1)
            sums += splat(0.6 if row == 1 else 0.2) * across
        store(luma, at, sums)
    return luma
