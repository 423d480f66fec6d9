"""Reading a thumbnail under a pose."""

from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.kernels.simd import LANES, floor, interpolate, kernel, load, magnitude, splat, store
from coloseek_engine.search.like.poses import square

_LEVELS = 4
_COUNTING = np.arange(LANES, dtype=np.float32)


class Mipmap(NamedTuple):
    """A thumbnail's mosaic and its halvings, one after the other."""

    data: Pixels
    width: int  # of the largest luma plane
    height: int
    image: complex  # the size of the working copy, which poses refer to


@kernel
def make_mipmap(mosaic: Pixels, image: complex) -> Mipmap:
    rows, width = mosaic.shape
    data = np.zeros(mosaic.size * 4 // 3 + width + 2, np.uint8)
    start = 0
    flat = mosaic.reshape(-1)
    for at in range(len(flat)):
        data[at] = flat[at]
    for level in range(_LEVELS - 1):
        wide, high = width >> level, rows >> level
        for row in range(high // 2):
            upper, lower = data[start + 2 * row * wide :], data[start + (2 * row + 1) * wide :]
            halved = data[start + wide * high + row * (wide // 2) :]
            for at in range(wide // 2):
                halved[at] = (
                    np.uint16(np.uint16(upper[2 * at]) + upper[2 * at + 1] + lower[2 * at] + lower[2 * at + 1] + 2) >> 2
                )
        start += wide * high
    return Mipmap(data, width, rows * 2 // 3, image)


@kernel
def resolution(mipmap: Mipmap) -> float:
    """Thumbnail pixels per square pixel of the working copy."""
    return mipmap.width * mipmap.height / (mipmap.image.real * mipmap.image.imag)


@kernel
def sample(mipmap: Mipmap, pose: Array, pitch: complex, height: int, width: int, planes: int) -> Floats:
    """The thumbnail on a grid centered on the example, with points `pitch` example pixels apart.

    Returns (planes + 1, height, width): luma, both chromas if `planes` is 3, and last how far each point is in view.
    """
    count = height * width
    patch = np.empty((planes + 1) * count + LANES, np.float32)
    across, down = (pose[1] + pose[2]) * pitch.real, (pose[1] - pose[2]) * 1j * pitch.imag
    first = pose[0] - across * (width - 1) / 2 - down * (height - 1) / 2
    step = (square(across) * square(down)) ** 0.25 * np.sqrt(resolution(mipmap))
    for plane in range(planes + 1):
        halved = 0 < plane < planes
        level = start = 0
        while level + 1 < _LEVELS and step > 1.5 * (1 << level + halved):
            start, level = start + (mipmap.width * mipmap.height * 3 // 2 >> 2 * level), level + 1
        stride, rows = mipmap.width >> level, mipmap.height >> level
        if halved:
            start += stride * rows + (plane - 1) * (stride // 2)
        columns, rows = stride >> halved, rows >> halved
        zoom_x, zoom_y = columns / mipmap.image.real, rows / mipmap.image.imag
        for at in range(0, count, LANES):
            number = load(_COUNTING, 0) + splat(at)
            row = floor((number + splat(0.5)) * splat(1 / width))
            column = number - row * splat(width)
            x = (
                splat(first.real * zoom_x - 0.5)
                + column * splat(across.real * zoom_x)
                + row * splat(down.real * zoom_x)
            )
            y = (
                splat(first.imag * zoom_y - 0.5)
                + column * splat(across.imag * zoom_y)
                + row * splat(down.imag * zoom_y)
            )
            u, v = min(max(x, splat(0)), splat(columns - 1)), min(max(y, splat(0)), splat(rows - 1))
            if plane < planes:
                store(patch, plane * count + at, interpolate(mipmap.data, start, stride, u, v))
            else:
                store(
                    patch,
                    plane * count + at,
                    min(max(splat(1.5) - magnitude(x - u) - magnitude(y - v), splat(0)), splat(1)),
                )
    return patch[: (planes + 1) * count].reshape(planes + 1, height, width)


@kernel
def pitch_of(template: Floats, size: complex) -> complex:
    return complex(size.real / template.shape[2], size.imag / template.shape[1])


@kernel
def sample_like(mipmap: Mipmap, pose: Array, template: Floats, size: complex, planes: int) -> Floats:
    """`sample` on a template's own grid."""
    return sample(mipmap, pose, pitch_of(template, size), template.shape[1], template.shape[2], planes)
