"""Color windows: a grid of upright squares, described by the colors and the grain in them.

They find what shape windows miss: things that bend, turn in depth or have no texture.
"""

import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.color.histograms import BINS, add_color
from coloseek_engine.imaging.pyramid import MARGIN, SIDE, Level, windows_at
from coloseek_engine.kernels.simd import f32, kernel

_GRAIN_SIZES, _GRAIN_ANGLES = 6, 4
COLORS, GRAIN = slice(0, BINS), slice(BINS, BINS + _GRAIN_SIZES * _GRAIN_ANGLES)
LAYOUT = slice(GRAIN.stop, GRAIN.stop + 48)
DIMENSIONS = LAYOUT.stop

_OFFSETS = np.arange(SIDE) - (SIDE - 1) / 2
_FOCUS = np.exp(-0.5 * (np.hypot(_OFFSETS, _OFFSETS[:, None]) / 6) ** 2).astype(np.float32)
_FOCUS /= _FOCUS.sum()


def color_windows(level: Level, stride: float) -> tuple[Floats, Pixels]:
    """Windows about `stride` level pixels apart that cover a level, and their descriptors."""
    points = _grid(level.width, level.height, stride)
    return windows_at(points, level.scale), describe_colors(level.luma, level.pixels, points)


@kernel
def _grid(width: int, height: int, stride: float) -> Floats:
    columns, rows = max(1, round((width - SIDE) / stride) + 1), max(1, round((height - SIDE) / stride) + 1)
    points = np.zeros((rows * columns, 3), np.float32)
    for number in range(rows * columns):
        across = number % columns / (columns - 1) if columns > 1 else 0.5
        down = number // columns / (rows - 1) if rows > 1 else 0.5
        points[number, 0] = MARGIN + round(across * (width - SIDE)) + (SIDE - 1) / 2
        points[number, 1] = MARGIN + round(down * (height - SIDE)) + (SIDE - 1) / 2
    return points


@kernel
def describe_colors(luma: Floats, pixels: Pixels, points: Floats) -> Pixels:
    """For each (column, row): the square roots of a color histogram and of a gradient histogram, and 4×4 colors."""
    descriptors = np.empty((len(points), DIMENSIONS), np.uint8)
    values = np.empty(DIMENSIONS, np.float32)
    for number in range(len(points)):
        left, top = int(points[number, 0]) - SIDE // 2 + 1, int(points[number, 1]) - SIDE // 2 + 1
        values[:] = 0
        for row in range(SIDE):
            for column in range(row & 1, SIDE, 2):
                y, x, weight = top + row, left + column, 2 * _FOCUS[row, column]
                add_color(values, pixels[y, x, 0], pixels[y, x, 1], pixels[y, x, 2], weight)
                dx, dy = luma[y, x + 1] - luma[y, x - 1], luma[y + 1, x] - luma[y - 1, x]
                size = np.sqrt(dx * dx + dy * dy) + f32(1e-3)
                position = f32(_GRAIN_SIZES - 1) * size / (size + f32(20))
                low = np.int32(position)
                share = position - f32(low)
                straight, diagonal = (dx * dx - dy * dy) / (size * size), f32(2) * dx * dy / (size * size)
                for angle, part in ((0 if straight > 0 else 2, straight), (1 if diagonal > 0 else 3, diagonal)):
                    amount = weight * (part * part + f32(1e-4))
                    values[BINS + low * 4 + angle] += amount - amount * share
                    values[BINS + low * 4 + 4 + angle] += amount * share
                for channel in range(3):
                    values[BINS + 24 + channel * 16 + row // 4 * 4 + column // 4] += f32(pixels[y, x, channel])
        for at in range(BINS + 24):
            descriptors[number, at] = np.sqrt(values[at]) * f32(254) + f32(0.5)
        for channel in range(3):
            first = BINS + 24 + channel * 16
            mean = values[first : first + 16].sum() / 16
            for at in range(first, first + 16):
                step = (values[at] - mean) / 8
                descriptors[number, at] = 128 + 127 * step / (abs(step) + 24)
    return descriptors
