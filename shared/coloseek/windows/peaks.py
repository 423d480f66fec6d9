"""Choosing points from a saliency map: strong peaks, spread over the picture."""

import numpy as np

from coloseek.arrays import Floats
from coloseek.simd import LANES, above, kernel, larger, load, lowest_bit, splat
from coloseek.windows.pyramid import MARGIN

INSET = 5  # a window may hang a little over the picture's edge


@kernel
def find_peaks(saliency: Floats, least: float) -> Floats:
    """(column, row, height) of each local maximum above `least`, to sub-pixel accuracy."""
    height, width = saliency.shape
    peaks, count = np.empty((saliency.size // 4, 3), np.float32), 0
    for row in range(MARGIN + INSET, height - MARGIN - INSET):
        for column in range(MARGIN + INSET, width - MARGIN - INSET, LANES):
            at = row * width + column
            before = larger(larger(load(saliency, at - 1), splat(least)), load(saliency, at - width - 1))
            before = larger(before, larger(load(saliency, at - width), load(saliency, at - width + 1)))
            after = larger(load(saliency, at + 1), load(saliency, at + width - 1))
            after = larger(after, larger(load(saliency, at + width), load(saliency, at + width + 1)))
            # Ties count on one side only, so that a plateau, common in drawings, still has a peak.
            bits = above(load(saliency, at), before) & ~above(after, load(saliency, at))
            while bits:
                x = column + lowest_bit(bits)
                bits &= bits - 1
                if x < width - MARGIN - INSET:
                    top = saliency[row, x]
                    peaks[count, 0] = x + vertex(saliency[row, x - 1], top, saliency[row, x + 1])
                    peaks[count, 1] = row + vertex(saliency[row - 1, x], top, saliency[row + 1, x])
                    peaks[count, 2] = top
                    count += 1
    return peaks[:count]


@kernel
def vertex(left: float, middle: float, right: float) -> float:
    """How far from the middle one a parabola through three evenly spaced values has its top."""
    return 0.5 * (right - left) / max(2 * middle - left - right, 1e-9)


@kernel
def spread(peaks: Floats, count: int, tile: float, crowding: float) -> Floats:
    """The best `count` peaks, where each peak's height is multiplied by `crowding` for every higher one in its tile."""
    if len(peaks) <= count or not count:
        return peaks[:count]
    columns = int(peaks[:, 0].max() / tile) + 1
    tiles = (int(peaks[:, 1].max() / tile) + 1) * columns
    depth = min(count, 4 + 4 * count // tiles)
    best, owners = np.zeros((tiles, depth), np.float32), np.zeros((tiles, depth), np.int32)
    for number in range(len(peaks)):
        at, slot = int(peaks[number, 1] / tile) * columns + int(peaks[number, 0] / tile), depth - 1
        if peaks[number, 2] > best[at, slot]:
            while slot and peaks[number, 2] > best[at, slot - 1]:
                best[at, slot], owners[at, slot] = best[at, slot - 1], owners[at, slot - 1]
                slot -= 1
            best[at, slot], owners[at, slot] = peaks[number, 2], number
    for slot in range(depth):
        best[:, slot] *= crowding**slot
    chosen = np.argsort(-best.ravel())[: min(count, np.count_nonzero(best))]
    return peaks[owners.ravel()[chosen]]
