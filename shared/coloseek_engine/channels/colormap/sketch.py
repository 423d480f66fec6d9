"""The matcher for `sketch`. The drawing is stretched over each image and compared with its blurred layout.

Cells of an eighth of the side forgive a shaky hand. Letting the drawing shift and stretch as well found no more.
"""

import cv2
import numpy as np

from coloseek.errors import InvalidInputError
from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.channels.colormap.channel import COLORMAP, COVERED, LAYOUT_SIDE
from coloseek_engine.color.codes import points_of
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.kernels.simd import LANES, f32, kernel, load, magnitude, splat, total
from coloseek_engine.matcher import Candidates, Matches, ScanningMatcher
from coloseek_engine.snapshot import Snapshot

_SIDE, _CELLS = 8 * LAYOUT_SIDE, LAYOUT_SIDE**2
_PAPER = 250  # in a drawing without transparency, what is this white is unpainted
_CHROMA_WEIGHT = 4.0  # of squared differences: people remember hues better than lightness
_DULLING = 0.9  # and they choose colors that are too vivid
_EXPOSURE = 0.5  # the part of an overall difference in lightness that is forgiven
_LEAST_VARIANCE = 100.0
_UNCOVERED = 60.0  # the misfit of an image that is transparent wherever there is paint
_SURE_MISFIT = 20.0  # scores 0.5
_PLAIN = Reflection()


def check_sketch(rgba: Pixels) -> None:
    if not _paint(rgba).any():
        raise InvalidInputError("nothing is painted in the sketch: it is all transparent, or all white")


class SketchMatcher(ScanningMatcher):
    """From (height, width, 4) sRGB with straight alpha. A match's box is that of the painted parts."""

    def __init__(self, rgba: Pixels, reflection: Reflection = _PLAIN) -> None:
        check_sketch(rgba)
        rgba = reflection.squared().apply(rgba)
        paint = _paint(rgba)
        left, top, width, height = cv2.boundingRect(paint)
        self._box = np.array([left, top, left + width, top + height], np.float32) / np.tile(paint.shape[::-1], 2)
        colors, weights = _cell_means(rgba[..., :3], paint.astype(np.float32), _SIDE)
        points, weights = _cell_means(points_of(np.rint(colors).astype(np.uint8)), weights, LAYOUT_SIDE)
        self._points = frozen(points.reshape(_CELLS, 3).T * np.array([[1], [_DULLING], [_DULLING]], np.float32))
        self._weights = frozen(weights.ravel() / weights.sum())
        self._paint = frozen(weights.ravel() * (COVERED / weights.max()))

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        return Matches(self.scan(snapshot, candidates), np.tile(self._box, (len(candidates), 1)))

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        misfits = np.empty(len(rows), np.float32)
        for segment, positions, own in snapshot.split(rows):
            layouts = segment[COLORMAP]["layout"]
            misfits[positions] = _misfits(layouts, frozen(own), self._points, self._weights, self._paint)
        return 1 / (1 + (misfits / _SURE_MISFIT) ** 2)


def _paint(rgba: Pixels) -> Pixels:
    red, green, blue, alpha = np.moveaxis(rgba, 2, 0)
    if alpha.min() < 255:
        return np.ascontiguousarray(alpha)
    return np.ascontiguousarray(np.minimum(np.minimum(red, green), blue) < _PAPER).view(np.uint8)


def _cell_means(values: Array, weights: Floats, side: int) -> tuple[Floats, Floats]:
    """The weighted mean in each cell of a square grid, and the cell's weight."""
    sums: Array = np.dstack([values * weights[..., None], weights])
    for size in ((side, len(sums)), (side, side)):  # OpenCV averages only if neither axis grows
        sums = cv2.resize(sums, size, interpolation=cv2.INTER_AREA)
    return sums[..., :3] / np.maximum(sums[..., 3:], 1e-12), sums[..., 3]


@kernel
def _misfits(layouts: Array, rows: Array, points: Floats, weights: Floats, paint: Floats) -> Floats:
    """The mean squared difference, over the contrast of the two: a dull image is not close to every drawing."""
    factors = np.array([1, _CHROMA_WEIGHT, _CHROMA_WEIGHT], np.float32)
    means = np.zeros(3, np.float32)
    own_variance = f32(_LEAST_VARIANCE)
    for channel in range(3):
        for cell in range(_CELLS):
            means[channel] += weights[cell] * points[channel, cell]
        for cell in range(_CELLS):
            own_variance += factors[channel] * weights[cell] * (points[channel, cell] - means[channel]) ** 2
    misfits = np.empty(len(rows), np.float32)
    per_paint = f32(_UNCOVERED) / paint.sum()
    for number, row in enumerate(rows):
        gaps = splat(0)
        squares = splat(0)
        variance = own_variance
        forgiven = f32(0)
        for channel in range(3):
            sums = splat(0)
            for cell in range(0, _CELLS, LANES):
                value, weight = load(layouts, (4 * row + channel) * _CELLS + cell), load(weights, cell)
                gap, scaled = value - load(points, channel * _CELLS + cell), weight * splat(factors[channel])
                sums += weight * value
                squares += scaled * value * value
                gaps += scaled * gap * gap
            mean = total(sums)
            variance -= factors[channel] * mean * mean
            if channel == 0:
                forgiven = f32(_EXPOSURE) * (mean - means[0]) ** 2
        uncovered = splat(0)
        for cell in range(0, _CELLS, LANES):
            excess = load(paint, cell) - load(layouts, (4 * row + 3) * _CELLS + cell)
            uncovered += (excess + magnitude(excess)) * splat(0.5)
        misfits[number] = (total(gaps) - forgiven) / np.sqrt(variance + total(squares)) + per_paint * total(uncovered)
    return misfits
