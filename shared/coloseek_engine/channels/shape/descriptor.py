"""Shape windows: squares on salient points, turned to their main gradient, and the measures taken of each."""

from typing import Any

import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.color.spaces import rgb
from coloseek_engine.imaging.peaks import favor, find_peaks, spread, vertex
from coloseek_engine.imaging.pyramid import MARGIN, SIDE, Level, windows_at
from coloseek_engine.imaging.saliency import harris, pairs_within, sum_pairs
from coloseek_engine.kernels.simd import (
    LANES,
    f32,
    floor,
    inlined,
    interpolate,
    kernel,
    load,
    load_pairs,
    pair_sums,
    quad_sums,
    root,
    splat,
    store,
    total,
)

GRADIENTS = slice(0, 128)
LUMA = slice(128, 192)
CHROMA = slice(192, 224)
TONE = slice(224, 228)
DIMENSIONS = 228
_PAIRS = pairs_within(2)
_LEAST_SALIENCY = 1.0
_TILE = 16.0
_CROWDING = 0.62  # the saliency that is left to a point for each stronger one in its tile

_OFFSETS = np.arange(SIDE) - (SIDE - 1) / 2
_PATCH_POINTS = (np.mgrid[: SIDE + 2, : SIDE + 2] - (SIDE + 1) / 2).astype(np.float32)  # a window and its rim
_RADIUS = np.hypot(_OFFSETS, _OFFSETS[:, None])
_FOCUS = np.exp(-0.5 * (_RADIUS / 7) ** 2).astype(np.float32)
_NARROW_FOCUS = np.exp(-0.5 * (_RADIUS / 4) ** 2).astype(np.float32)
_POOLS = np.maximum(0, 1 - abs(_OFFSETS - np.array([[-5.7], [-1.9], [1.9], [5.7]])) / 3.8).astype(np.float32)
_BAND, _BAND_STARTS = 8, np.array([0, 2, 6, 8])  # the rows in which each pool is not zero
_DIRECTIONS = np.array([(np.cos(a), np.sin(a)) for a in np.arange(8) * np.pi / 8], np.float32)
_CHROMA_POINTS = (4 * np.mgrid[:4, :4] - 7).astype(np.float32)  # the first of each cell's four


def salient_points(half: Level, count: int, weights: Floats) -> Floats:
    """At most `count` (column, row, saliency) in the arrays of the level that has twice the size of `half`.

    They are both corner-like and symmetric, and coarse enough to stay in place when the view changes. `weights` is a
    map of where they are wanted.
    """
    return _choose_points(half.luma, count, weights)


def shape_windows(level: Level, points: Floats, rivalry: float) -> tuple[Floats, Pixels]:
    """The windows on some points of a level, and their measures.

    A point gets a further window for each direction that has more than `rivalry` times the main one's strength.
    """
    return _windows(level.luma, level.pixels, level.scale, points, rivalry)


@kernel
def _choose_points(luma: Floats, count: int, weights: Floats) -> Floats:
    saliency = harris(luma)
    symmetries = sum_pairs(luma, _PAIRS)
    height, width = luma.shape
    for at in range(MARGIN * width, (height - MARGIN) * width, LANES):
        store(saliency, at, load(saliency, at) * root(load(symmetries, at)))
    peaks = find_peaks(saliency, _LEAST_SALIENCY, 2)
    favor(peaks, weights, width - 2 * MARGIN, height - 2 * MARGIN)
    points = spread(peaks, count, _TILE, _CROWDING)
    for number in range(len(points)):
        for axis in range(3):
            points[number, axis] = f32(2) * points[number, axis] + f32(MARGIN - 0.5)
    return points


