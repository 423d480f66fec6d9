"""Shape windows: squares on salient points, turned to their main gradient, and the measures taken of each."""

import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.color.spaces import rgb
from coloseek_engine.imaging.peaks import favor, find_peaks, spread, vertex
from coloseek_engine.imaging.pyramid import MARGIN, SIDE, Level, windows_at
from coloseek_engine.imaging.saliency import harris, symmetry
from coloseek_engine.kernels.simd import LANES, f32, interpolate, kernel, load, root, splat, store, total

GRADIENTS, LUMA, CHROMA, TONE = slice(0, 128), slice(128, 192), slice(192, 224), slice(224, 228)
DIMENSIONS = 228
_SYMMETRY_RADIUS, _LEAST_SALIENCY, _TILE = 2, 1.0, 16.0
_CROWDING = 0.62  # the saliency that is left to a point for each stronger one in its tile

_OFFSETS = np.arange(SIDE) - (SIDE - 1) / 2
_PATCH_POINTS = (np.mgrid[: SIDE + 2, : SIDE + 2] - (SIDE + 1) / 2).astype(np.float32)  # a window and its rim
_RADIUS = np.hypot(_OFFSETS, _OFFSETS[:, None])
_FOCUS = np.exp(-0.5 * (_RADIUS / 7) ** 2).astype(np.float32)
_NARROW_FOCUS = np.exp(-0.5 * (_RADIUS / 4) ** 2).astype(np.float32)
_POOLS = np.maximum(0, 1 - abs(_OFFSETS - np.array([[-5.7], [-1.9], [1.9], [5.7]])) / 3.8).astype(np.float32)
_DIRECTIONS = np.array([(np.cos(a), np.sin(a)) for a in np.arange(16) * np.pi / 8], np.float32)


def salient_points(half: Level, count: int, weights: Floats) -> Floats:
    """At most `count` (column, row, saliency) in the arrays of the level that has twice the size of `half`.

    They are both corner-like and symmetric, and coarse enough to stay in place when the view changes. `weights` is a
    map of where they are wanted.
    """
    return _choose_points(harris(half.luma), symmetry(half.luma, _SYMMETRY_RADIUS), count, weights)


def shape_windows(level: Level, points: Floats, rivalry: float) -> tuple[Floats, Pixels]:
    """The windows on some points of a level, and their measures.

    A point gets a further window for each direction that has more than `rivalry` times the main one's strength.
    """
    points = _orient(level.luma, points, rivalry)
    return windows_at(points, level.scale), _measure(level.luma, level.pixels, points)


@kernel
def _choose_points(corners: Floats, symmetries: Floats, count: int, weights: Floats) -> Floats:
    saliency, other = corners.reshape(-1), symmetries.reshape(-1)
    for at in range(len(saliency)):
        saliency[at] *= np.sqrt(other[at])
    peaks = find_peaks(corners, _LEAST_SALIENCY, 2)
    favor(peaks, weights, corners.shape[1] - 2 * MARGIN, corners.shape[0] - 2 * MARGIN)
    return f32(2) * spread(peaks, count, _TILE, _CROWDING) + f32(MARGIN - 0.5)


def negatives(windows: Floats, measures: Pixels) -> tuple[Floats, Pixels]:
    """The same windows in the picture's gray negative, where each main gradient points the other way."""
    result = measures.copy()
    result[:, GRADIENTS] = measures[:, GRADIENTS].reshape(-1, 8, 16)[:, :, ::-1].reshape(-1, 128)
    result[:, LUMA] = 255 - measures[:, LUMA][:, ::-1]
    result[:, CHROMA.start : TONE.stop - 1] = 128
    return windows + np.array([0, 0, 0, np.pi], np.float32), result


