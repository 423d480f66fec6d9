"""Poses: where an example lies in an image.

Points are complex numbers. A pose is an affine map, three of them: p ↦ shift + zoom·p + skew·conj(p), from example
pixels, counted from its center, to pixels of the working copy. The angle of `zoom` is the turn.
"""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.kernels.simd import inlined, kernel


@inlined
def square(number: complex) -> float:
    return number.real * number.real + number.imag * number.imag


@kernel
def compose(pose: Array, shift: complex, zoom: complex, skew: complex) -> Array:
    """The pose that first applies another map to the example."""
    result = np.empty(3, np.complex128)
    result[0] = pose[0] + pose[1] * shift + pose[2] * shift.conjugate()
    result[1] = pose[1] * zoom + pose[2] * skew.conjugate()
    result[2] = pose[1] * skew + pose[2] * zoom.conjugate()
    return result


@kernel
def distance(pose: Array, other: Array, size: complex) -> float:
    """About how far two poses put the example's points apart, as a share of its size."""
    reach = square(size) / 12
    return np.sqrt(
        (square(pose[0] - other[0]) / reach + square(pose[1] - other[1]) + square(pose[2] - other[2])) / square(pose[1])
    )


def boxes_of(poses: Array, outline: Array, sizes: Array) -> Floats:
    """Left, top, right and bottom of an example's outline under each pose, in shares of each image's size."""
    points = poses[:, :1] + poses[:, 1:2] * outline + poses[:, 2:] * outline.conj()
    points = np.stack([points.real, points.imag], axis=2)
    low = np.clip(points.min(axis=1), 0, sizes - 1.0)
    high = np.clip(points.max(axis=1), low + 1, sizes)  # never empty, even for a pose outside the image
    return np.hstack([low / sizes, high / sizes])
