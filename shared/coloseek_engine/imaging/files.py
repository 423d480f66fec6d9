"""Opening users' files: formats, limits, pages and dates, all read from headers without decoding any pixels."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice

import pillow_heif
from PIL import ExifTags, Image, ImageSequence, TiffImagePlugin, UnidentifiedImageError

from coloseek.errors import ColoSeekError, InvalidInputError, LimitExceededError, UnreadableImageError
from coloseek.limits import MAX_PAGES, MAX_PIXELS, MAX_SIDE, check_image_bytes, check_limit
from coloseek_engine.imaging.jpeg import is_cut_and_padded

# Pillow knows dozens more, and some of those run other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")
SIGNATURE_BYTES = 16
_NOT_A_PAGE = 0b101  # TIFF's NewSubfileType bits for a thumbnail and for a transparency mask

Image.init()
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=1)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
TiffImagePlugin.READ_LIBTIFF = True  # Pillow's own reader garbles 16-bit files stored channel by channel
warnings.filterwarnings("ignore", module=r"PIL\.")  # remarks on odd tags, in files that decode well


def sniff_format(head: bytes) -> str | None:
    """The format that a file's first SIGNATURE_BYTES announce, whatever its name says."""
    for name in FORMATS:
        accepts = Image.OPEN[name][1]
        if accepts and accepts(head[:SIGNATURE_BYTES]):
            return name
    return None


@contextmanager
def open_image(data: bytes, page: int = 0) -> Iterator[Image.Image]:
    """Open one page, counted from 0. Whatever a decoder raises inside the block becomes an UnreadableImageError."""
    check_image_bytes(len(data))
    if not data:
        raise UnreadableImageError("the file is empty")
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if page and next(islice(pages(image), page, None), None) is None:
                raise InvalidInputError(f"the file has no page {page + 1}")
            check_size(image)
            if image.format == "JPEG" and is_cut_and_padded(data):
                raise OSError("it ends in zeros, like an unfinished download")
            yield image
    except (ColoSeekError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise LimitExceededError(f"the image is over the limit of {MAX_PIXELS:,} pixels") from error
    except Exception as error:  # decoders raise nearly every type on damaged input
        raise UnreadableImageError(_cause(data, error)) from error


def check_size(image: Image.Image) -> None:
    check_limit(image.width * image.height, MAX_PIXELS, "pixels in one image")
    check_limit(max(image.size), MAX_SIDE, "pixels along one side")


def pages(image: Image.Image) -> Iterator[Image.Image]:
    """Move the image through its pages. Only a TIFF has several: an animation counts as its first frame."""
    if image.format != "TIFF":
        yield image
        return
    for number, frame in enumerate(ImageSequence.Iterator(image)):
        check_limit(number + 1, MAX_PAGES, "pages in one file")
        if number == 0 or not frame.getexif().get(ExifTags.Base.NewSubfileType, 0) & _NOT_A_PAGE:
            yield frame


def read_exif(image: Image.Image) -> Image.Exif:
    """The EXIF tags. Damaged ones count as none, since viewers still show the picture."""
    try:
        return Image.Image.getexif(image)  # PNG's own method would decode the pixels to look behind them
    except (SyntaxError, ValueError, OSError, struct.error):
        return Image.Exif()


def capture_time(image: Image.Image) -> datetime | None:
    """When the camera says the picture was taken, on the camera's own clock."""
    text = read_exif(image).get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    try:
        return datetime.strptime(str(text)[:19], "%Y:%m:%d %H:%M:%S")
    except ValueError:  # absent, or the zeros and blanks of a clock that was never set
        return None


def _cause(data: bytes, error: Exception) -> str:
    name = sniff_format(data)
    if name is None:
        return f"not an image in a supported format ({', '.join(FORMATS)})"
    if isinstance(error, UnidentifiedImageError):
        return f"the {name} header is truncated or damaged, or names a pixel layout that is not supported"
    return f"truncated or damaged {name} file: {' '.join(str(error).split())}"
