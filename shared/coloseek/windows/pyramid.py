"""A picture at several scales. On its own level, every window is `SIDE` pixels wide."""

from dataclasses import dataclass

import cv2
import numpy as np

from coloseek.arrays import Floats, Pixels

SIDE = 16
MARGIN = 16  # replicated pixels around a level, so that kernels read past its edge without a check
_SMOOTH = np.array([0.2, 0.6, 0.2], np.float32)


@dataclass(frozen=True)
class Level:
    scale: float  # picture pixels per pixel of this level
    pixels: Pixels  # luma and chroma, with the margin
    luma: Floats  # slightly smoothed, with the margin

    @property
    def width(self) -> int:
        return int(self.luma.shape[1]) - 2 * MARGIN

    @property
    def height(self) -> int:
        return int(self.luma.shape[0]) - 2 * MARGIN

    def windows(self, points: Floats) -> Floats:
        """(x, y, side, angle) in the picture, for (column, row, angle) in this level's arrays."""
        windows = np.empty((len(points), 4), np.float32)
        windows[:, :2] = (points[:, :2] + (0.5 - MARGIN)) * self.scale
        windows[:, 2] = SIDE * self.scale
        windows[:, 3] = points[:, 2]
        return windows


def build_pyramid(pixels: Pixels, scale: float, count: int, per_octave: int) -> list[Level]:
    """`count` levels of a luma-chroma picture, the finest at `scale`."""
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
        across, down = (1 / min(step, side) for side in pixels.shape[1::-1])
        pixels, factor = np.asarray(cv2.resize(pixels, None, fx=across, fy=down, interpolation=method)), factor / step
    return pixels


def _level(pixels: Pixels, scale: float) -> Level:
    padded = cv2.copyMakeBorder(pixels, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)
    luma = cv2.sepFilter2D(cv2.extractChannel(padded, 0), cv2.CV_32F, _SMOOTH, _SMOOTH)
    return Level(scale, np.asarray(padded), np.asarray(luma))
