"""How alike the example and a thumbnail are under a pose, pixel by pixel and by their colors."""

from typing import Any

import numpy as np

from coloseek_engine.arrays import Floats
from coloseek_engine.color.histograms import BINS, add_color
from coloseek_engine.kernels.simd import f32, kernel
from coloseek_engine.search.like.alignment import correlate
from coloseek_engine.search.like.evidence import EITHER, LOWERS, RAISES, Evidence

DETAIL = (
    Evidence("visible", "both", RAISES),  # the share of the example that lies inside the image
    Evidence("samples", "both", EITHER),
    Evidence("luma_correlation", "shape", EITHER),
    Evidence("luma_mismatch", "shape", LOWERS),
    Evidence("whole_mismatch", "shape", LOWERS),  # with the background
    Evidence("luma_error", "shape", LOWERS),
    Evidence("edge_correlation", "shape", EITHER),
    Evidence("edge_mismatch", "shape", LOWERS),
    Evidence("edge_direction", "shape", RAISES),
    Evidence("contrast", "shape", EITHER),
    Evidence("contrast_change", "shape", LOWERS),
    Evidence("roughness", "shape", EITHER),
    Evidence("roughness_change", "shape", LOWERS),
    Evidence("chroma_correlation", "mixed", RAISES),
    Evidence("chroma_contrast", "color", EITHER),
    Evidence("chroma_contrast_change", "color", LOWERS),
    Evidence("chroma_error", "mixed", LOWERS),
    Evidence("brightness_change", "color", LOWERS),
    Evidence("tint_change", "color", LOWERS),
    Evidence("figure", "mixed", RAISES),  # whether the foreground's color lies in the same places
)
COLORS = (
    Evidence("other_colors", "color", LOWERS),
    Evidence("other_foreground_colors", "color", LOWERS),
    Evidence("other_rare_colors", "color", LOWERS),
    Evidence("flexible_error", "mixed", LOWERS),
    Evidence("flexible_error_back", "mixed", LOWERS),
    Evidence("worst_tint", "mixed", LOWERS),  # in the part that differs most, once the light is allowed for
    Evidence("worst_luma", "shape", LOWERS),
    Evidence("coarse_correlation", "shape", EITHER),
)


@kernel
def compare_detail(template: Floats, patch: Floats, evidence: Any) -> None:
    """Fill in a record of `DETAIL`, for a template and the thumbnail's patch under it."""
    own, found = template.reshape(4, -1), patch.reshape(4, -1)
    seen, visible = found[3], found[3].sum()
    evidence.visible = visible / len(seen)
    evidence.samples = np.log(visible + 1)
    evidence.whole_mismatch = np.log(1.01 - abs(correlate(own[0], found[0], seen)[0]))
    evidence.figure = _compare_figures(own, found)
    for at in range(len(seen)):
        seen[at] *= own[3, at] * own[3, at]
    luma, own_mean, mean, own_spread, spread = correlate(own[0], found[0], seen)
    tint = chroma = own_chroma = found_chroma = 0.0
    for plane in (1, 2):
        correlation, own_tint, found_tint, own_range, found_range = correlate(own[plane], found[plane], seen)
        tint, chroma = tint + (own_tint - found_tint) ** 2, chroma + correlation * own_range * found_range
        own_chroma, found_chroma = own_chroma + own_range**2, found_chroma + found_range**2
    edges, direction, own_edges, found_edges = _compare_edges(own[0], found[0], seen, template.shape[2])
    evidence.luma_correlation = luma
    evidence.luma_mismatch = np.log(1.01 - abs(luma))
    evidence.luma_error = 0.5 * np.log(max(own_spread**2 + spread**2 - 2 * luma * own_spread * spread, 0) + 4)
    evidence.edge_correlation = edges
    evidence.edge_mismatch = np.log(1.02 - abs(edges))
    evidence.edge_direction = direction
    evidence.contrast = np.log(own_spread + 1)
    evidence.contrast_change = abs(np.log((spread + 1) / (own_spread + 1)))
    evidence.roughness = np.log((own_edges + 0.5) / (own_spread + 1))
    evidence.roughness_change = abs(np.log((found_edges + 0.5) / (spread + 1)) - evidence.roughness)
    evidence.chroma_correlation = chroma / np.sqrt(own_chroma * found_chroma + 1)
    evidence.chroma_contrast = 0.5 * np.log(own_chroma + 1)
    evidence.chroma_contrast_change = 0.5 * abs(np.log((found_chroma + 2) / (own_chroma + 2)))
    evidence.chroma_error = 0.5 * np.log(max(own_chroma + found_chroma - 2 * chroma, 0) + 2)
    evidence.brightness_change = np.log(abs(mean - own_mean) + 2)
    evidence.tint_change = 0.5 * np.log(tint + 1)


