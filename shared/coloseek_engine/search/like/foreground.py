"""Which part of an example is the thing, and which its background."""

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.kernels.simd import f32, kernel

_SIDE = 40
_PLAIN = np.array([14, 6, 6])  # how far luma and chroma stray on a plain ground
_LEAST_CONTENT = 64


def foreground(colors: Pixels) -> Floats:
    """A small map from 0 to 1, high where every path from the example's edge crosses a change of color."""
    height, width = colors.shape[:2]
    zoom = _SIDE / (height * width) ** 0.5
    size = max(8, round(width * zoom)), max(8, round(height * zoom))
    step = max(1, int(0.5 / zoom))
    small = cv2.resize(colors[::step, ::step], size, interpolation=cv2.INTER_AREA).astype(np.float32)
    barrier = _barrier(small * np.array([0.5, 1.5, 1.5], np.float32))
    return np.asarray(np.minimum(barrier / (np.percentile(barrier, 92) + 4), 1), np.float32)


@kernel
def _barrier(colors: Floats) -> Floats:
    """The minimum barrier distance to the edge: the least range of color along any path, by raster scans."""
    height, width, _ = colors.shape
    distance, high, low = np.zeros((height, width), np.float32), colors.copy(), colors.copy()
    distance[1:-1, 1:-1] = 1e9
    for step in (1, -1, 1):
        for row in range(1, height - 1) if step > 0 else range(height - 2, 0, -1):
            for column in range(1, width - 1) if step > 0 else range(width - 2, 0, -1):
                for y, x in ((row - step, column), (row, column - step)):
                    span = f32(0)
                    for plane in range(3):
                        span += max(high[y, x, plane], colors[row, column, plane]) - min(
                            low[y, x, plane], colors[row, column, plane]
                        )
                    if span < distance[row, column] and distance[y, x] < 1e9:
                        distance[row, column] = span
                        for plane in range(3):
                            high[row, column, plane] = max(high[y, x, plane], colors[row, column, plane])
                            low[row, column, plane] = min(low[y, x, plane], colors[row, column, plane])
    return distance


def content(colors: Pixels) -> tuple[slice, slice, Array]:
    """The rows and columns left when a plain surround, such as a catalog's white, is cut to a narrow margin.

    Then the example's outline: its rectangle without plain corners, so that a turned round thing gets a snug box.
    """
    height, width = colors.shape[:2]
    step = max(1, max(height, width) // 128)
    small = np.ascontiguousarray(colors[::step, ::step])
    ground = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), axis=0)
    marked = cv2.bitwise_not(cv2.inRange(small, ground - _PLAIN, ground + _PLAIN))
    shapes, _ = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(np.concatenate(shapes))[:, 0] * step if shapes else np.array([[0, 0], [width, height]])
    spans = []
    for side, first, last in zip((width, height), hull.min(axis=0), hull.max(axis=0), strict=True):
        margin = max(step + 0.06 * (last - first), (_LEAST_CONTENT - last + first) / 2)
        spans.append(slice(max(0, int(first - margin)), min(side, int(last + margin) + 1)))
    middles = [width / 2, width / 2 + 1j * height, 0.5j * height, width + 0.5j * height]
    return spans[1], spans[0], np.append(hull @ np.array([1, 1j]), middles)
