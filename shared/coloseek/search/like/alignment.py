"""Laying the example over a thumbnail: sampling under a pose, sliding to a better place, and affine refinement.

Here a pose maps to thumbnail pixels. A template is the example at one of a few small sizes, as (3, height, width).
"""

import cv2
import numpy as np

from coloseek.arrays import Array, Floats, Pixels
from coloseek.search.like.votes import square
from coloseek.simd import LANES, inlined, kernel, load, root, splat, store

Mipmap = tuple[Pixels, ...]
Templates = tuple[Floats, ...]
_TEMPLATE_SIDES = (6, 8.5, 12, 17, 24, 34)
_SLIDE_ZOOMS = (1.0, 0.82, 1.22, 0.67, 1.5)
_SLIDE_ROWS = 13


def make_templates(pixels: Pixels) -> Templates:
    height, width = pixels.shape[:2]
    aspect = min(max((width / height) ** 0.5, 1 / 4), 4)
    templates: list[Floats] = []
    smaller = pixels.astype(np.float32)
    for side in reversed(_TEMPLATE_SIDES):
        size = max(3, round(side * aspect)), max(3, round(side / aspect))
        method = cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR
        templates.insert(0, np.ascontiguousarray(cv2.resize(smaller, size, interpolation=method).transpose(2, 0, 1)))
        if side == _TEMPLATE_SIDES[-1] and width > 4 * size[0]:
            smaller = np.asarray(cv2.resize(smaller, (4 * size[0], 4 * size[1]), interpolation=cv2.INTER_AREA))
    return tuple(templates)


