"""Soft color histograms: each pixel is shared among the eight bins around it."""

import numpy as np

from coloseek_engine.arrays import Floats
from coloseek_engine.kernels.simd import f32, kernel

LUMA_BINS, CHROMA_BINS = 5, 9
BINS = LUMA_BINS * CHROMA_BINS * CHROMA_BINS
_SHADE = 64  # chroma is divided by luma plus this, so that a surface keeps its bin in the shade
_KNEE = 0.12  # bins widen beyond this saturation: most of the world is nearly gray


def _axes() -> tuple[Floats, Floats]:
    luma, chroma = np.mgrid[:256, -128:128]
    position = np.arcsinh(chroma / (luma + _SHADE) / _KNEE) / np.arcsinh(0.75 / _KNEE)
    chroma_axis = (np.clip(position, -1, 0.9999) + 1) / 2 * (CHROMA_BINS - 1)
    return ((np.arange(256) / 256) ** 0.8 * (LUMA_BINS - 1)).astype(np.float32), chroma_axis.astype(np.float32)


_LUMA_AXIS, _CHROMA_AXIS = _axes()


@kernel
def add_color(histogram: Floats, luma: int, red: int, blue: int, weight: float) -> None:
    """Add one luma-chroma pixel to a histogram of `BINS` values."""
    y, r, b = _LUMA_AXIS[luma], _CHROMA_AXIS[luma, red], _CHROMA_AXIS[luma, blue]
    low_y, low_r, low_b = np.int32(y), np.int32(r), np.int32(b)
    share_y, share_r, share_b = y - f32(low_y), r - f32(low_r), b - f32(low_b)
    first = (low_y * CHROMA_BINS + low_r) * CHROMA_BINS + low_b
    one = f32(1)
    for step_y in range(2):
        for step_r in range(2):
            part = f32(weight) * (share_y if step_y else one - share_y) * (share_r if step_r else one - share_r)
            at = first + (step_y * CHROMA_BINS + step_r) * CHROMA_BINS
            histogram[np.uint32(at)] += part - part * share_b
            histogram[np.uint32(at + 1)] += part * share_b
