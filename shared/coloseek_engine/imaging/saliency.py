"""Saliency maps: corners (Heidemann eq. 7 and 8) and local symmetry (eq. 5).

The kernels take a level's luma, with its margin, and fill in the map inside that margin.
"""

from collections.abc import Callable

import cv2
import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.color.spaces import luma_chroma
from coloseek_engine.imaging.pyramid import MARGIN, build_pyramid
from coloseek_engine.kernels.simd import LANES, f32, kernel, load, root, splat, store

SYMMETRY_RADIUS = 4
_HARRIS_ALPHA = 0.06
_HARRIS_WEIGHTS = np.array([1, 6, 15, 20, 15, 6, 1], np.float32) / 64


@kernel
def harris(luma: Floats) -> Floats:
    """Corner strength, as the fourth root of Harris's measure: it grows in proportion to contrast."""
    height, width = luma.shape
    saliency = np.zeros_like(luma)
    reach = len(_HARRIS_WEIGHTS) // 2
    products = np.zeros((8, 3, width + LANES), np.float32)  # the last rows of xx, xy and yy, as a ring
    sums = np.zeros((3, width + LANES), np.float32)
    pitch = width + LANES
    for row in range(MARGIN - reach, height - MARGIN + reach):
        for column in range(MARGIN - reach, width - MARGIN + reach, LANES):
            at = row * width + column
            dx, dy = load(luma, at + 1) - load(luma, at - 1), load(luma, at + width) - load(luma, at - width)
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
                weight, at = splat(_HARRIS_WEIGHTS[tap]), column + tap - reach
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
    gradients = _unit_gradients(luma)
    cv2.log(gradients[2], gradients[2])
    return _sum_pairs(gradients, radius)


@kernel
def _unit_gradients(luma: Floats) -> Floats:
    """Planes of the unit gradient's x and y, and of one plus its size."""
    height, width = luma.shape
    planes = np.ones((3, height, width), np.float32)
    for at in range(width, (height - 2) * width, LANES):
        dx, dy = load(luma, at + 1) - load(luma, at - 1), load(luma, at + width) - load(luma, at - width)
        size = root(dx * dx + dy * dy + splat(1e-12))
        store(planes, at, dx / size)
        store(planes, luma.size + at, dy / size)
        store(planes, 2 * luma.size + at, size + splat(1))
    return planes


@kernel
def _sum_pairs(gradients: Floats, radius: int) -> Floats:
    _, height, width = gradients.shape
    plane = height * width
    offsets = [
        (dy * width + dx, f32(dx / np.hypot(dx, dy)), f32(dy / np.hypot(dx, dy)))
        for dy in range(radius + 1)
        for dx in range(-radius, radius + 1)
        if (dy > 0 or dx > 0) and dx * dx + dy * dy <= radius * radius
    ]
    steps = np.array([offset[0] for offset in offsets])
    across, down = np.array([offset[1] for offset in offsets]), np.array([offset[2] for offset in offsets])
    saliency = np.zeros((height, width), np.float32)
    for row in range(MARGIN, height - MARGIN):
        for at in range(row * width + MARGIN, (row + 1) * width - MARGIN, LANES):
            sums = splat(0)
            for pair in range(len(steps)):
                i, j = at + steps[pair], at - steps[pair]
                facing = splat(across[pair]) * (load(gradients, i) - load(gradients, j))
                facing += splat(down[pair]) * (load(gradients, plane + i) - load(gradients, plane + j))
                sums += load(gradients, 2 * plane + i) * load(gradients, 2 * plane + j) * facing * facing
            store(saliency, at, sums)
    return saliency


DETECTORS: dict[str, Callable[[Floats], Floats]] = {"harris": harris, "symmetry": symmetry}


def saliency_maps(pixels: Pixels) -> dict[str, Floats]:
    """Every detector's map of an sRGB picture, at the picture's own scale and size."""
    luma = build_pyramid(luma_chroma(pixels), 1, 1, 1)[0].luma
    return {name: detector(luma)[MARGIN:-MARGIN, MARGIN:-MARGIN] for name, detector in DETECTORS.items()}
