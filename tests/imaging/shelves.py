"""A photo that shows some of the gallery's pictures side by side."""

import cv2
import numpy as np

from coloseek import Box
from tests.imaging.formats import save
from tests.imaging.gallery import photo

PLACES = [Box(15 + 210 * (at % 3), 40 + 220 * (at // 3), 195, 130) for at in range(6)]


def shelf(*pictures, zoom=1):
    """Each is an array or a gallery number, and lies at the next of PLACES, times `zoom`."""
    canvas = np.full((480 * zoom, 640 * zoom, 3), (120, 100, 80), np.uint8)
    for picture, place in zip(pictures, PLACES, strict=False):
        box = place.scaled(zoom, zoom)
        pixels = photo(picture) if isinstance(picture, int) else picture
        canvas[box.y : box.bottom, box.x : box.right] = cv2.resize(
            pixels, (box.width, box.height), None, 0, 0, cv2.INTER_AREA
        )
    return save(canvas, "JPEG", quality=90)