def make_mipmap(thumbnail: Pixels) -> Mipmap:
    levels = [thumbnail]
    for _ in range(3):
        halved = min(levels[-1].shape[:2]) >= 2
        levels.append(
            np.asarray(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
            if halved
            else levels[-1]
        )
    return tuple(levels)


@kernel
def finest_template(templates: Templates, size: complex, pose: Array) -> int:
    """The largest template that the thumbnail has enough pixels for."""
    area = size.real * size.imag * (square(pose[1]) - square(pose[2]))
    level = len(templates) - 1
    while level and templates[level][0].size > area:
        level -= 1
    return level


@kernel
def sample(mipmap: Mipmap, pose: Array, pitch: complex, patch: Floats, inside: Floats) -> None:
    """Fill the planes of `patch` with the thumbnail on a grid centered on the example, `pitch` example pixels apart."""
    planes, height, width = patch.shape
    across, down = (pose[1] + pose[2]) * pitch.real, (pose[1] - pose[2]) * 1j * pitch.imag
    level, step = 0, (square(across) * square(down)) ** 0.25
    while level + 1 < len(mipmap) and step > 1.5 * 2**level:
        level += 1
    image, shrink = mipmap[level], 0.5**level
    first = (pose[0] - across * (width - 1) / 2 - down * (height - 1) / 2) * shrink - (0.5 + 0.5j)
    step_x, step_y = np.float32(across.real * shrink), np.float32(across.imag * shrink)
    last_x, last_y = np.float32(image.shape[1] - 1), np.float32(image.shape[0] - 1)
    for row in range(height):
        start = np.complex64(first + row * down * shrink)
        for column in range(width):
            x, y = start.real + np.float32(column) * step_x, start.imag + np.float32(column) * step_y
            u, v = min(max(x, np.float32(0)), last_x), min(max(y, np.float32(0)), last_y)
            inside[row, column] = abs(x - u) + abs(y - v) < np.float32(1)
            left, top = np.uint32(u), np.uint32(v)
            right, bottom = np.uint32(min(u + np.float32(1), last_x)), np.uint32(min(v + np.float32(1), last_y))
            share_u, share_v = u - np.float32(left), v - np.float32(top)
            for plane in range(planes):
                upper = _between(image[top, left, plane], image[top, right, plane], share_u)
                lower = _between(image[bottom, left, plane], image[bottom, right, plane], share_u)
                patch[plane, row, column] = upper + share_v * (lower - upper)


@inlined
def _between(first: int, second: int, share: float) -> float:
    return np.float32(first) + share * (np.float32(second) - np.float32(first))


@kernel
def pitch_of(template: Floats, size: complex) -> complex:
    return complex(size.real / template.shape[2], size.imag / template.shape[1])


@kernel
def slide(mipmap: Mipmap, template: Floats, size: complex, pose: Array) -> Array:
    """The pose near this one, in place and zoom, where the thumbnail's colors differ least from the template's."""
    _, height, width = template.shape
    pitch, count = pitch_of(template, size), height * width
    patch = np.empty((3, height + _SLIDE_ROWS - 1, width + LANES - 1), np.float32)
    inside, costs = np.empty(patch.shape[1:], np.float32), np.empty(LANES, np.float32)
    centered, means = np.empty_like(template), np.empty(3, np.float32)
    energy = 0.0
    for plane in range(3):
        means[plane] = template[plane].mean()
        centered[plane] = template[plane] - means[plane]
        energy += (4 if plane else 1) * (centered[plane] ** 2).mean()
    best, least = pose.copy(), np.inf
    for zoom in _SLIDE_ZOOMS:
        tried = np.array([pose[0], pose[1] * zoom, pose[2] * zoom])
        sample(mipmap, tried, pitch, patch, inside)
        for top in range(_SLIDE_ROWS):
            cross, variance, offset, seen = splat(0), splat(0), splat(0), splat(0)
            for plane in range(3):
                products, sums, squares = splat(0), splat(0), splat(0)
                for row in range(height):
                    for column in range(width):
                        values = load(patch, (plane * patch.shape[1] + top + row) * patch.shape[2] + column) - splat(
                            means[plane]
                        )
                        products += values * splat(centered[plane, row, column])
                        sums, squares = sums + values, squares + values * values
                weight, mean = splat(4 if plane else 1), sums / splat(count)
                cross += weight * products / splat(count)
                variance += weight * (squares / splat(count) - mean * mean)
                offset += splat(6 if plane else 0.4) * mean * mean
            for row in range(height):
                for column in range(width):
                    seen += load(inside, (top + row) * patch.shape[2] + column)
            both = variance + splat(energy + 20)
            cost = (both - splat(2) * cross + splat(0.5) * offset) / root(both * splat(2 * energy + 20))
            store(costs, 0, cost + splat(2) - seen * splat(2 / count))
            left = np.argmin(costs)
            if costs[left] < least:
                move = complex((left - (LANES - 1) / 2) * pitch.real, (top - (_SLIDE_ROWS - 1) / 2) * pitch.imag)
                least = costs[left]
                best[:] = tried
                best[0] += tried[1] * move + tried[2] * move.conjugate()
    return best


def descents(template: Floats, size: complex) -> tuple[Floats, Floats]:
    """How a template's normalized luma changes with each of a pose's six numbers, and the damped solver for them."""
    _, height, width = template.shape
    luma = (template[0] - template[0].mean()) / (template[0].std() + 1)
    down, across = np.gradient(luma, size.imag / height, size.real / width)
    rows, columns = np.ogrid[:height, :width]
    point = ((columns + 0.5) / width - 0.5) * size.real + 1j * ((rows + 0.5) / height - 0.5) * size.imag
    reach, slope = abs(size) / 3, across - 1j * down
    moves = np.array([slope * reach, slope * point, slope * point.conj()]).reshape(3, -1)
    changes = np.stack([moves.real, -moves.imag], axis=1).reshape(6, -1)
    changes -= changes.mean(axis=1, keepdims=True)
    damping = np.diag([2, 2, 6, 6, 20, 20]) * luma.size / 100
    solver = np.linalg.solve(changes @ changes.T + damping, changes)
    solver[:2] *= reach
    return luma.ravel().astype(np.float32), solver.astype(np.float32)


@kernel
def refine(
    mipmap: Mipmap, template: Floats, luma: Floats, solver: Floats, size: complex, pose: Array, steps: int
) -> Array:
    """Inverse compositional alignment, blind to brightness and contrast. Returns the pose that correlated best."""
    patch, inside = np.empty((1, *template.shape[1:]), np.float32), np.empty(template.shape[1:], np.float32)
    values, seen, change = patch.reshape(-1), inside.reshape(-1), np.empty(6, np.float32)
    best, highest, sign = pose, -1.0, 0.0
    for step in range(steps + 1):
        sample(mipmap, pose, pitch_of(template, size), patch, inside)
        correlation, own_mean, mean, own_spread, spread = correlate(luma, values, seen)
        sign = sign or (1.0 if correlation > -0.2 else -1.0)
        if sign * correlation < highest + 0.002:
            return pose if sign * correlation > highest else best
        best, highest = pose, sign * correlation
        if step < steps:
            gain = np.float32(sign * own_spread / (spread + 1) / max(highest, 0.5))
            for at in range(len(values)):
                values[at] = seen[at] * ((values[at] - mean) * gain - luma[at] + own_mean)
            for axis in range(6):
                moved = np.float32(0)
                for at in range(len(values)):
                    moved += solver[axis, at] * values[at]
                change[axis] = moved
            shift, zoom, skew = (
                -complex(change[0], change[1]),
                1 - complex(change[2], change[3]),
                -complex(change[4], change[5]),
            )
            pose = np.array(
                [
                    pose[0] + pose[1] * shift + pose[2] * shift.conjugate(),
                    pose[1] * zoom + pose[2] * skew.conjugate(),
                    pose[1] * skew + pose[2] * zoom.conjugate(),
                ]
            )
            if square(pose[2]) > 0.3 * square(pose[1]):
                break
    return best


@kernel
def correlate(first: Floats, second: Floats, weights: Floats) -> tuple[float, float, float, float, float]:
    """The weighted correlation of two vectors, then their means and their standard deviations."""
    mass, sum_a, sum_b = np.float32(1e-6), np.float32(0), np.float32(0)
    for at in range(len(first)):
        mass, sum_a, sum_b = mass + weights[at], sum_a + weights[at] * first[at], sum_b + weights[at] * second[at]
    mean_a, mean_b = sum_a / mass, sum_b / mass
    aa, ab, bb = np.float32(0), np.float32(0), np.float32(0)
    for at in range(len(first)):
        a, b = first[at] - mean_a, second[at] - mean_b
        aa, ab, bb = aa + weights[at] * a * a, ab + weights[at] * a * b, bb + weights[at] * b * b
    return (
        ab / np.sqrt(aa * bb + np.float32(1e-3) * mass * mass),
        mean_a,
        mean_b,
        np.sqrt(aa / mass),
        np.sqrt(bb / mass),
    )
