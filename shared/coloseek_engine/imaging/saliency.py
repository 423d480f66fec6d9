"""Saliency maps: corners (Heidemann eq. 7 and 8) and local symmetry (eq. 5).

The kernels take a level's luma, with its margin, and fill in the map inside that margin.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from coloseek_engine.arrays import Floats, Pixels, frozen
from coloseek_engine.color.spaces import luma_chroma
from coloseek_engine.imaging.pyramid import MARGIN, build_pyramid
from coloseek_engine.kernels.simd import LANES, kernel, load, logarithm, root, splat, store

SYMMETRY_RADIUS = 4
_HARRIS_ALPHA = 0.06
_HARRIS_WEIGHTS = np.array([1, 6, 15, 20, 15, 6, 1], np.float32) / 64


@kernel
def harris(luma: Floats) -> Floats:
    """Corner strength, as the fourth root of Harris's measure: it grows in proportion to contrast."""
    height, width = luma.shape
    saliency = np.zeros(luma.shape, np.float32)
    reach = len(_HARRIS_WEIGHTS) // 2
    products = np.zeros((8 * 3, width + LANES), np.float32)  # the last rows of xx, xy and yy, as a ring
    sums = np.zeros((3, width + LANES), np.float32)
    pitch = width + LANES
    for row in range(MARGIN - reach, height - MARGIN + reach):
        for column in range(MARGIN - reach, width - MARGIN + reach, LANES):
            at = row * width + column
            dx = load(luma, at + 1) - load(luma, at - 1)
            dy = load(luma, at + width) - load(luma, at - width)
            slot = (row & 7) * 3 * pitch + column
            store(products, slot, dx * dx)
            store(products, slot + pitch, dx * dy)
            store(products, slot + 2 * pitch, dy * dy)
            for channel in range(3):
                down = splat(0)
                for tap in range(2 * reach + 1):
                    earlier = (((row - tap) & 7) * 3 + channel) * pitch + column
                    down += splat(_HARRIS_WEIGHTS[tap]) * load(products, earlier)
                store(sums, channel * pitch + column, down)
        if row < MARGIN + reach:
            continue
        for column in range(MARGIN, width - MARGIN, LANES):
            xx, xy, yy = splat(0), splat(0), splat(0)
            for tap in range(2 * reach + 1):
                weight = splat(_HARRIS_WEIGHTS[tap])
                at = column + tap - reach
                xx += weight * load(sums, at)
                xy += weight * load(sums, at + pitch)
                yy += weight * load(sums, at + 2 * pitch)
            measure = xx * yy - xy * xy - splat(_HARRIS_ALPHA) * (xx + yy) * (xx + yy)
            store(saliency, (row - reach) * width + column, root(root(max(measure, splat(0)))))
    return saliency


def symmetry(luma: Floats, radius: int = SYMMETRY_RADIUS) -> Floats:
    """Sum of rᵢ rⱼ (u·(nᵢ − nⱼ))² over the pairs of pixels that face each other within `radius`.

    n is the unit gradient, r is log(1 + gradient size), and u is the pair's unit direction.
    """
    return sum_pairs(luma, pairs_within(radius))


@cache
def pairs_within(radius: int) -> Floats:
    """For each pair, the way from the middle to one of its pixels: down and across in pixels, then as a direction."""
    down, across = np.mgrid[: radius + 1, -radius : radius + 1].reshape(2, -1)
    length = np.hypot(down, across)
    is_kept = ((down > 0) | (across > 0)) & (length <= radius)
    ways = np.column_stack([down, across])[is_kept]
    return frozen(np.hstack([ways, ways / length[is_kept, None]]).astype(np.float32))


@kernel
def sum_pairs(luma: Floats, pairs: Floats) -> Floats:
    """`symmetry`, for kernels."""
    (height, width), plane = luma.shape, luma.size
    steps = np.empty(len(pairs), np.int64)
    reach = int(pairs[-1, 0]) + 1
    for pair in range(len(pairs)):
        steps[pair] = int(pairs[pair, 0]) * width + int(pairs[pair, 1])
    gradients = np.empty(3 * plane, np.float32)  # planes of n's x and y, and of r
    for at in range((MARGIN - reach) * width, (height - MARGIN + reach) * width, LANES):
        dx = load(luma, at + 1) - load(luma, at - 1)
        dy = load(luma, at + width) - load(luma, at - width)
        size = root(dx * dx + dy * dy + splat(1e-12))
        store(gradients, at, dx / size)
        store(gradients, plane + at, dy / size)
        store(gradients, 2 * plane + at, logarithm(size + splat(1)))
    saliency = np.zeros(luma.shape, np.float32)
    for row in range(MARGIN, height - MARGIN):
        for at in range(row * width + MARGIN, (row + 1) * width - MARGIN, LANES):
            sums = splat(0)
            for pair in range(len(steps)):
                i, j = at + steps[pair], at - steps[pair]
                facing = splat(pairs[pair, 3]) * (load(gradients, i) - load(gradients, j))
                facing += splat(pairs[pair, 2]) * (load(gradients, plane + i) - load(gradients, plane + j))
                sums += load(gradients, 2 * plane + i) * load(gradients, 2 * plane + j) * facing * facing
            store(saliency, at, sums)
    return saliency


DETECTORS: dict[str, Callable[[Floats], Floats]] = {"harris": harris, "symmetry": symmetry}


def saliency_maps(pixels: Pixels) -> dict[str, Floats]:
    """Every detector's map of an sRGB picture, at the picture's own scale and size."""
    luma = build_pyramid(luma_chroma(pixels), 1, 1, 1)[0].luma
    return {name: detector(luma)[MARGIN:-MARGIN, MARGIN:-MARGIN] for name, detector in DETECTORS.items()}
