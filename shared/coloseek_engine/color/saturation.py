"""How far pixels are from gray, as a plane that can stand in for their luma."""

import cv2
import numpy as np

from coloseek_engine.arrays import Pixels

_GAIN = 1.3  # brings a vivid red to about the contrast of black on white


def saturation(red: Pixels, blue: Pixels) -> Pixels:
    """From the two (height, width) chroma planes of `luma_chroma`: 0 for gray, and up to 255."""
    first, second = (cv2.convertScaleAbs(plane, alpha=_GAIN, beta=-_GAIN * 128) for plane in (red, blue))
    return np.asarray(cv2.add(first, second))
