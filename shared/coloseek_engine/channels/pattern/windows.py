"""The paper's windows (Heidemann §2): a global one, and three local sizes at peaks of symmetry and of Harris's measure.

They are cut from a picture of the paper's size, so a larger working copy is reduced first.
"""

from typing import NamedTuple

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.imaging.peaks import find_peaks
from coloseek_engine.imaging.pyramid import MARGIN, build_pyramid, shrink
from coloseek_engine.imaging.saliency import harris, symmetry
from coloseek_engine.kernels.simd import LANES, kernel, load, store

PATTERN_SIDE = 32
GLOBAL_SHARE = 0.9
LEAST_POINTS, USUAL_POINTS, MOST_POINTS = 3, 10, 30  # for each detector
SYMMETRY, HARRIS = 0, 1
_LONG_SIDE = 640
_SIDES = (32, 64, 128)
_SYMMETRY_RADII = {12: 4, 25: 6, 50: 6}  # in the picture, and on the level where it is computed
_SIZE_BONUS = 0.2  # the three maps share a threshold, and the finest one would crowd out the others
_HARRIS_SCALE = 2 / 1.5**0.5  # on this level, the kernel's binomial weights have the paper's σ = 2


class SaliencyMap(NamedTuple):
    detector: int
    side: int  # of the smallest window at its peaks
    scale: float  # picture pixels per pixel of the map
    padded: Floats

    @property
    def values(self) -> Floats:
        return self.padded[MARGIN:-MARGIN, MARGIN:-MARGIN]

    def points(self) -> Floats:
        """(x, y, saliency, side) of the peaks that leave room for a window."""
        peaks = find_peaks(self.padded, 0.0, round(self.side / 2 / self.scale))
        points = np.full((len(peaks), 4), self.side, np.float32)
        points[:, :2], points[:, 2] = peaks[:, :2] * self.scale, peaks[:, 2]
        return points


class Patterns(NamedTuple):
    """Every window that some collection's thresholds might accept. The first is the global one."""

    places: Array  # (n, 3): left, top and side in the reduced picture
    pixels: Pixels  # (n, 32, 32, 3) sRGB
    detectors: Pixels
    saliencies: Floats  # infinite for a window that is always accepted
    usual: Floats  # for each detector, the saliency of its tenth best point

    def accepted(self, thresholds: Floats) -> Array:
        return np.flatnonzero(self.saliencies >= thresholds[self.detectors])


def reduction(sizes: Array) -> Floats:
    """By how much pictures of these (..., 2) sizes are reduced."""
    return np.maximum(sizes.max(axis=-1) / _LONG_SIDE, 1)


def reduced(pixels: Pixels) -> Pixels:
    return shrink(pixels, float(reduction(np.array(pixels.shape[:2]))))


def pattern_maps(pixels: Pixels) -> dict[str, SaliencyMap]:
    """The maps of a reduced sRGB picture. Each is computed on the level where its kernel spans the paper's pixels."""
    gray = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    half, maps = shrink(gray, 2), {}
    for side, (radius, on_level) in zip(_SIDES, _SYMMETRY_RADII.items(), strict=True):
        scale = radius / on_level
        values = symmetry(build_pyramid(half, scale / 2, 1, 1)[0].luma, on_level)
        values *= radius**_SIZE_BONUS / on_level**2  # the number of pairs grows with the square
        maps[f"symmetry {radius}"] = SaliencyMap(SYMMETRY, side, scale, values)
    corners = harris(build_pyramid(gray, _HARRIS_SCALE, 1, 1)[0].luma)
    return maps | {"harris": SaliencyMap(HARRIS, _SIDES[0], _HARRIS_SCALE, corners)}


def best_points(maps: dict[str, SaliencyMap], detector: int) -> Floats:
    """The detector's most salient points over all its maps, best first."""
    points = np.concatenate([saliency.points() for saliency in maps.values() if saliency.detector == detector])
    if len(points) > MOST_POINTS:
        points = points[(-points[:, 2]).argpartition(MOST_POINTS)[:MOST_POINTS]]
    return points[(-points[:, 2]).argsort(kind="stable")]


def cut_patterns(pixels: Pixels) -> Patterns:
    """The windows of an sRGB working copy."""
    pixels = reduced(pixels)
    maps, half = pattern_maps(pixels), shrink(pixels, 2)
    symmetric, corners = best_points(maps, SYMMETRY), best_points(maps, HARRIS)
    usual = [points[USUAL_POINTS - 1, 2] if len(points) >= USUAL_POINTS else 0 for points in (symmetric, corners)]
    symmetric[:LEAST_POINTS, 2] = corners[:LEAST_POINTS, 2] = np.inf
    corners = corners.repeat(len(_SIDES), axis=0)
    corners.reshape(-1, len(_SIDES), 4)[:, :, 3] = _SIDES
    points = np.concatenate([symmetric, corners])
    inside, places, windows = _cut((frozen(pixels), frozen(half), frozen(shrink(half, 2))), points)
    places[0] = _middle_square(pixels, GLOBAL_SHARE)
    windows[0] = middle_window(pixels, GLOBAL_SHARE)
    detectors = np.append(SYMMETRY, np.where(inside < len(symmetric), SYMMETRY, HARRIS)).astype(np.uint8)
    saliencies = np.append(np.float32(np.inf), points[inside, 2])
    return Patterns(places, windows, detectors, saliencies, np.array(usual, np.float32))


@kernel
def _cut(levels: tuple[Pixels, Pixels, Pixels], points: Floats) -> tuple[Array, Array, Pixels]:
    """Which points' windows lie wholly inside; their places and pixels, after a free slot for the global window."""
    (height, width, _), count = levels[0].shape, 0
    inside, places = np.empty(len(points), np.int64), np.empty((1 + len(points), 3), np.uint16)
    windows = np.empty((1 + len(points), PATTERN_SIDE, PATTERN_SIDE, 3), np.uint8)
    for point in range(len(points)):
        side = int(points[point, 3])
        step = side // PATTERN_SIDE
        left = int(np.rint(points[point, 0] / step - PATTERN_SIDE / 2))
        top = int(np.rint(points[point, 1] / step - PATTERN_SIDE / 2))
        if left < 0 or top < 0 or left * step + side > width or top * step + side > height:
            continue
        level, inside[count], count = levels[step // 2], point, count + 1
        places[count, 0], places[count, 1], places[count, 2] = left * step, top * step, side
        for row in range(PATTERN_SIDE):
            source, target = 3 * ((top + row) * level.shape[1] + left), 3 * (count * PATTERN_SIDE + row) * PATTERN_SIDE
            for at in range(0, 3 * PATTERN_SIDE, LANES):
                store(windows, target + at, load(level, source + at))
    return inside[:count], places[: 1 + count], windows[: 1 + count]


def middle_window(pixels: Pixels, share: float = 1) -> Pixels:
    """The central square whose side is this share of the picture's short side, smoothed and sampled."""
    left, top, side = _middle_square(pixels, share)
    square = shrink(pixels[top : top + side, left : left + side], 2 ** max(0, (side // PATTERN_SIDE).bit_length() - 2))
    method = cv2.INTER_AREA if side > PATTERN_SIDE else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(square, (PATTERN_SIDE, PATTERN_SIDE), interpolation=method))


def _middle_square(pixels: Pixels, share: float) -> tuple[int, int, int]:
    height, width = pixels.shape[:2]
    side = round(share * min(height, width))
    return (width - side) // 2, (height - side) // 2, side
