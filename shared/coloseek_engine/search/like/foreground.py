"""Which part of an example is the thing, and which its background."""

import math

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.kernels.simd import f32, kernel

_SIDE = 40
_PLAIN = np.array([14, 6, 6])  # how far luma and chroma stray on a plain ground
_LEAST_CONTENT, _FAINT = 64, 16
_BACKGROUND, _RIM, _ABSENT = 0.15, 0.6, 0.03  # weights, where the thing has 1


def find_thing(colors: Pixels, mask: Pixels | None) -> tuple[Pixels, Floats, Array]:
    """A luma-chroma example with its plain or masked surround cut to a narrow margin.

    Then a small map, from 0 to 1, of how much each part of that counts. Last, the example's outline as points x + iy
    from the center of the cut: its rectangle without plain corners, so that a turned round thing gets a snug box.
    """
    height, width = colors.shape[:2]
    step = max(1, math.isqrt(height * width) // 128)
    marked = _marked(colors[::step, ::step]) if mask is None else (mask[::step, ::step] > _FAINT).view(np.uint8)
    shapes, _ = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(np.concatenate(shapes))[:, 0] * step if shapes else np.array([[0, 0], [width, height]])
    spans = []
    for side, first, last in zip((width, height), hull.min(axis=0), hull.max(axis=0), strict=True):
        margin = max(step + 0.06 * (last - first), (_LEAST_CONTENT - last + first) / 2)
        spans.append(slice(max(0, int(first - margin)), min(side, int(last + margin) + 1)))
    columns, rows = spans
    cut = np.ascontiguousarray(colors[rows, columns])
    outline = hull @ np.array([1, 1j]) + (0.5 + 0.5j)
    if mask is None:
        outline = np.append(outline, [width / 2, width / 2 + 1j * height, 0.5j * height, width + 0.5j * height])
    weights = _enclosed(cut) if mask is None else _masked_weights(mask[rows, columns])
    return cut, weights, outline - complex(columns.start + columns.stop, rows.start + rows.stop) / 2


def _enclosed(colors: Pixels) -> Floats:
    """High where every path from the example's edge crosses a change of color."""
    barrier = _barrier(_small(colors, _SIDE).astype(np.float32) * np.array([0.5, 1.5, 1.5], np.float32))
    enclosed = np.minimum(barrier / (np.percentile(barrier, 92) + 4), 1)
    return np.asarray(_BACKGROUND + (1 - _BACKGROUND) * enclosed, np.float32)


def _small(pixels: Pixels, side: int) -> Pixels:
    height, width = pixels.shape[:2]
    zoom = side / (height * width) ** 0.5
    size = max(8, round(width * zoom)), max(8, round(height * zoom))
    step = max(1, int(0.5 / zoom))
    return np.asarray(cv2.resize(pixels[::step, ::step], size, interpolation=cv2.INTER_AREA))


@kernel
def _barrier(colors: Floats) -> Floats:
    """The minimum barrier distance to the edge: the least range of color along any path, by raster scans."""
    height, width, _ = colors.shape
    distance = np.zeros((height, width), np.float32)
    high = colors.copy()
    low = colors.copy()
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


def _marked(colors: Pixels) -> Pixels:
    """What differs from a plain surround, such as a catalog's white."""
    ground = np.median(np.concatenate([colors[0], colors[-1], colors[:, 0], colors[:, -1]]), axis=0)
    return np.asarray(cv2.bitwise_not(cv2.inRange(np.ascontiguousarray(colors), ground - _PLAIN, ground + _PLAIN)))


def _masked_weights(mask: Pixels) -> Floats:
    """A narrow rim counts too, since the outline is all that a plain mark has."""
    small = _small(mask, 2 * _SIDE) / np.float32(255)
    return np.maximum(small, np.maximum(_RIM * cv2.dilate(small, np.ones((5, 5))), _ABSENT))