@kernel
def _windows(luma: Floats, pixels: Pixels, scale: float, peaks: Floats, rivalry: float) -> tuple[Floats, Pixels]:
    points = _orient(luma, peaks, rivalry)
    return windows_at(points, scale), _measure(luma, pixels, points)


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
    width = luma.shape[1]
    points = np.empty((8 * len(peaks), 3), np.float32)
    count = 0
    gradients, strength = np.empty((3, SIDE, SIDE), np.float32), np.empty(16, np.float32)
    parts = np.empty((16, LANES), np.float32)
    for point in peaks:
        corner = (int(point[1]) - SIDE // 2 + 1) * width + int(point[0]) - SIDE // 2 + 1
        _weighted_gradients(luma, corner, width, _NARROW_FOCUS, gradients)
        for direction in range(8):
            toward, away = splat(0), splat(0)
            for row in range(SIDE):
                lobes = _lobes(gradients, row, direction, 0.7)
                toward, away = toward + lobes[0], away + lobes[1]
            store(parts, direction * LANES, toward)
            store(parts, (8 + direction) * LANES, away)
        store(strength, 0, _totals(parts, 0))
        main = 0
        for at in range(16):
            main = at if strength[at] > strength[main] else main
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
        at = corner + row * width
        weight = load(focus, row * SIDE)
        dx = (load(luma, at + 1) - load(luma, at - 1)) * weight
        dy = (load(luma, at + width) - load(luma, at - width)) * weight
        store(gradients, row * SIDE, dx)
        store(gradients, (SIDE + row) * SIDE, dy)
        store(gradients, (2 * SIDE + row) * SIDE, root(dx * dx + dy * dy))


@inlined
def _lobes(gradients: Floats, row: int, direction: int, least_cosine: float) -> tuple[Any, Any]:
    """How much of a row's gradients points in a direction, and against it: soft angle bins without an arctangent."""
    along = load(gradients, row * SIDE) * splat(_DIRECTIONS[direction, 0])
    along += load(gradients, (SIDE + row) * SIDE) * splat(_DIRECTIONS[direction, 1])
    least = load(gradients, (2 * SIDE + row) * SIDE) * splat(-least_cosine)
    return max(least + along, splat(0)), max(least - along, splat(0))


@inlined
def _totals(vectors: Floats, first: int) -> Any:
    """Of 16 rows."""
    return quad_sums(
        _quads(vectors, first), _quads(vectors, first + 4), _quads(vectors, first + 8), _quads(vectors, first + 12)
    )


@inlined
def _quads(vectors: Floats, first: int) -> Any:
    at = first * LANES
    return quad_sums(
        load(vectors, at), load(vectors, at + LANES), load(vectors, at + 2 * LANES), load(vectors, at + 3 * LANES)
    )


@kernel
def _measure(luma: Floats, pixels: Pixels, points: Floats) -> Pixels:
    """For each (column, row, angle): a 4×4×8 gradient histogram, 8×8 luma, 4×4 chroma, mean color and contrast."""
    measures = np.empty((len(points), DIMENSIONS), np.uint8)
    patch = np.empty((SIDE + 2, SIDE + 2), np.float32)
    gradients = np.empty((3, SIDE, SIDE), np.float32)
    values, parts = np.empty(DIMENSIONS, np.float32), np.empty((2 * 16, LANES), np.float32)
    for number in range(len(points)):
        x, y, angle = points[number, 0], points[number, 1], points[number, 2]
        cos, sin = np.cos(angle), np.sin(angle)
        _sample(luma, x, y, cos, sin, patch)
        _weighted_gradients(patch, SIDE + 3, SIDE + 2, _FOCUS, gradients)
        _pool_gradients(gradients, parts, values)
        _pool_pixels(patch, pixels, x, y, cos, sin, values)
        for at in range(0, DIMENSIONS, LANES):
            at = min(at, DIMENSIONS - LANES)
            store(measures, number * DIMENSIONS + at, min(max(load(values, at) + splat(0.5), splat(0)), splat(255)))
    return measures


@kernel
def _sample(luma: Floats, x: float, y: float, cos: float, sin: float, patch: Floats) -> None:
    # Counted from the window's own corner, so that offsets stay exact as floats in a picture of any size.
    left = int(x) - MARGIN + 1
    top = int(y) - MARGIN + 1
    width = luma.shape[1]
    for at in range(0, patch.size, LANES):
        at = min(at, patch.size - LANES)
        down, across = load(_PATCH_POINTS, at), load(_PATCH_POINTS, patch.size + at)
        u = splat(x - left) + across * splat(cos) - down * splat(sin)
        v = splat(y - top) + across * splat(sin) + down * splat(cos)
        store(patch, at, interpolate(luma, top * width + left, width, u, v))


@kernel
def _pool_gradients(gradients: Floats, parts: Floats, values: Floats) -> None:
    mass = splat(0)
    for direction in range(4):
        for band in range(4):
            toward, away = splat(0), splat(0)
            for row in range(_BAND_STARTS[band], _BAND_STARTS[band] + _BAND):
                lobes = _lobes(gradients, row, 2 * direction, 0.6)
                weight = splat(_POOLS[band, row])
                toward, away = toward + lobes[0] * weight, away + lobes[1] * weight
            for column in range(4):
                store(parts, (4 * band + column) * LANES, toward * load(_POOLS, column * SIDE))
                store(parts, (16 + 4 * band + column) * LANES, away * load(_POOLS, column * SIDE))
        for side in range(2):
            cells = _totals(parts, 16 * side)
            store(values, (direction + 4 * side) * 16, cells)
            mass += cells
    share = splat(f32(1) / (total(mass) + f32(1e-3)))
    for at in range(0, 128, 16):
        store(values, at, root(load(values, at) * share) * splat(640))


@kernel
def _pool_pixels(patch: Floats, pixels: Pixels, x: float, y: float, cos: float, sin: float, values: Floats) -> None:
    sums, pitch = splat(0), SIDE + 2
    for rows in range(4):
        at = (4 * rows + 1) * pitch + 1
        upper = load(patch, at) + load(patch, at + pitch)
        lower = load(patch, at + 2 * pitch)
        luma = pair_sums(upper, lower + load(patch, at + 3 * pitch)) * splat(0.25)
        store(values, 128 + 16 * rows, luma)
        sums += luma
    reds, blues = _chroma(pixels, x, y, cos, sin) if len(pixels) else (splat(128), splat(128))
    mean, red, blue = total(sums) / f32(64), total(reds) / f32(16), total(blues) / f32(16)
    reds, blues = reds - splat(red), blues - splat(blue)
    energies = (reds * reds + blues * blues) * splat(4)
    for at in range(128, 192, 16):
        energies += (load(values, at) - splat(mean)) * (load(values, at) - splat(mean))
    contrast = np.sqrt(total(energies) / f32(64)) + f32(1)
    gain = splat(f32(40) / contrast)
    for at in range(128, 192, 16):
        store(values, at, splat(128) + (load(values, at) - splat(mean)) * gain)
    store(values, 192, splat(128) + reds * gain)
    store(values, 208, splat(128) + blues * gain)
    values[224], values[227] = mean, 50 * np.log(contrast)
    for at, tint in ((225, (red - 128) / (mean + 64)), (226, (blue - 128) / (mean + 64))):
        values[at] = 128 + 160 * tint / (0.25 + abs(tint))


@inlined
def _chroma(pixels: Pixels, x: float, y: float, cos: float, sin: float) -> tuple[Any, Any]:
    """The mean of four pixels in each of 4×4 cells, for both planes."""
    left = int(x) - MARGIN + 1
    top = int(y) - MARGIN + 1
    width = pixels.shape[1]
    reds, blues = splat(0), splat(0)
    for corner in range(4):
        down = load(_CHROMA_POINTS, 0) + splat(corner & 2)
        across = load(_CHROMA_POINTS, 16) + splat(corner % 2 * 2)
        u = floor(splat(x - left + 0.5) + across * splat(cos) - down * splat(sin))
        v = floor(splat(y - top + 0.5) + across * splat(sin) + down * splat(cos))
        red, blue = load_pairs(pixels, 3 * (top * width + left) + 1, splat(3) * (v * splat(width) + u))
        reds, blues = reds + red, blues + blue
    return reds * splat(0.25), blues * splat(0.25)


def draw_shapes(changes: Floats) -> Pixels:
    """Differences between measures as 8×8 sRGB pictures around gray, at full contrast."""
    luma = changes[:, LUMA].reshape(-1, 1, 8, 8)
    chroma = changes[:, CHROMA].reshape(-1, 2, 4, 4).repeat(2, axis=2).repeat(2, axis=3)
    planes = np.concatenate([luma, chroma], axis=1).transpose(0, 2, 3, 1)
    planes = 128 + 120 * planes / (abs(planes).max(axis=(1, 2, 3), keepdims=True) + 1e-9)
    return np.reshape(rgb(np.ascontiguousarray(planes, np.uint8).reshape(-1, 8, 3)), planes.shape)
