"""Components are smooth, so as rounded cosine coefficients they take a thirtieth of their 8 MB."""

import zlib

import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.channels.pattern.windows import PATTERN_SIDE

_LEVELS = 127


def compress(components: Floats) -> Pixels:
    """Unit vectors (count, dimensions) as bytes. Each comes back within about four degrees."""
    space, channels = _cosines(PATTERN_SIDE), _cosines(components.shape[1] // PATTERN_SIDE**2)
    planes = channels @ components.reshape(len(components), -1, len(channels)).transpose(0, 2, 1)
    coefficients = space @ planes.reshape(-1, PATTERN_SIDE, PATTERN_SIDE) @ space.T
    rounded = np.rint(coefficients * _LEVELS).astype(np.int8)
    return np.frombuffer(zlib.compress(rounded.reshape(len(components), -1).T.tobytes(), 4), np.uint8)


def expand(data: Pixels, dimensions: int) -> Floats:
    """The inverse of `compress`."""
    space, channels = _cosines(PATTERN_SIDE), _cosines(dimensions // PATTERN_SIDE**2)
    rounded = np.frombuffer(zlib.decompress(data.data), np.int8).reshape(dimensions, -1).T
    planes = space.T @ (rounded.reshape(-1, PATTERN_SIDE, PATTERN_SIDE) * np.float32(1 / _LEVELS)) @ space
    return (planes.reshape(len(rounded), len(channels), -1).transpose(0, 2, 1) @ channels).reshape(-1, dimensions)


def _cosines(size: int) -> Floats:
    """The orthonormal cosine transform. Across three channels it gives brightness and two opponent colors."""
    waves = np.cos(np.pi / size * np.outer(np.arange(size), np.arange(size) + 0.5))
    return (waves / np.linalg.norm(waves, axis=1, keepdims=True)).astype(np.float32)
