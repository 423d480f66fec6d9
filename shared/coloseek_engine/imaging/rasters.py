"""The formats that Pillow decodes, with what it leaves to its caller: tags, deep gray, and which frame to take."""

import io
import math
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageChops, ImageFile, PngImagePlugin, TiffImagePlugin

from coloseek.limits import MAX_PIXELS, MIB
from coloseek.types.boxes import Box
from coloseek_engine.arrays import Floats
from coloseek_engine.imaging import jpeg
from coloseek_engine.imaging.page import Page, Size, camera_time, reserve_memory, resized, valid_orientation
from coloseek_engine.imaging.srgb import ADOBE_RGB, ColorSpace, ColorTags, is_srgb

# Pillow knows dozens more, and some of those run other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")

_PNG_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_ORIENTING_TEXT = (b"XML:com.adobe.xmp\0", b"Raw profile type exif\0", b"exif\0")
_LONGEST_TEXT = 32 * 1024  # as stored; it inflates to a thousand times that at most
_NCLX = re.compile(rb"\0\0\0\x13colrnclx\0(.)\0(.)", re.DOTALL)

_MOST_FRAMES = 250
_GLIMPSE = 64, 64
_FAINT = 6  # the contrast, of 255, of a frame that shows next to nothing
_SAME_SCENE = 0.7  # the correlation of two frames
_FULL_STRENGTH = 0.85  # of the contrast that a fade ends with
_PATIENCE = 5  # frames without a gain in contrast

for _plugin in ("Jpeg", "Png", "WebP", "Gif", "Bmp", "Tiff", "Avif"):  # `Image.init` would load them all
    import_module(f"PIL.{_plugin}ImagePlugin")
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=1)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = 64 * MIB  # it bounds ICC profiles too
TiffImagePlugin.READ_LIBTIFF = True  # Pillow's own reader garbles 16-bit files stored channel by channel
warnings.filterwarnings("ignore", module=r"PIL\.")  # remarks on odd tags, in files that decode well


def sniff_format(head: bytes) -> str | None:
    return next((name for name in FORMATS if (accepts := Image.OPEN[name][1]) and accepts(head)), None)


def open_page(data: bytes, directory: int = 0) -> Page:
    """`directory` picks one of a TIFF's images."""
    announced = sniff_format(data[:16])
    closed = jpeg.with_end_marker(data) if announced == "JPEG" else None
    data = _without_idle_text(data) if announced == "PNG" else closed or data
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    if directory:
        image.seek(directory)
    tags = _exif(image)
    orientation = 1 if image.format == "TIFF" else valid_orientation(tags.get(ExifTags.Base.Orientation))
    space = _color_space(image, data, tags)
    carried = jpeg.carried_mask(image)
    is_plain = image.format == "JPEG" and image.mode in ("L", "RGB") and orientation == 1 and is_srgb(space, image.mode)

    def cut(region: Box, size: Size) -> Image.Image:
        if closed:
            jpeg.check_whole(closed)
        return resized(_lifted(image, *carried), region, size) if carried else _cut(image, region, size)

    taken = camera_time(tags.get(ExifTags.Base.DateTimeOriginal))
    return Page(image.size, cut, orientation, space, taken, data if is_plain and not (closed or carried) else None)


def _exif(image: Image.Image) -> dict[int, object]:
    """The tags of three directories. Damaged ones count as none, since viewers still show the picture."""
    tags: dict[int, object] = {}
    with suppress(SyntaxError, ValueError, OSError, KeyError, struct.error):
        exif = Image.Image.getexif(image)  # PNG's own method would decode the pixels to look behind them
        tags[ExifTags.Base.Orientation] = exif.get(ExifTags.Base.Orientation)
        tags = exif.get_ifd(ExifTags.IFD.Exif) | tags
        tags = exif.get_ifd(ExifTags.IFD.Interop) | tags
    return tags


