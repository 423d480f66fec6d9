"""The small JPEG of each image that the index keeps for checking a match pixel by pixel."""

import cv2
import numpy as np

from coloseek.arrays import Pixels
from coloseek.color.spaces import luma_chroma

_AREA = 192 * 144
_QUALITY = 65


def make_thumbnail(pixels: Pixels, detail: int) -> Pixels:
    """JPEG bytes of an sRGB picture."""
    height, width = pixels.shape[:2]
    zoom = min(1, detail * (_AREA / (height * width)) ** 0.5)
    size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
    small = cv2.cvtColor(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
    return np.asarray(
        cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1]
    )


def read_thumbnail(jpeg: Pixels) -> Pixels:
    """A thumbnail's luma and chroma."""
    return luma_chroma(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)))
