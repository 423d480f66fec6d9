"""A TIFF's pages. Those of 8-bit samples go to Pillow; deeper, signed and floating-point ones are scaled here."""

import io
import logging
import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
from PIL import Image, ImageChops
from tifffile import EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT, TiffFile, TiffPage

from coloseek.limits import MAX_PAGES, MAX_PIXELS, MIB, check_limit
from coloseek.types.boxes import Box
from coloseek_engine.arrays import Array
from coloseek_engine.imaging import rasters
from coloseek_engine.imaging.page import Page, Size, camera_time, reserve_memory, resized, valid_orientation

_COLORS = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}
_BAND_PIXELS = 2**18  # are converted at a time
_SAMPLED_VALUES = 2**20
# Far from a picture's other values, these mean "no data" even without the tag that would say so.
_LOW_MARKS = (-999, -9999, -99999, -999999, -32767, -32768, 1 - 2**31, -(2**31))
_HIGH_MARKS = (9999, 32767, 65535, 2**31 - 1, 2**32 - 1)
_HUGE = 1e30

logging.getLogger("tifffile").disabled = True  # remarks on odd tags


def count_pages(data: bytes) -> int:
    return sum(1 for _ in _pages(data))


def open_page(data: bytes, number: int) -> Page | None:
    page = next(islice(_pages(data), number, None), None)
    if page is None:
        return None
    if page.photometric not in _COLORS or (page.sampleformat == SAMPLEFORMAT.UINT and np.max(page.bitspersample) <= 8):
        return rasters.open_page(data, page.index)
    return Page(
        (page.imagewidth, page.imagelength),
        partial(_cut, page),
        valid_orientation(page.tags.valueof("Orientation")),
        page.iccprofile,
        camera_time(page.tags.valueof("ExifTag", {}).get("DateTimeOriginal")),
    )


def _pages(data: bytes) -> Iterator[TiffPage]:
    """Without thumbnails and masks."""
    file = TiffFile(io.BytesIO(data), is_lsm=False, is_ndpi=False, is_scanimage=False)
    for number, page in enumerate(it.aspage() for it in file.pages):
        check_limit(number + 1, MAX_PAGES, "pages in one file")
        if number == 0 or not (page.is_reduced or page.is_mask):
            yield page
    link = file.pages.next_page_offset or 0
    if not file.pages or any(data[link : link + file.tiff.offsetsize]):  # tifffile stops at a broken link in silence
        raise OSError("a page is missing")


def _cut(page: TiffPage, region: Box, size: Size) -> Image.Image:
    """The page is decoded piece by piece, so only 8 bits of each sample are ever held for all of it."""
    if page.dtype is None or page.dtype.kind == "c":
        raise OSError("its type of sample is not supported")
    check_limit(math.prod(page.chunks), 4 * MAX_PIXELS, "samples in one strip or tile")
    colors = _COLORS[PHOTOMETRIC(page.photometric)]
    shape = page.imagelength, page.imagewidth
    alpha_kind = page.extrasamples[0] if page.extrasamples and page.samplesperpixel == colors + 1 else None
    has_alpha = alpha_kind in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    piece = 2 * math.prod(page.chunks) * page.dtype.itemsize  # undoing a predictor copies it
    reserve_memory(piece + (2 * colors + 4) * math.prod(shape))
    black, white, no_data = _levels(page, colors)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        black, white = white, black
    opaque = 1.0 if page.dtype.kind == "f" else 2 ** (page.bitspersample - (page.dtype.kind == "i")) - 1

    planes, absent = np.zeros((colors + has_alpha, *shape), np.uint8), np.zeros(shape, np.uint8)
    for channel, place, values in _bands(page, len(planes)):
        low, high = (black, white) if channel < colors else (0, opaque)
        scaled = np.nan_to_num(np.clip(values.astype(np.float64), min(low, high), max(low, high)), copy=False)
        planes[channel][place] = np.rint((scaled - low) * (255 / (high - low))).clip(0, 255)
        if channel == 0 and (missing := ~_is_data(values, no_data)).any():
            absent[place][missing] = 255

    layers = [Image.fromarray(plane) for plane in planes]
    if has_alpha or absent.any():
        present = Image.fromarray(np.invert(absent, out=absent))
        alpha = ImageChops.multiply(layers.pop(), present) if has_alpha else present
        factor = present if alpha_kind == EXTRASAMPLE.ASSOCALPHA else alpha
        layers = [*(ImageChops.multiply(layer, factor) for layer in layers), alpha]
    return Image.merge(("L", "La", "RGB", "RGBa")[len(layers) - 1], [resized(it, region, size) for it in layers])


def _bands(page: TiffPage, channels: int) -> Iterator[tuple[int, tuple[slice, slice], Array]]:
    """The first channels in small pieces: a channel's number, the rows and columns, and their values."""
    for segment, (plane, depth, top, left, _), _ in page.segments(maxworkers=1, buffersize=4 * MIB):
        if segment is None or depth:
            continue
        block = segment[0, : page.imagelength - top, : page.imagewidth - left]
        step = max(1, _BAND_PIXELS // block.shape[1])
        for row in range(0, len(block), step):
            band = block[row : row + step]
            place = slice(top + row, top + row + len(band)), slice(left, left + band.shape[1])
            for sample in range(min(band.shape[2], channels - plane)):
                yield plane + sample, place, band[..., sample]


def _levels(page: TiffPage, colors: int) -> tuple[float, float, list[float]]:
    """The values of black and of white, and those that mark pixels without data.

    Only unsigned samples of up to 16 bits have an agreed white. Others take 0 to 1, or their own range if it is wider.
    """
    no_data = [page.nodata] if "GDAL_NODATA" in page.tags else []
    if page.sampleformat == SAMPLEFORMAT.UINT and page.bitspersample <= 16:
        return 0, 2**page.bitspersample - 1, no_data if colors == 1 else []
    step = page.imagewidth * page.imagelength * colors // _SAMPLED_VALUES | 1
    values = np.concatenate([band.flat[::step] for _, _, band in _bands(page, colors)])
    values = values[_is_data(values, no_data)].astype(np.float64)
    usual = values[~np.isin(values, _LOW_MARKS + _HIGH_MARKS)]
    low, high = np.percentile(usual, (0.1, 99.9)) if len(usual) else (0, 0)
    no_data += [mark for mark in _LOW_MARKS if low - mark > (high - low) / 2]
    no_data += [mark for mark in _HIGH_MARKS if mark - high > 10 * (high - low) > 0]  # white has these values too
    values = values[_is_data(values, no_data)]
    if high > low:  # a few stray values must not flatten all the others
        values = values[abs(values - (low + high) / 2) < 3 * (high - low)]
    return values.min(initial=0), values.max(initial=1), no_data


def _is_data(values: Array, no_data: list[float]) -> Array:
    """Beside the listed values, NaN and the ends of the floating-point range mark pixels without data."""
    is_data = abs(values) < np.float64(_HUGE)
    for mark in no_data:
        is_data &= values != np.float64(mark)
    return is_data
