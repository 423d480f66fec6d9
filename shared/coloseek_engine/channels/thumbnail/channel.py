"""The small picture of each image that the index keeps for checking a match pixel by pixel.

It is one gray JPEG: the luma, and below it the two chroma planes at half the size, side by side. That decodes twice
as quickly as a color JPEG, straight into the planes that are compared.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from coloseek_engine.arrays import Arrays, Pixels
from coloseek_engine.channel import Channel
from coloseek_engine.channels.windows.pyramids import USUAL_SIDE, room_of
from coloseek_engine.color.saturation import saturation
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.pyramid import shrink

_AREA, _BYTES = 192 * 144, 5500  # for each unit of `room_of`
_QUALITY, _TINY_QUALITY, _MOST_ZOOM = 44, 85, 0.6
_BLOCK = 16  # sides are multiples of this, so that no JPEG block spans two planes and halving stays exact


class ThumbnailChannel(Channel[Arrays, Arrays]):
    name = "thumbnail"
    version = 2

    def describe(self, picture: Picture, settings: str) -> Arrays:
        return {"bytes": make_thumbnail(picture)}

    def build(self, fitted: Arrays, rows: Sequence[Arrays]) -> Arrays:
        jpegs = [row["bytes"] for row in rows]
        return {"starts": np.cumsum([0, *map(len, jpegs)]), "bytes": np.concatenate(jpegs)}

    def row(self, table: Arrays, number: int) -> Arrays:
        return {"bytes": table["bytes"][table["starts"][number] : table["starts"][number + 1]]}


THUMBNAIL = ThumbnailChannel()


def make_thumbnail(picture: Picture) -> Pixels:
    """JPEG bytes. A large picture that compresses well, such as a screenshot, spends its room on more pixels."""
    area, room = math.prod(picture.size), room_of(picture)
    zoom = min(1, math.sqrt(_AREA * room / area))
    jpeg = _mosaic(picture.planes, zoom, _TINY_QUALITY if area < _AREA / 4 else _QUALITY)
    if max(picture.size) > USUAL_SIDE and (spare := _BYTES * room / len(jpeg)) > 1.5:
        return _mosaic(picture.planes, max(zoom, min(zoom * spare**0.7, _MOST_ZOOM)), _QUALITY)
    return jpeg


def _mosaic(colors: Pixels, zoom: float, quality: int) -> Pixels:
    """A luma-chroma picture, stretched a little to fit whole blocks."""
    width, height = (_BLOCK * max(1, round(side * zoom / _BLOCK)) for side in colors.shape[1::-1])
    small = cv2.resize(shrink(colors, 2 ** int(np.log2(1.2 / zoom))), (width, height))
    chroma = shrink(np.asarray(small), 2)
    mosaic = np.vstack([small[..., 0], np.hstack([chroma[..., 1], chroma[..., 2]])])
    return np.asarray(
        cv2.imencode(".jpg", mosaic, [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1]
    )


def read_thumbnail(table: Arrays, row: int) -> Pixels:
    """One image's mosaic: (1.5 × height, width)."""
    return np.asarray(cv2.imdecode(THUMBNAIL.row(table, row)["bytes"], cv2.IMREAD_UNCHANGED))


def by_saturation(mosaic: Pixels) -> Pixels:
    """The same mosaic with the saturation in place of the luma."""
    height, width = len(mosaic) * 2 // 3, mosaic.shape[1]
    red, blue = np.hsplit(mosaic[height:], 2)
    return np.vstack([cv2.resize(saturation(red, blue), (width, height)), mosaic[height:]])
