"""Conversions from sRGB."""

import cv2
import numpy as np

from coloseek.arrays import Pixels


def luma_chroma(rgb: Pixels) -> Pixels:
    """Luma and two opponent colors (Y, Cr, Cb), with gray at 128: the working space of windows and thumbnails."""
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))


def rgb(luma_and_chroma: Pixels) -> Pixels:
    """The inverse of `luma_chroma`."""
    return np.asarray(cv2.cvtColor(luma_and_chroma, cv2.COLOR_YCrCb2RGB))
