"""Laying the example over a thumbnail: sliding it to a better place, and affine refinement.

A template is the example at one of a few small sizes, as (4, height, width): luma, two chromas, and a weight.
"""

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.imaging.pyramid import shrink
from coloseek_engine.kernels.simd import LANES, f32, inlined, kernel, load, root, splat, store
from coloseek_engine.search.like.poses import compose, square
from coloseek_engine.search.like.sampling import Mipmap, pitch_of, resolution, sample, sample_like

Templates = tuple[Floats, ...]
_TEMPLATE_SIDES = (6, 8.5, 12, 16, 22, 30, 42, 60)
REFINED = 5  # the largest template that poses are refined on
_SLIDE_ZOOMS = (1.0, 0.8, 1.25, 0.64)
_SLIDE_ROWS = 11
_PATTERN_WEIGHTS, _MEAN_WEIGHTS = (1.0, 4.0, 4.0), (0.2, 3.0, 3.0)  # of luma and chroma


def make_templates(pixels: Pixels, weights: Floats) -> Templates:
    """The example at each size, with how much each pixel counts as a fourth plane."""
    height, width = pixels.shape[:2]
    aspect = min(max((width / height) ** 0.5, 1 / 4), 4)
    halvings = max(0, int(np.log2(min(width / aspect, height * aspect) / (1.5 * _TEMPLATE_SIDES[-1]))))
    source = shrink(pixels, 2**halvings).astype(np.float32)
    source = np.dstack([source, cv2.resize(weights, source.shape[1::-1], interpolation=cv2.INTER_AREA)])
    templates: list[Array] = []
    for side in _TEMPLATE_SIDES:
        size = max(3, round(side * aspect)), max(3, round(side / aspect))
        method = cv2.INTER_AREA if size[0] < source.shape[1] else cv2.INTER_LINEAR
        templates.append(np.ascontiguousarray(cv2.resize(source, size, interpolation=method).transpose(2, 0, 1)))
    return tuple(templates)


@kernel
def finest_template(mipmap: Mipmap, templates: Templates, size: complex, pose: Array) -> int:
    """The largest template that the thumbnail has enough pixels for."""
    area = size.real * size.imag * (square(pose[1]) - square(pose[2])) * resolution(mipmap)
    level = len(templates) - 1
    while level and templates[level][0].size > area:
        level -= 1
    return level


@kernel
def slide(mipmap: Mipmap, template: Floats, size: complex, pose: Array) -> Array:
    """The pose near this one, in place and zoom, where the thumbnail's colors differ least from the template's."""
    _, height, width = template.shape
    pitch = pitch_of(template, size)
    centered = np.empty((3, height, width), np.float32)
    means = np.empty(3, np.float32)
    energy = 0.0
    for plane in range(3):
        means[plane] = template[plane].mean()
        for row in range(height):
            for column in range(width):
                centered[plane, row, column] = offset = template[plane, row, column] - means[plane]
                energy += _PATTERN_WEIGHTS[plane] * offset * offset / (height * width)
    best = pose
    least = np.inf
    costs = np.empty(LANES, np.float32)
    for zoom in _SLIDE_ZOOMS:
        tried = compose(pose, 0j, complex(zoom), 0j)
        patch = sample(mipmap, tried, pitch, height + _SLIDE_ROWS - 1, width + LANES - 1, 3)
        for top in range(_SLIDE_ROWS):
            store(costs, 0, _slide_costs(patch, top, centered, means, energy))
            for left in range(LANES):
                if costs[left] < least:
                    move = complex((left - (LANES - 1) / 2) * pitch.real, (top - (_SLIDE_ROWS - 1) / 2) * pitch.imag)
                    best = compose(tried, move, 1 + 0j, 0j)
                    least = costs[left]
    return best


@inlined
def _slide_costs(patch: Floats, top: int, centered: Floats, means: Floats, energy: float) -> Floats:
    """The template's mismatch with 16 places of a patch: in pattern, in mean color, and by leaving the image."""
    (_, height, width), (_, rows, columns) = centered.shape, patch.shape
    cross = splat(0)
    variance = splat(0)
    offset = splat(0)
    seen = splat(0)
    each = splat(1 / (height * width))
    for plane in range(3):
        products, sums, squares, own_mean = splat(0), splat(0), splat(0), splat(means[plane])
        for row in range(height):
            for column in range(width):
                values = load(patch, (plane * rows + top + row) * columns + column) - own_mean
                products += values * splat(centered[plane, row, column])
                sums, squares = sums + values, squares + values * values
        weight = splat(_PATTERN_WEIGHTS[plane])
        mean = sums * each
        cross, variance = cross + weight * products * each, variance + weight * (squares * each - mean * mean)
        offset += splat(_MEAN_WEIGHTS[plane]) * mean * mean
    for row in (0, height - 1):
        for column in (0, width - 1):
            seen += load(patch, (3 * rows + top + row) * columns + column)
    both = variance + splat(energy + 20)
    return (both - splat(2) * cross + offset) / root(both * splat(2 * energy + 20)) - seen * splat(0.15)


