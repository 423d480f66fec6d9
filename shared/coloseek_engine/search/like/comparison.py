"""How alike the example and a thumbnail are under a pose, pixel by pixel and by their colors."""

import numpy as np

from coloseek_engine.arrays import Floats
from coloseek_engine.color.histograms import BINS, add_color
from coloseek_engine.kernels.simd import f32, kernel
from coloseek_engine.search.like.alignment import correlate

DETAIL_COMPARISONS = (
    "visible",
    "samples",
    "luma correlation",
    "luma mismatch",
    "edge correlation",
    "edge mismatch",
    "edge direction",
    "chroma correlation",
    "contrast",
    "contrast change",
    "chroma contrast",
    "chroma contrast change",
    "roughness",
    "roughness change",
    "brightness change",
    "tint change",
    "chroma error",
    "luma error",
    "whole mismatch",
)
COLOR_COMPARISONS = (
    "colors",
    "foreground colors",
    "rare colors",
    "flexible error",
    "flexible error back",
    "coarse correlation",
)


@kernel
def compare_detail(template: Floats, patch: Floats, evidence: Floats) -> None:
    """Fill in `DETAIL_COMPARISONS`, for a template and the thumbnail's patch under it."""
    own, found = template.reshape(4, -1), patch.reshape(4, -1)
    seen = found[3]
    visible = f32(0)
    for at in range(len(seen)):
        visible += seen[at]
    evidence[0], evidence[1] = visible / len(seen), np.log(visible + 1)
    evidence[18] = np.log(1.01 - abs(correlate(own[0], found[0], seen)[0]))
    for at in range(len(seen)):
        seen[at] *= own[3, at] * own[3, at]
    luma, own_mean, mean, own_spread, spread = correlate(own[0], found[0], seen)
    tint = chroma = own_chroma = found_chroma = 0.0
    for plane in (1, 2):
        correlation, own_tint, found_tint, own_range, found_range = correlate(own[plane], found[plane], seen)
        tint, chroma = tint + (own_tint - found_tint) ** 2, chroma + correlation * own_range * found_range
        own_chroma, found_chroma = own_chroma + own_range**2, found_chroma + found_range**2
    edges, direction, own_edges, found_edges = _compare_edges(own[0], found[0], seen, template.shape[2])
    evidence[2], evidence[3] = luma, np.log(1.01 - abs(luma))
    evidence[4], evidence[5], evidence[6] = edges, np.log(1.02 - abs(edges)), direction
    evidence[7] = chroma / np.sqrt(own_chroma * found_chroma + 1)
    evidence[8], evidence[9] = np.log(own_spread + 1), abs(np.log((spread + 1) / (own_spread + 1)))
    evidence[10], evidence[11] = 0.5 * np.log(own_chroma + 1), 0.5 * abs(np.log((found_chroma + 2) / (own_chroma + 2)))
    evidence[12] = np.log((own_edges + 0.5) / (own_spread + 1))
    evidence[13] = abs(np.log((found_edges + 0.5) / (spread + 1)) - evidence[12])
    evidence[14], evidence[15] = np.log(abs(mean - own_mean) + 2), 0.5 * np.log(tint + 1)
    evidence[16] = 0.5 * np.log(max(own_chroma + found_chroma - 2 * chroma, 0) + 2)
    evidence[17] = 0.5 * np.log(max(own_spread**2 + spread**2 - 2 * luma * own_spread * spread, 0) + 4)


@kernel
def _compare_edges(own: Floats, found: Floats, seen: Floats, width: int) -> tuple[float, float, float, float]:
    """Correlation of the gradients, agreement of their directions whatever their sign, and their two mean sizes."""
    aa = ab = bb = mass = directions = weights = f32(1e-3)
    # The diagonals of each 2×2 block; `seen` is not used in the last column, whose block would wrap around.
    seen[width - 1 :: width] = 0
    own_below, found_below = own[width:], found[width:]
    for at in range(len(own) - width - 1):
        ax, ay = own_below[at + 1] - own[at], own_below[at] - own[at + 1]
        bx, by = found_below[at + 1] - found[at], found_below[at] - found[at + 1]
        a, b, both, weight = ax * ax + ay * ay, bx * bx + by * by, ax * bx + ay * by, seen[at]
        aa, ab, bb, mass = aa + weight * a, ab + weight * both, bb + weight * b, mass + weight
        weight *= np.sqrt(a)
        directions += weight * (f32(2) * both * both - a * b) / ((a + f32(1)) * (b + f32(4)))
        weights += weight
    return ab / np.sqrt(aa * bb + mass * mass), directions / weights, np.sqrt(aa / mass), np.sqrt(bb / mass)


@kernel
def weighted_histogram(patch: Floats, weights: Floats) -> Floats:
    """A color histogram that sums to 1."""
    histogram = np.zeros(BINS, np.float32)
    for row in range(patch.shape[1]):
        for column in range(patch.shape[2]):
            luma, red, blue = patch[0, row, column], patch[1, row, column], patch[2, row, column]
            add_color(histogram, int(luma + 0.5), int(red + 0.5), int(blue + 0.5), weights[row, column])
    return histogram / (histogram.sum() + f32(1e-6))


@kernel
def compare_colors(template: Floats, patch: Floats, palettes: Floats, evidence: Floats) -> None:
    """Fill in `COLOR_COMPARISONS`. Each row of `palettes` is a weighting of the example's square-rooted histogram."""
    weights = patch[3] * template[3] * template[3]
    whole, front = weighted_histogram(patch, patch[3]), weighted_histogram(patch, weights)
    for number, histogram in enumerate((whole, front, front)):
        shared = f32(0)
        for at in range(BINS):
            shared += palettes[number, at] * np.sqrt(histogram[at])
        evidence[number] = np.log(max(1.02 - shared, 0.02))
    evidence[3], evidence[4] = (
        _flexible_error(template, patch, template[3]),
        _flexible_error(patch, template, template[3]),
    )
    evidence[5] = correlate(template[0].reshape(-1), patch[0].reshape(-1), weights.reshape(-1))[0]


@kernel
def _flexible_error(first: Floats, second: Floats, weights: Floats) -> float:
    """How far each inner pixel's color is from the nearest one within a step of its place."""
    _, height, width = first.shape
    error = 0.0
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            least = f32(np.inf)
            for y in range(row - 1, row + 2):
                for x in range(column - 1, column + 2):
                    luma = first[0, row, column] - second[0, y, x]
                    red, blue = first[1, row, column] - second[1, y, x], first[2, row, column] - second[2, y, x]
                    least = min(least, luma * luma + f32(8) * (red * red + blue * blue))
            error += weights[row, column] * np.sqrt(np.sqrt(least + f32(9)))
    return 2 * np.log(error / weights[1:-1, 1:-1].sum())
