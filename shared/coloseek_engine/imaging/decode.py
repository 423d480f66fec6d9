"""Users' files to upright sRGB pixels: the working copy of a stored image, and the cut-out of an example."""

import io
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from coloseek.types.boxes import Box, check_inside
from coloseek_engine.imaging.files import open_image, read_exif
from coloseek_engine.imaging.jpeg import strip_metadata
from coloseek_engine.imaging.srgb import flatten, profile_transform, to_srgb

LONG_SIDE = 640
_QUALITY = 92
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, slots=True)
class WorkingCopy:
    """What is kept of an image. `pixels` are exactly what `read_working_copy(data)` gives."""

    data: bytes
    pixels: NDArray[np.uint8]
    original_width: int
    original_height: int


def working_size(width: int, height: int, detail: int | None = None) -> tuple[int, int]:
    """The width and height of the working copy of an original of this size. A `detail` of None is automatic."""
    scale = min(1.0, LONG_SIDE * (detail or 1) / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def make_working_copy(data: bytes, detail: int | None = None, page: int = 0) -> WorkingCopy:
    """An upright sRGB JPEG without metadata, of the `working_size`. Small images are never enlarged."""
    with open_image(data, page) as image:
        width, height = _displayed_size(image)
        long_side = max(working_size(width, height, detail))
        if _is_plain_jpeg(image) and max(width, height) <= long_side:
            copy = strip_metadata(data)
        else:
            buffer = io.BytesIO()
            _render(image, None, long_side).save(buffer, "JPEG", quality=_QUALITY, subsampling="4:4:4", comment=b"")
            copy = buffer.getvalue()
        return WorkingCopy(copy, read_working_copy(copy), width, height)


def read_working_copy(data: bytes) -> NDArray[np.uint8]:
    """The (height, width, 3) RGB pixels of a working copy."""
    with Image.open(io.BytesIO(data), formats=("JPEG",)) as image:
        return _pixels(to_srgb(image, None))


def decode_example(data: bytes, box: Box | None = None, long_side: int = LONG_SIDE, page: int = 0) -> NDArray[np.uint8]:
    """The RGB pixels inside a box, cut from the full-size image and only then reduced to `long_side`."""
    with open_image(data, page) as image:
        return _pixels(_render(image, box, long_side))


def _pixels(image: Image.Image) -> NDArray[np.uint8]:
    return np.array(image)  # a copy, because numba compiles every kernel a second time for read-only arrays


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    orientation = read_exif(image).get(ExifTags.Base.Orientation)
    return int(orientation) if orientation in _UPRIGHT else 1


def _displayed_size(image: Image.Image) -> tuple[int, int]:
    return (image.height, image.width) if _orientation(image) >= 5 else image.size


def _is_plain_jpeg(image: Image.Image) -> bool:
    return (
        image.format == "JPEG"
        and image.mode in ("L", "RGB")
        and _orientation(image) == 1
        and profile_transform(image.info.get("icc_profile"), image.mode) is None
    )


def _render(image: Image.Image, box: Box | None, long_side: int) -> Image.Image:
    """Cut and reduce first, so that the profile and the rotation are applied to few pixels."""
    orientation, profile = _orientation(image), image.info.get("icc_profile")
    region = _stored_region(box, orientation, *_displayed_size(image)) if box else Box(0, 0, *image.size)
    scale = min(1.0, long_side / max(region.width, region.height))
    size = max(1, round(region.width * scale)), max(1, round(region.height * scale))

    full_width, full_height = image.size
    drafted = image.format in ("JPEG", "MPO") and image.draft(
        None, (math.ceil(full_width * scale), math.ceil(full_height * scale))
    )
    if drafted:  # the JPEG decoder now works at 1/2, 1/4 or 1/8 of the size
        region = region.scaled(drafted[1][2] / full_width, drafted[1][3] / full_height)

    flat = flatten(image)
    corners = region.x, region.y, min(region.right, flat.width), min(region.bottom, flat.height)
    shown = to_srgb(flat.resize(size, Image.Resampling.BICUBIC, corners, reducing_gap=2.0), profile)
    return shown.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else shown


def _stored_region(box: Box, orientation: int, width: int, height: int) -> Box:
    """The whole pixels of the file that show a box of the upright width x height image."""
    check_inside(box, width, height)
    inside = box.clipped(width, height)
    x, y = min(round(inside.x), width - 1), min(round(inside.y), height - 1)
    across, down = max(1, round(inside.right) - x), max(1, round(inside.bottom) - y)
    if orientation in (2, 3, 6, 7):
        x = width - x - across
    if orientation in (3, 4, 7, 8):
        y = height - y - down
    return Box(y, x, down, across) if orientation >= 5 else Box(x, y, across, down)