@kernel
def _compare_figures(own: Floats, found: Floats) -> float:
    """The correlation of how near each pixel is to the foreground's mean color, whatever lies around that."""
    front = own[3] ** 4
    gaps = np.zeros((2, own.shape[1]), np.float32)
    for plane in range(3):
        color = (own[plane] * front).sum() / front.sum()
        weight = f32(8 if plane else 1)
        for at in range(len(front)):
            gaps[0, at] += weight * (own[plane, at] - color) ** 2
            gaps[1, at] += weight * (found[plane, at] - color) ** 2
    near = f32(1e6) / (f32(1e4) + gaps)
    return correlate(near[0], near[1], found[3])[0]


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
def compare_colors(template: Floats, patch: Floats, palettes: Floats, evidence: Any) -> None:
    """Fill in a record of `COLORS`. Each row of `palettes` is a weighting of the example's square-rooted histogram."""
    weights = patch[3] * template[3] * template[3]
    whole, front = weighted_histogram(patch, patch[3]), weighted_histogram(patch, weights)
    evidence.other_colors = _unshared(palettes[0], whole)
    evidence.other_foreground_colors = _unshared(palettes[1], front)
    evidence.other_rare_colors = _unshared(palettes[2], front)
    evidence.flexible_error = _flexible_error(template, patch, template[3])
    evidence.flexible_error_back = _flexible_error(patch, template, template[3])
    evidence.worst_luma, evidence.worst_tint = _worst_parts(template, patch)
    evidence.coarse_correlation = correlate(template[0].reshape(-1), patch[0].reshape(-1), weights.reshape(-1))[0]


@kernel
def _worst_parts(template: Floats, patch: Floats) -> tuple[float, float]:
    """In luma and in chroma, the log of the greatest error over 3×3 pixels, once offset and gain are fitted."""
    _, height, width = template.shape
    weights = patch[3] * template[3]
    errors = np.empty((3, height, width), np.float32)
    for plane in range(3):
        correlation, own_mean, mean, own_spread, spread = correlate(
            template[plane].reshape(-1), patch[plane].reshape(-1), weights.reshape(-1)
        )
        gain = min(max((own_spread + 2) / (spread + 2), 0.6), 1.7) * (-1 if correlation < -0.3 and not plane else 1)
        errors[plane] = (template[plane] - own_mean - gain * (patch[plane] - mean)) * weights
    luma = tint = f32(0)
    for row in range(height - 2):
        for column in range(width - 2):
            gray = red = blue = f32(0)
            for y in range(row, row + 3):
                for x in range(column, column + 3):
                    gray, red, blue = gray + abs(errors[0, y, x]), red + errors[1, y, x], blue + errors[2, y, x]
            luma, tint = max(luma, gray), max(tint, red * red + blue * blue)
    return np.log(luma / 9 + 2), np.log(np.sqrt(tint) / 9 + 2)


@kernel
def _unshared(palette: Floats, histogram: Floats) -> float:
    shared = f32(0)
    for at in range(BINS):
        shared += palette[at] * np.sqrt(histogram[at])
    return np.log(max(1.02 - shared, 0.02))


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