def _color_space(image: Image.Image, data: bytes, tags: dict[int, object]) -> ColorSpace:
    for kind, chunk in _png_chunks(data) if image.format == "PNG" else ():
        if kind == b"cICP" and len(chunk) == 16:  # it outranks a profile
            return ColorTags(chunk[8], chunk[9], bool(chunk[11]))
    if profile := image.info.get("icc_profile"):
        return profile
    if nclx := image.info.get("nclx_profile"):
        return ColorTags(nclx["color_primaries"], nclx["transfer_characteristics"])
    if image.format == "AVIF" and (box := _NCLX.search(data, 0, MIB)):  # Pillow does not pass it on
        return ColorTags(ord(box[1]), ord(box[2]))
    named = tags.get(ExifTags.Base.ColorSpace)
    is_adobe = named == 2 or (named != 1 and str(tags.get(ExifTags.Interop.InteropIndex)).startswith("R03"))
    return ADOBE_RGB if is_adobe else None


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each kind with its whole chunk: length, kind, content and checksum."""
    start, kind = 8, b""
    while start < len(data) and kind != b"IEND":
        stop = start + 12 + int.from_bytes(data[start : start + 4])
        kind = data[start + 4 : start + 8]
        if not kind.isalpha():
            return
        yield kind, memoryview(data)[start:stop]
        start = stop


def _without_idle_text(png: bytes) -> bytes:
    """Pillow would inflate all text, and editors leave megabytes of history there."""

    def is_idle(kind: bytes, chunk: memoryview) -> bool:
        return kind in _PNG_TEXT and not (len(chunk) < _LONGEST_TEXT and bytes(chunk[8:40]).startswith(_ORIENTING_TEXT))

    if not any(is_idle(*found) for found in _png_chunks(png)):
        return png
    return b"".join([png[:8], *(chunk for kind, chunk in _png_chunks(png) if not is_idle(kind, chunk))])


def _cut(image: ImageFile.ImageFile, region: Box, size: Size) -> Image.Image:
    width, height = image.size
    scale = max(size) / max(region.width, region.height)
    wanted = math.ceil(width * scale), math.ceil(height * scale)
    if image.format in ("JPEG", "MPO") and (drafted := image.draft(None, wanted)):  # now 1/2, 1/4 or 1/8 of the size
        region = region.scaled(drafted[1][2] / width, drafted[1][3] / height)
    _rescale_png_color_key(image)
    is_animated = image.format in _ANIMATED and getattr(image, "is_animated", False)
    coefficients = 2 * len(image.getbands()) * width * height if image.info.get("progressive") else 0
    reserve_memory(coefficients + (2 if is_animated else 1) * _bytes_per_pixel(image) * image.width * image.height)
    return resized(_layers(_shown_frame(image) if is_animated else image), region, size)


def _bytes_per_pixel(image: Image.Image) -> int:
    """At the peak of decoding. Pillow keeps 4 for each copy, and some libraries hold the whole picture beside it."""
    copies = 1 if image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data else 3
    return 4 * copies + (0 if image.format in ("JPEG", "MPO", "PNG", "GIF", "BMP") else 8)


def _layers(image: Image.Image) -> Image.Image:
    """8-bit pixels in one of the modes that `Page.cut` gives."""
    if image.mode.startswith("I;16"):  # Pillow's own conversion would clip these to white
        values = np.asarray(image)
        key = image.info.get("transparency")
        image = Image.fromarray((values >> 8).astype(np.uint8))
        if key is not None:
            image.putalpha(Image.fromarray(values != key))
    mode = "L" if image.mode in ("1", "L", "LA") else "CMYK" if image.mode == "CMYK" else "RGB"
    if image.has_transparency_data:
        image = image if image.mode == mode + "A" else image.convert(mode + "A")
        if image.getchannel("A").getextrema() != (255, 255):
            mode += "a"
    return image if image.mode == mode else image.convert(mode)


def _lifted(copy: Image.Image, mask: Image.Image, ground: int) -> Image.Image:
    """A working copy without the ground that it was laid on."""
    veil = mask.point(lambda alpha: round(ground * (1 - alpha / 255)))
    return Image.merge("RGBa", [*(ImageChops.subtract(band, veil) for band in copy.convert("RGB").split()), mask])


def _rescale_png_color_key(image: ImageFile.ImageFile) -> None:
    """Pillow brings a PNG's samples to 8 bits, but leaves its one transparent color at the file's depth."""
    key = image.info.get("transparency")
    if image.format != "PNG" or key is None or not image.tile:
        return
    layout = image.tile[0].args
    if layout in ("L;2", "L;4"):
        image.info["transparency"] = key * 255 // (2 ** int(str(layout)[-1]) - 1)
    elif layout == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in key)


def _shown_frame(animation: Image.Image) -> Image.Image:
    """The first frame, or the one that it fades in to."""
    first = best = animation.copy()
    opening = strongest = _glimpse(first)
    gained_at = 0
    with suppress(EOFError, OSError, SyntaxError, ValueError):  # it ends, or a later frame is damaged
        for number in range(1, min(_MOST_FRAMES, MAX_PIXELS // (first.width * first.height))):
            animation.seek(number)
            if animation.size != first.size:
                break
            glimpse = _glimpse(animation)
            contrast, reached = glimpse.std(), strongest.std()
            is_same_scene = (glimpse * strongest).mean() >= _SAME_SCENE * contrast * reached
            if reached > _FAINT and (not is_same_scene or number > gained_at + _PATIENCE):
                break
            if contrast > 1.01 * reached:
                best = animation.copy()
                strongest = glimpse
                gained_at = number
    return first if opening.std() >= _FULL_STRENGTH * strongest.std() else best


def _glimpse(frame: Image.Image) -> Floats:
    """A small picture of how a frame differs from its mean, with alpha as a fourth channel."""
    small = np.asarray(frame.convert("RGBA").convert("RGBa").resize(_GLIMPSE, Image.Resampling.BOX), np.float32)
    return small - small.mean(axis=(0, 1))
