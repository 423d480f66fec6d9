"""The small picture of each image that the index keeps for checking a match pixel by pixel.

It is one gray JPEG: the luma, and below it the two chroma planes at half the size, side by side. That decodes twice
as quickly as a color JPEG, straight into the planes that are compared.
"""

import cv2
import numpy as np

from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.pyramid import shrink

_AREA = 192 * 144
_QUALITY = 44
_BLOCK = 16  # sides are multiples of this, so that no JPEG block spans two planes and halving stays exact


def make_thumbnail(colors: Pixels, detail: int) -> Pixels:
    """JPEG bytes of a luma-chroma picture, which is stretched a little to fit whole blocks."""
    zoom = min(1, detail * (_AREA / (colors.shape[0] * colors.shape[1])) ** 0.5)
    width, height = (_BLOCK * max(1, round(side * zoom / _BLOCK)) for side in colors.shape[1::-1])
    small = cv2.resize(shrink(colors, 2 ** int(np.log2(1.2 / zoom))), (width, height))
    chroma = shrink(np.asarray(small), 2)
    mosaic = np.vstack([small[..., 0], np.hstack([chroma[..., 1], chroma[..., 2]])])
    return np.asarray(
        cv2.imencode(".jpg", mosaic, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1]
    )


def read_thumbnail(jpeg: Pixels) -> Pixels:
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED))