@kernel
def _orient(luma: Floats, peaks: Floats, rivalry: float) -> Floats:
    """(column, row, angle) for the strongest gradient directions around each peak."""
    width, points, count = luma.shape[1], np.empty((8 * len(peaks), 3), np.float32), 0
    gradients, strength = np.empty((3, SIDE, SIDE), np.float32), np.empty(16, np.float32)
    for point in peaks:
        corner = (int(point[1]) - SIDE // 2 + 1) * width + int(point[0]) - SIDE // 2 + 1
        _weighted_gradients(luma, corner, width, _NARROW_FOCUS, gradients)
        for direction in range(16):
            sums = splat(0)
            for row in range(SIDE):
                sums += _lobe(gradients, row, direction, 0.7)
            strength[direction] = total(sums)
        main = np.argmax(strength)
        for at in range(16):
            before, own, after = strength[at - 1], strength[at], strength[(at + 1) % 16]
            if at == main or (own > before and own > after and own > rivalry * strength[main]):
                points[count, 0], points[count, 1] = point[0], point[1]
                points[count, 2] = (at + vertex(before, own, after)) * np.pi / 8
                count += 1
    return points[:count]


@kernel
def _weighted_gradients(luma: Floats, corner: int, width: int, focus: Floats, gradients: Floats) -> None:
    """Fill the planes x, y and size for the window whose first pixel is at `corner`."""
    for row in range(SIDE):
        at, weight = corner + row * width, load(focus, row * SIDE)
        dx = (load(luma, at + 1) - load(luma, at - 1)) * weight
        dy = (load(luma, at + width) - load(luma, at - width)) * weight
        store(gradients, row * SIDE, dx)
        store(gradients, (SIDE + row) * SIDE, dy)
        store(gradients, (2 * SIDE + row) * SIDE, root(dx * dx + dy * dy))


@kernel
def _lobe(gradients: Floats, row: int, direction: int, least_cosine: float) -> Floats:
    """How much of a row's gradients points in a direction: a soft angle bin that needs no arctangent."""
    along = load(gradients, row * SIDE) * splat(_DIRECTIONS[direction, 0])
    along += load(gradients, (SIDE + row) * SIDE) * splat(_DIRECTIONS[direction, 1])
    return max(along - load(gradients, (2 * SIDE + row) * SIDE) * splat(least_cosine), splat(0))


@kernel
def _measure(luma: Floats, pixels: Pixels, points: Floats) -> Pixels:
    """For each (column, row, angle): a 4×4×8 gradient histogram, 8×8 luma, 4×4 chroma, mean color and contrast."""
    measures = np.empty((len(points), DIMENSIONS), np.uint8)
    patch, gradients = np.empty((SIDE + 2, SIDE + 2), np.float32), np.empty((3, SIDE, SIDE), np.float32)
    values = np.empty(DIMENSIONS, np.float32)
    for number, (x, y, angle) in enumerate(points):
        cos, sin = np.cos(angle), np.sin(angle)
        _sample(luma, x, y, cos, sin, patch)
        _weighted_gradients(patch, SIDE + 3, SIDE + 2, _FOCUS, gradients)
        _pool_gradients(gradients, values)
        _pool_pixels(patch, pixels, x, y, cos, sin, values)
        for at in range(DIMENSIONS):
            measures[number, at] = min(max(values[at] + f32(0.5), f32(0)), f32(255))
    return measures


@kernel
def _sample(luma: Floats, x: float, y: float, cos: float, sin: float, patch: Floats) -> None:
    # Counted from the window's own corner, so that offsets stay exact as floats in a picture of any size.
    left, top, width = int(x) - MARGIN + 1, int(y) - MARGIN + 1, luma.shape[1]
    for at in range(0, patch.size, LANES):
        at = min(at, patch.size - LANES)
        down, across = load(_PATCH_POINTS, at), load(_PATCH_POINTS, patch.size + at)
        u = splat(x - left) + across * splat(cos) - down * splat(sin)
        v = splat(y - top) + across * splat(sin) + down * splat(cos)
        store(patch, at, interpolate(luma, top * width + left, width, u, v))


@kernel
def _pool_gradients(gradients: Floats, values: Floats) -> None:
    mass = f32(1e-3)
    for direction in range(8):
        first, second, third, fourth = splat(0), splat(0), splat(0), splat(0)
        for row in range(SIDE):
            lobe = _lobe(gradients, row, 2 * direction, 0.6)
            first += lobe * splat(_POOLS[0, row])
            second += lobe * splat(_POOLS[1, row])
            third += lobe * splat(_POOLS[2, row])
            fourth += lobe * splat(_POOLS[3, row])
        for column in range(4):
            pool, at = load(_POOLS, column * SIDE), direction * 16 + column
            values[at], values[at + 4] = total(first * pool), total(second * pool)
            values[at + 8], values[at + 12] = total(third * pool), total(fourth * pool)
        mass += total(load(values, direction * 16))
    for at in range(0, 128, 16):
        store(values, at, root(load(values, at) / splat(mass)) * splat(640))


@kernel
def _pool_pixels(patch: Floats, pixels: Pixels, x: float, y: float, cos: float, sin: float, values: Floats) -> None:
    luma, chroma = values[128:192], values[192:224]
    for row in range(8):
        for column in range(8):
            top, left = 2 * row + 1, 2 * column + 1
            luma[row * 8 + column] = patch[top, left] + patch[top, left + 1] + patch[top + 1, left]
            luma[row * 8 + column] += patch[top + 1, left + 1]
    chroma[:] = 0
    for row in range(8):
        for column in range(8):
            across, down = f32(2 * column - 7), f32(2 * row - 7)
            u = np.uint32(x + across * cos - down * sin + f32(0.5))
            v = np.uint32(y + across * sin + down * cos + f32(0.5))
            chroma[row // 2 * 4 + column // 2] += f32(pixels[v, u, 1])
            chroma[16 + row // 2 * 4 + column // 2] += f32(pixels[v, u, 2])
    mean, red, blue = luma.sum() / 256, chroma[:16].sum() / 64, chroma[16:].sum() / 64
    energy = 0.0
    for at in range(64):
        luma[at] = luma[at] / 4 - mean
        energy += luma[at] * luma[at] / 64
    for at in range(32):
        chroma[at] = chroma[at] / 4 - (red if at < 16 else blue)
        energy += chroma[at] * chroma[at] / 16
    contrast = np.sqrt(energy) + 1
    for at in range(128, 224):
        values[at] = 128 + values[at] * f32(40 / contrast)
    values[224], values[227] = mean, 50 * np.log(contrast)
    for at, tint in ((225, (red - 128) / (mean + 64)), (226, (blue - 128) / (mean + 64))):
        values[at] = 128 + 160 * tint / (0.25 + abs(tint))


def draw_shapes(changes: Floats) -> Pixels:
    """Differences between measures as 8×8 sRGB pictures around gray, at full contrast."""
    luma = changes[:, LUMA].reshape(-1, 1, 8, 8)
    chroma = changes[:, CHROMA].reshape(-1, 2, 4, 4).repeat(2, axis=2).repeat(2, axis=3)
    planes = np.concatenate([luma, chroma], axis=1).transpose(0, 2, 3, 1)
    planes = 128 + 120 * planes / (abs(planes).max(axis=(1, 2, 3), keepdims=True) + 1e-9)
    return np.reshape(rgb(np.ascontiguousarray(planes, np.uint8).reshape(-1, 8, 3)), planes.shape)
