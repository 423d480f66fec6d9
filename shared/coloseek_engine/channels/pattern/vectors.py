"""Windows as the vectors that local PCA works on, and such vectors as pictures."""

import cv2
import numpy as np

from coloseek.types.pattern_training import PatternTraining, Space
from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.pattern.windows import PATTERN_SIDE

_MASK_SIGMA = 6
_FADE = np.exp(-0.5 * ((np.arange(PATTERN_SIDE, dtype=np.float32) - (PATTERN_SIDE - 1) / 2) / _MASK_SIGMA) ** 2)
_MASK = np.outer(_FADE, _FADE)[:, :, None]
_LAB_GAIN = 2.55  # so that black and white are as far apart as in the other spaces


def as_vectors(windows: Pixels, training: PatternTraining) -> Floats:
    """(n, 32, 32, 3) sRGB to (n, 3072), or to (n, 1024) in gray."""
    strip = windows.reshape(-1, PATTERN_SIDE, 3)
    if training.space == "lab":
        values = cv2.cvtColor(strip * np.float32(1 / 255), cv2.COLOR_RGB2Lab) * np.float32(_LAB_GAIN)
    else:
        values = (cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY) if training.space == "gray" else strip).astype(np.float32)
    if training.gaussian_mask:
        values = values.reshape(len(windows), PATTERN_SIDE, PATTERN_SIDE, -1) * _MASK
    return values.reshape(len(windows), -1)


def as_pictures(vectors: Floats, space: Space) -> Pixels:
    """(..., dimensions) to (..., 32, 32, 3) sRGB, clipped."""
    strip: Array = vectors.astype(np.float32).reshape(-1, PATTERN_SIDE, 1 if space == "gray" else 3)
    if space == "lab":
        strip = cv2.cvtColor(strip / np.float32(_LAB_GAIN), cv2.COLOR_Lab2RGB) * 255
    strip = np.broadcast_to(strip, (len(strip), PATTERN_SIDE, 3))
    return np.clip(strip + 0.5, 0, 255).astype(np.uint8).reshape(*vectors.shape[:-1], PATTERN_SIDE, PATTERN_SIDE, 3)