@kernel
def descents(template: Floats, size: complex) -> tuple[Floats, Floats]:
    """How a template's luma changes with each of a pose's six numbers, and the damped normal equations for them."""
    _, height, width = template.shape
    luma = template[0]
    weights = template[3].reshape(-1)
    pitch = pitch_of(template, size)
    changes = np.empty((6, height * width), np.float32)
    reach = abs(size) / 3
    for row in range(height):
        for column in range(width):
            left = max(column - 1, 0)
            right = min(column + 1, width - 1)
            up = max(row - 1, 0)
            down = min(row + 1, height - 1)
            slope = complex(
                (luma[row, right] - luma[row, left]) / ((right - left) * pitch.real),
                (luma[up, column] - luma[down, column]) / ((down - up) * pitch.imag),
            )
            point = complex((column + 0.5) * pitch.real, (row + 0.5) * pitch.imag) - size / 2
            for axis, move in enumerate((slope, slope * point, slope * point.conjugate())):
                changes[2 * axis, row * width + column] = move.real
                changes[2 * axis + 1, row * width + column] = -move.imag
    variance = (correlate(luma.reshape(-1), luma.reshape(-1), weights)[3] + 1) ** 2
    normal = np.zeros((6, 6))
    for axis in range(6):
        changes[axis] -= (changes[axis] * weights).sum() / weights.sum()
        normal[axis, axis] = variance * weights.sum() * (0.02 / reach**2, 0.06, 0.2)[axis // 2]
    for axis in range(6):
        for other in range(6):
            for at in range(len(weights)):
                normal[axis, other] += changes[axis, at] * changes[other, at] * weights[at]
    return changes, normal


def make_solvers(templates: Templates, size: complex) -> Templates:
    """For each template up to `REFINED`, the matrix that turns a difference in luma into a change of pose."""
    changes, normals = zip(*(descents(template, size) for template in templates[: REFINED + 1]), strict=True)
    return tuple(
        inverse @ change for inverse, change in zip(np.linalg.inv(normals).astype(np.float32), changes, strict=True)
    )


@kernel
def refine(
    mipmap: Mipmap, template: Floats, solver: Floats, size: complex, pose: Array, steps: int, sign: float
) -> Array:
    """Inverse compositional alignment, blind to brightness and contrast. Returns the pose that correlated best.

    A `sign` of -1 aligns the template's negative.
    """
    luma = template[0].reshape(-1)
    weights = template[3].reshape(-1)
    change = np.empty(6, np.float32)
    best, highest = pose, -1.0
    for step in range(steps + 1):
        patch = sample_like(mipmap, pose, template, size, 1)
        values, seen = patch[0].reshape(-1), patch[1].reshape(-1)
        for at in range(len(seen)):
            seen[at] *= weights[at]
        correlation, own_mean, mean, own_spread, spread = correlate(luma, values, seen)
        if sign * correlation < highest + 0.004 or step == steps:
            return pose if sign * correlation > highest else best
        best, highest = pose, sign * correlation
        gain = f32(sign * own_spread / (spread + 1) / max(highest, 0.5))
        for at in range(len(values)):
            values[at] = seen[at] * ((values[at] - mean) * gain - luma[at] + own_mean)
        for axis in range(6):
            moved = f32(0)
            for at in range(len(values)):
                moved -= solver[axis, at] * values[at]
            change[axis] = moved
        pose = compose(
            pose, complex(change[0], change[1]), complex(1 + change[2], change[3]), complex(change[4], change[5])
        )
        if square(pose[2]) >= 0.3 * square(pose[1]):
            break
    return best


@kernel
def correlate(first: Floats, second: Floats, weights: Floats) -> tuple[float, float, float, float, float]:
    """The weighted correlation of two vectors, then their means and their standard deviations."""
    mass, sum_a, sum_b = f32(1e-6), f32(0), f32(0)
    for at in range(len(first)):
        mass, sum_a, sum_b = mass + weights[at], sum_a + weights[at] * first[at], sum_b + weights[at] * second[at]
    mean_a, mean_b = sum_a / mass, sum_b / mass
    aa, ab, bb = f32(0), f32(0), f32(0)
    for at in range(len(first)):
        a, b = first[at] - mean_a, second[at] - mean_b
        aa, ab, bb = aa + weights[at] * a * a, ab + weights[at] * a * b, bb + weights[at] * b * b
    return (
        ab / np.sqrt(aa * bb + f32(1e-3) * mass * mass),
        mean_a,
        mean_b,
        np.sqrt(aa / mass),
        np.sqrt(bb / mass),
    )
