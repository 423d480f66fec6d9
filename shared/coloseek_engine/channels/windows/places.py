"""A window's place in 32 bits: x and y in 2047ths of the image's long side, its pyramid level, and 64ths of a turn."""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.windows.extraction import MAX_LEVELS
from coloseek_engine.imaging.pyramid import SIDE
from coloseek_engine.kernels.simd import f32, kernel

_SIDES = (SIDE * 2 ** (np.arange(MAX_LEVELS) / 2)).astype(np.float32)
_TURNS = np.exp(2j * np.pi * np.arange(64) / 64).astype(np.complex64)


def pack_places(places: Floats, long_side: int) -> Array:
    x, y = np.clip(np.rint(places[:, :2].T * (2047 / long_side)), 0, 2047).astype(np.uint32)
    level = np.rint(2 * np.log2(places[:, 2] / SIDE)).astype(np.uint32)
    angle = (np.rint(places[:, 3] * (32 / np.pi)) % 64).astype(np.uint32)
    return np.asarray(x | y << 11 | level << 22 | angle << 26)


def centers_of(places: Array, long_side: int) -> Floats:
    """(n, 2): x and y."""
    return np.column_stack([places & 2047, places >> 11 & 2047]) * (long_side / 2047)


@kernel
def unpack_place(place: int, long_side: int) -> tuple[complex, complex]:
    """The center as x + iy, and the side and angle as one complex number."""
    unit = f32(long_side) * f32(1 / 2047)
    center = complex(f32(place & 2047) * unit, f32(place >> 11 & 2047) * unit)
    return center, _TURNS[place >> 26] * _SIDES[place >> 22 & 15]
