"""Color windows: a grid of upright squares, described by the colors and the grain in them.

They find what shape windows miss: things that bend, turn in depth or have no texture.
"""

from typing import Any

import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.color.histograms import BINS, add_color
from coloseek_engine.imaging.pyramid import MARGIN, SIDE, Level, windows_at
from coloseek_engine.kernels.simd import LANES, f32, inlined, kernel, load, magnitude, root, splat, store, total

_GRAIN_SIZES, _GRAIN_ANGLES = 6, 4
COLORS, GRAIN = slice(0, BINS), slice(BINS, BINS + _GRAIN_SIZES * _GRAIN_ANGLES)
LAYOUT = slice(GRAIN.stop, GRAIN.stop + 48)
_LAYOUT_START, DIMENSIONS = LAYOUT.start, LAYOUT.stop

_OFFSETS = np.arange(SIDE) - (SIDE - 1) / 2
_FOCUS = np.exp(-0.5 * (np.hypot(_OFFSETS, _OFFSETS[:, None]) / 6) ** 2).astype(np.float32)
_FOCUS *= 2 / _FOCUS.sum()  # every other pixel is looked at, as on a chessboard
_EVEN = (np.arange(SIDE) % 2 == 0).astype(np.float32)


def color_windows(level: Level, stride: float) -> tuple[Floats, Pixels]:
    """Windows about `stride` level pixels apart that cover a level, and their descriptors."""
    return _windows(level.luma, level.pixels, level.scale, stride)


@kernel
def _windows(luma: Floats, pixels: Pixels, scale: float, stride: float) -> tuple[Floats, Pixels]:
    points = _grid(luma.shape[1] - 2 * MARGIN, luma.shape[0] - 2 * MARGIN, stride)
    return windows_at(points, scale), _describe(luma, pixels, points)


@kernel
def _grid(width: int, height: int, stride: float) -> Floats:
    columns = max(1, round((width - SIDE) / stride) + 1)
    rows = max(1, round((height - SIDE) / stride) + 1)
    points = np.zeros((rows * columns, 3), np.float32)
    for number in range(rows * columns):
        across = number % columns / (columns - 1) if columns > 1 else 0.5
        down = number // columns / (rows - 1) if rows > 1 else 0.5
        points[number, 0] = MARGIN + round(across * (width - SIDE)) + (SIDE - 1) / 2
        points[number, 1] = MARGIN + round(down * (height - SIDE)) + (SIDE - 1) / 2
    return points


@kernel
def _describe(luma: Floats, pixels: Pixels, points: Floats) -> Pixels:
    """For each (column, row): the square roots of a color histogram and of a gradient histogram, and 4×4 colors."""
    descriptors = np.empty((len(points), DIMENSIONS), np.uint8)
    width = luma.shape[1]
    values = np.empty(DIMENSIONS, np.float32)
    grain = np.empty((_GRAIN_SIZES * _GRAIN_ANGLES, LANES), np.float32)
    for number in range(len(points)):
        left, top = int(points[number, 0]) - SIDE // 2 + 1, int(points[number, 1]) - SIDE // 2 + 1
        values[:], grain[:] = 0, 0
        for row in range(SIDE):
            for cell in range(4):
                y, column = np.uint32(top + row), 4 * cell + (row & 1)
                one, other = pixels[y, np.uint32(left + column)], pixels[y, np.uint32(left + column + 2)]
                add_color(values, one[0], one[1], one[2], _FOCUS[row, column])
                add_color(values, other[0], other[1], other[2], _FOCUS[row, column + 2])
                for channel in range(3):
                    values[_LAYOUT_START + channel * 16 + (row & 12) + cell] += f32(one[channel] + other[channel])
        for row in range(0, SIDE, 2):
            _add_grain(luma, (top + row) * width + left, row, grain)
        for at in range(len(grain)):
            values[BINS + at] = total(load(grain, at * LANES))
        for at in range(0, _LAYOUT_START, LANES):
            at = min(at, _LAYOUT_START - LANES)
            store(descriptors, number * DIMENSIONS + at, root(load(values, at)) * splat(254) + splat(0.5))
        for at in range(_LAYOUT_START, DIMENSIONS, 16):
            steps = (load(values, at) - splat(total(load(values, at)) / 16)) * splat(1 / 8)
            store(
                descriptors, number * DIMENSIONS + at, splat(128) + splat(127) * steps / (magnitude(steps) + splat(24))
            )
    return descriptors


@kernel
def _add_grain(luma: Floats, at: int, row: int, grain: Floats) -> None:
    """Adds the gradients of two rows, each shared between two sizes, and between an upright and a diagonal angle."""
    width, zero = luma.shape[1], splat(0)
    dx = _checkered(luma, at + 1, width) - _checkered(luma, at - 1, width)
    dy = _checkered(luma, at + width, width) - _checkered(luma, at - width, width)
    size = root(dx * dx + dy * dy) + splat(1e-3)
    weight = _checkered(_FOCUS, row * SIDE, SIDE)
    position = splat(_GRAIN_SIZES - 1) * size / (size + splat(20))
    for angle, part in enumerate(((dx * dx - dy * dy) / (size * size), splat(2) * dx * dy / (size * size))):
        amount = weight * (part * part + splat(1e-4))
        positive = amount * min(max(part * splat(1e30), zero), splat(1))
        for step in range(_GRAIN_SIZES):
            share = max(splat(1) - magnitude(position - splat(step)), zero)
            slot = (step * 4 + angle) * LANES
            store(grain, slot, load(grain, slot) + positive * share)
            store(grain, slot + 2 * LANES, load(grain, slot + 2 * LANES) + max(amount - positive, zero) * share)


@inlined
def _checkered(plane: Floats, at: int, width: int) -> Any:
    """The even columns of one row, and the odd ones of the next."""
    return load(plane, at) * load(_EVEN, 0) + load(plane, at + width) * (splat(1) - load(_EVEN, 0))
