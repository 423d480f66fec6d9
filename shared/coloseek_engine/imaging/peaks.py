"""Choosing points from a saliency map: strong peaks, spread over the picture."""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.imaging.pyramid import MARGIN
from coloseek_engine.kernels.simd import LANES, above, i32, kernel, load, lowest_bit, splat


@kernel
def find_peaks(saliency: Floats, least: float, inset: int) -> Floats:
    """(x, y, height) of each local maximum above `least` and `inset` pixels from the edge.

    x and y are sub-pixel, and measured from the corner of the picture inside the map's margin.
    """
    height, width = saliency.shape
    peaks = np.empty((saliency.size // 4, 3), np.float32)
    count = 0
    for row in range(MARGIN + inset, height - MARGIN - inset):
        for column in range(MARGIN + inset, width - MARGIN - inset, LANES):
            at = row * width + column
            before = max(max(load(saliency, at - 1), splat(least)), load(saliency, at - width - 1))
            before = max(before, max(load(saliency, at - width), load(saliency, at - width + 1)))
            after = max(load(saliency, at + 1), load(saliency, at + width - 1))
            after = max(after, max(load(saliency, at + width), load(saliency, at + width + 1)))
            # Ties count on one side only, so that a plateau, common in drawings, still has a peak.
            bits = above(load(saliency, at), before) & ~above(after, load(saliency, at))
            while bits:
                x = column + lowest_bit(bits)
                bits &= bits - 1
                if x < width - MARGIN - inset:
                    top = saliency[row, x]
                    peaks[count, 0] = x + 0.5 - MARGIN + vertex(saliency[row, x - 1], top, saliency[row, x + 1])
                    peaks[count, 1] = row + 0.5 - MARGIN + vertex(saliency[row - 1, x], top, saliency[row + 1, x])
                    peaks[count, 2] = top
                    count += 1
    return peaks[:count]


@kernel
def vertex(left: float, middle: float, right: float) -> float:
    """How far from the middle one a parabola through three evenly spaced values has its top."""
    return min(max(0.5 * (right - left) / max(2 * middle - left - right, 1e-9), -0.5), 0.5)


@kernel
def favor(peaks: Floats, weights: Floats, width: int, height: int) -> None:
    """Multiply the peaks' heights by a map of weights that is stretched over a picture of this size."""
    for peak in peaks:
        peak[2] *= weights[
            int(peak[1] * weights.shape[0] / (height + 1)), int(peak[0] * weights.shape[1] / (width + 1))
        ]


@kernel
def spread(peaks: Floats, count: int, tile: float, crowding: float) -> Floats:
    """The best `count` peaks, where each peak's height is multiplied by `crowding` for every higher one in its tile."""
    if len(peaks) <= count or not count:
        return peaks[:count]
    columns = rows = 1
    for number in range(len(peaks)):
        columns = max(columns, int(peaks[number, 0] / tile) + 1)
        rows = max(rows, int(peaks[number, 1] / tile) + 1)
    heights = np.zeros((rows * columns, 16), np.float32)
    owners = np.empty((rows * columns, 16), np.int32)
    sizes = np.zeros(rows * columns, np.int32)
    for number in range(len(peaks)):
        at = int(peaks[number, 1] / tile) * columns + int(peaks[number, 0] / tile)
        slot = min(sizes[at], 15)
        if peaks[number, 2] > heights[at, slot]:
            sizes[at] = slot + 1
            while slot and peaks[number, 2] > heights[at, slot - 1]:
                heights[at, slot], owners[at, slot] = heights[at, slot - 1], owners[at, slot - 1]
                slot -= 1
            heights[at, slot], owners[at, slot] = peaks[number, 2], number
    merits = np.zeros(len(peaks), np.int32)  # positive floats sort as their bits do
    for at in range(len(sizes)):
        penalty = 1.0
        for slot in range(sizes[at]):
            merits[owners[at, slot]] = np.float32(heights[at, slot] * penalty).view(np.int32)
            penalty *= crowding
    least = _nth_greatest(merits, count)
    chosen = np.empty((count, 3), np.float32)
    filled = 0
    for are_tied in (False, True):
        for number in range(len(peaks)):
            if filled < count and (merits[number] == least if are_tied else merits[number] > least):
                for axis in range(3):
                    chosen[filled, axis] = peaks[number, axis]
                filled += 1
    return chosen


@kernel
def _nth_greatest(values: Array, rank: int) -> int:
    """Of int32 values that are not negative, found bit by bit. The greatest has rank 1."""
    found = i32(0)
    for bit in range(30, -1, -1):
        tried, reached = i32(found | 1 << bit), i32(0)
        for at in range(len(values)):
            reached = i32(reached + i32(values[at] >= tried))
        found = tried if reached >= rank else found
    return found
