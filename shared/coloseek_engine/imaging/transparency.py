"""Transparent means absent: a picture keeps its alpha as a mask, and is laid on a ground that it stands out from."""

import cv2
import numpy as np
from PIL import Image

from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.picture import PRESENT, Picture

_GROUNDS = 255, 32, 128  # grays, by preference
_LEAST_CONTRAST = 60
_HIDDEN = 0.1  # the share of an outline that may be lost on a ground before the next one is tried
_INVISIBLE, _OPAQUE = 8, 250
_RIM = np.ones((5, 5), np.uint8)


def lay_on_ground(image: Image.Image) -> Picture:
    """From mode RGB or RGBA. Alpha is stretched so that the strongest part is opaque, as a watermark needs."""
    if image.mode == "RGB":
        return Picture(
            np.array(image)
        )  # a copy, since numba would compile its kernels again for read-only arrays
    colors, alpha = image.convert("RGB"), np.array(image.getchannel("A"))
    strongest = int(alpha.max())
    mask = np.asarray(cv2.convertScaleAbs(alpha, alpha=255 / strongest if strongest > _INVISIBLE else 0), np.uint8)
    if mask.min() >= _OPAQUE:
        return Picture(np.array(colors))
    ground = _ground(np.asarray(colors.convert("L")), mask)
    laid = Image.composite(colors, Image.new("RGB", image.size, (ground,) * 3), Image.fromarray(mask))
    return Picture(np.array(laid), mask, ground)


def _ground(luma: Pixels, mask: Pixels) -> int:
    """Only the outline matters: a white label on a dark bottle is plain to see on white."""
    present = (mask >= PRESENT).view(np.uint8)
    outline = luma[present > cv2.erode(present, _RIM)].astype(np.int16)
    hidden = [np.count_nonzero(abs(outline - ground) < _LEAST_CONTRAST) for ground in _GROUNDS]
    return next(it for it, lost in zip(_GROUNDS, hidden, strict=True) if lost <= min(hidden) + _HIDDEN * len(outline))
