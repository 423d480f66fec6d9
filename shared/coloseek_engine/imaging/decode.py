"""Users' files to upright sRGB pixels: the working copy of a stored image, and the cut-out of an example."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image, JpegImagePlugin

from coloseek.query.examples import Example
from coloseek.types.boxes import Box, check_inside
from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.files import open_image
from coloseek_engine.imaging.jpeg import carried_mask, mask_segments, strip_metadata
from coloseek_engine.imaging.page import Size
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.transparency import Outline, lay_on_ground

LONG_SIDE = 640
_AREA, _STRIP_SIDE, _MOST_AREA, _JPEG_SIDE = 3_100_000, 480, 20_000_000, 65_000
_DRAWING_SIDE = 256
_SMALL_FORM, _LARGE_FORM, _LARGE_AREA = (92, "4:4:4"), (85, "4:2:0"), 1_000_000  # a large copy takes half the bytes


@dataclass(frozen=True, slots=True)
class Photo:
    picture: Picture
    region: Box  # what the picture shows, in pixels of the original


@dataclass(frozen=True, slots=True)
class WorkingCopy:
    """What is kept of an image. `picture` is exactly what `read_working_copy(data)` gives."""

    data: bytes
    picture: Picture
    original_width: int
    original_height: int

    @property
    def pixels(self) -> Pixels:
        return self.picture.pixels


def working_size(width: int, height: int, detail: int | None = None) -> Size:
    """The width and height of the working copy of an original of this size.

    With a `detail`, its long side is at most 640 times that. Without, it keeps up to 3.1 megapixels, and a long strip
    keeps 480 pixels across.
    """
    if detail:
        return _fitted(width, height, LONG_SIDE * detail)
    strip = _STRIP_SIDE**2 * max(width, height) / min(width, height)
    scale = math.sqrt(min(max(_AREA, strip), _MOST_AREA) / (width * height))
    halved = 2.0 ** math.floor(math.log2(scale))  # a JPEG decodes straight to such a size
    return _fitted(width, height, min(_JPEG_SIDE, (halved if halved > 0.85 * scale else scale) * max(width, height)))


def make_working_copy(data: bytes, detail: int | None = None, page: int = 0) -> WorkingCopy:
    """An upright sRGB JPEG without metadata, of the `working_size`. It carries the mask of a transparent image."""
    with open_image(data, page) as opened:
        size = working_size(*opened.size, detail)
        if opened.plain_jpeg and size == opened.size:
            copy = strip_metadata(opened.plain_jpeg)
        else:
            copy = _jpeg(lay_on_ground(opened.render(Box(0, 0, *opened.size), size)))
        return WorkingCopy(copy, read_working_copy(copy), *opened.size)


def read_working_copy(data: bytes) -> Picture:
    with Image.open(io.BytesIO(data), formats=("JPEG",)) as image:
        pixels = np.array(image if image.mode == "RGB" else image.convert("RGB"))
        carried = carried_mask(image)
    return Picture(pixels, np.array(carried[0]), carried[1]) if carried else Picture(pixels)


def is_original(copy: bytes) -> bool:
    """Whether a working copy is surely the user's own JPEG: it is not in the form that 0.1.0 gave all the others."""
    return _form_of(copy) != _form_of(_jpeg(Picture(np.zeros((1, 1, 3), np.uint8))))


def read_example(example: Example, original: Size | None = None, long_side: int = LONG_SIDE) -> Picture:
    """The part that an example points at, cut from the full-size image and only then reduced to `long_side`.

    A strip keeps the area of a picture of 2:1. For a stored image, its `data` is the working copy, and `original` the
    size that its box and outline refer to.
    """

    def reduced(width: int, height: int) -> Size:
        return _fitted(width, height, long_side * max(1, math.sqrt(max(width / height, height / width) / 2)))

    return _read_part(example, original, reduced).picture


def read_photo(example: Example, original: Size | None = None) -> Photo:
    """As `read_example`, but as large as a working copy of that part would be."""
    return _read_part(example, original, working_size)


def _read_part(example: Example, original: Size | None, reduced: Callable[[int, int], Size]) -> Photo:
    with open_image(example.data, example.page) as opened:
        width, height = original or opened.size
        if example.box:
            check_inside(example.box, width, height)
        outline = Outline.of(example, width, height)
        box = (example.box or outline.bounds).clipped(width, height)
        zoom = opened.size[0] / width, opened.size[1] / height
        region = _whole_pixels(box.scaled(*zoom), *opened.size)
        image = opened.render(region, reduced(int(region.width), int(region.height)))
    shown = region.scaled(1 / zoom[0], 1 / zoom[1])
    return Photo(lay_on_ground(outline.applied(image, shown)), shown)


def decode_example(data: bytes, box: Box | None = None, long_side: int = LONG_SIDE, page: int = 0) -> Pixels:
    """The (height, width, 3) pixels of `read_example`."""
    return read_example(Example(data, box, page=page), None, long_side).pixels


def decode_drawing(data: bytes) -> Pixels:
    """Upright (height, width, 4) sRGB pixels with straight alpha, which marks what is unpainted."""
    with open_image(data) as opened:
        return np.array(opened.render(Box(0, 0, *opened.size), _fitted(*opened.size, _DRAWING_SIDE)).convert("RGBA"))


def _jpeg(picture: Picture) -> bytes:
    extra = b"" if picture.mask is None else mask_segments(Image.fromarray(picture.mask), picture.ground)
    buffer = io.BytesIO()
    quality, subsampling = _LARGE_FORM if math.prod(picture.size) > _LARGE_AREA else _SMALL_FORM
    Image.fromarray(picture.pixels).save(buffer, "JPEG", quality=quality, subsampling=subsampling, extra=extra)
    return buffer.getvalue()


def _form_of(jpeg: bytes) -> object:
    image = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg))
    return image.layer, image.quantization


def _fitted(width: float, height: float, long_side: float) -> Size:
    scale = min(1.0, long_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _whole_pixels(inside: Box, width: int, height: int) -> Box:
    x, y = min(round(inside.x), width - 1), min(round(inside.y), height - 1)
    return Box(x, y, max(1, round(inside.right) - x), max(1, round(inside.bottom) - y))
