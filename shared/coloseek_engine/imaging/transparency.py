"""Transparent means absent: a picture keeps its alpha as a mask, and is laid on a ground that it stands out from."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageDraw

from coloseek.errors import InvalidInputError, about
from coloseek.query.examples import Example
from coloseek.types.boxes import Box, check_inside
from coloseek_engine.arrays import Pixels
from coloseek_engine.color.reduction import reduced
from coloseek_engine.imaging.files import open_image
from coloseek_engine.imaging.page import resized
from coloseek_engine.imaging.picture import PRESENT, Picture

_GROUNDS = 255, 32, 128  # grays, by preference
_LEAST_CONTRAST = 60
_HIDDEN = 0.1  # the share of an outline that may be lost on a ground before the next one is tried
_INVISIBLE, _OPAQUE = 8, 250
_RIM = np.ones((5, 5), np.uint8)
_MASK_PIXELS = 16_000_000
_FLAT = 10  # the range of each channel in a blank picture, once its noise is smoothed
_CLEAR_COLOR = 40  # between the strongest and the weakest channel; yellowed paper has less


@dataclass(frozen=True)
class Outline:
    """What an example's mask and polygon leave of it. Places are in pixels of the original."""

    bounds: Box
    corners: list[tuple[float, float]]
    mask: Image.Image | None  # mode L
    masked: Box  # what the mask is stretched over

    @classmethod
    def of(cls, example: Example, width: int, height: int) -> Self:
        bounds = masked = Box(0, 0, width, height)
        mask = None
        corners = [(it.x, it.y) for it in example.polygon]
        if example.mask:
            with about("the mask"):
                mask, masked = _read_mask(example, width, height)
            left, top, right, bottom = mask.point(lambda value: value >= PRESENT).getbbox() or (0, 0, *mask.size)
            bounds = Box(left, top, right - left, bottom - top).scaled(width / mask.width, height / mask.height)
        if corners:
            left, top = np.min(corners, axis=0).tolist()
            right, bottom = np.max(corners, axis=0).tolist()
            bounds = Box(left, top, right - left, bottom - top)
            with about("around the polygon"):
                check_inside(bounds, width, height)
        return cls(bounds, corners, mask, masked)

    def applied(self, image: Image.Image, region: Box) -> Image.Image:
        """The picture of a region, made transparent outside the outline."""
        if not (self.mask or self.corners):
            return image
        kept = Image.new("L", image.size, 255)
        if self.mask:
            part = Box(region.x - self.masked.x, region.y - self.masked.y, region.width, region.height)
            part = part.scaled(self.mask.width / self.masked.width, self.mask.height / self.masked.height)
            kept = resized(self.mask, part.clipped(*self.mask.size), image.size)
        if self.corners:
            zoom = 2 * np.array(image.size) / (region.width, region.height)  # drawn twice as large, for smooth edges
            places = (np.array(self.corners) - (region.x, region.y)) * zoom - 0.5
            inside = Image.new("L", (2 * image.width, 2 * image.height))
            ImageDraw.Draw(inside).polygon(np.rint(places).ravel().tolist(), fill=255)
            kept = ImageChops.multiply(kept, inside.reduce(2))
        if kept.getbbox() and is_blank(lay_on_ground(image)):  # an outline on empty paper shows nothing
            return image
        image = image.convert("RGBA")
        image.putalpha(ImageChops.multiply(image.getchannel("A"), kept))
        return image


def lay_on_ground(image: Image.Image) -> Picture:
    """From mode RGB or RGBA. Alpha is stretched so that the strongest part is opaque, as a watermark needs."""
    if image.mode == "RGB":
        return Picture(np.array(image))  # a copy, since numba would compile its kernels again for read-only arrays
    colors = image.convert("RGB")
    alpha = np.array(image.getchannel("A"))
    strongest = int(alpha.max())
    mask = np.asarray(cv2.convertScaleAbs(alpha, alpha=255 / strongest if strongest > _INVISIBLE else 0), np.uint8)
    if mask.min() >= _OPAQUE:
        return Picture(np.array(colors))
    ground = _ground(np.asarray(colors.convert("L")), mask)
    laid = Image.composite(colors, Image.new("RGB", image.size, (ground,) * 3), Image.fromarray(mask))
    return Picture(np.array(laid), mask, ground)


def is_blank(picture: Picture) -> bool:
    """Whether it has one color and no shape."""
    smooth = cv2.blur(reduced(picture.pixels), (3, 3))
    return bool(np.ptp(smooth, axis=(0, 1)).max() <= _FLAT)


def is_swatch(picture: Picture) -> bool:
    """Whether a blank picture has so clear a color that the color must be what is meant."""
    return bool(np.ptp(cv2.mean(picture.pixels)[:3]) >= _CLEAR_COLOR)


def _read_mask(example: Example, width: int, height: int) -> tuple[Image.Image, Box]:
    """Its alpha if it has any, or else its brightness; and the part of the image that it covers."""
    with open_image(example.mask) as page:
        (across, down), box = page.size, example.box
        if box and page.size != (width, height) and max(abs(across - box.width), abs(down - box.height)) <= 1:
            masked = box
        elif abs(across * height - down * width) <= width + height:  # within a pixel
            masked = Box(0, 0, width, height)
        else:
            raise InvalidInputError(
                f"it is {across}x{down}, and must have the proportions of the {width}x{height} image, or the box's size"
            )
        zoom = min(1.0, (_MASK_PIXELS / (across * down)) ** 0.5)
        image = page.render(Box(0, 0, across, down), (max(1, round(across * zoom)), max(1, round(down * zoom))))
    values = np.asarray(image.getchannel("A") if image.mode == "RGBA" else image.convert("L"))
    return Image.fromarray(cv2.convertScaleAbs(values, alpha=255 / max(1, values.max()))), masked  # some have 0 and 1


def _ground(luma: Pixels, mask: Pixels) -> int:
    """Only the outline matters: a white label on a dark bottle is plain to see on white."""
    present = (mask >= PRESENT).view(np.uint8)
    outline = luma[present > cv2.erode(present, _RIM)].astype(np.int16)
    hidden = [np.count_nonzero(abs(outline - ground) < _LEAST_CONTRAST) for ground in _GROUNDS]
    return next(it for it, lost in zip(_GROUNDS, hidden, strict=True) if lost <= min(hidden) + _HIDDEN * len(outline))
