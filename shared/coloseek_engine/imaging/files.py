"""Opening users' files: which reader takes a file, and why a file cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib import import_module
from types import ModuleType

from PIL import Image, UnidentifiedImageError

from coloseek.errors import ColoSeekError, InvalidInputError, LimitExceededError, UnreadableImageError
from coloseek.limits import MAX_PIXELS, check_image_bytes
from coloseek_engine.imaging import rasters
from coloseek_engine.imaging.page import Page

FORMATS = (*rasters.FORMATS, "PDF")
SIGNATURE_BYTES = 16
_PAGED = ("TIFF", "PDF")


def sniff_format(head: bytes) -> str | None:
    """The format that a file's first SIGNATURE_BYTES announce, whatever its name says."""
    head = head[:SIGNATURE_BYTES]
    return "PDF" if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-") else rasters.sniff_format(head)


def may_have_pages(head: bytes) -> bool:
    return sniff_format(head) in _PAGED


def count_pages(data: bytes) -> int:
    """1 for anything but a TIFF or a PDF."""
    if not may_have_pages(data):
        return 1
    with _reading(data):
        return int(_paged_reader(data).count_pages(data))


@contextmanager
def open_image(data: bytes, page: int = 0) -> Iterator[Page]:
    """Open one page, counted from 0. Whatever a decoder raises inside the block becomes an UnreadableImageError."""
    with _reading(data):
        if may_have_pages(data):
            opened = _paged_reader(data).open_page(data, page)
        else:
            opened = None if page else rasters.open_page(data)
        if opened is None:
            raise InvalidInputError(f"the file has no page {page + 1}")
        yield opened


def capture_time(data: bytes) -> datetime | None:
    """When the camera says the picture was taken, on the camera's own clock."""
    if sniff_format(data) == "PDF":
        return None
    with open_image(data) as page:
        return page.taken


def _paged_reader(data: bytes) -> ModuleType:
    """Their libraries are slow to load, and most collections hold neither format."""
    return import_module(f"{__package__}.{str(sniff_format(data)).lower()}")


@contextmanager
def _reading(data: bytes) -> Iterator[None]:
    check_image_bytes(len(data))
    if not data:
        raise UnreadableImageError("the file is empty")
    try:
        yield
    except (ColoSeekError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise LimitExceededError(f"the image is over the limit of {MAX_PIXELS:,} pixels") from error
    except Exception as error:  # decoders raise nearly every type on damaged input
        raise UnreadableImageError(_cause(data, error)) from error


def _cause(data: bytes, error: Exception) -> str:
    name = sniff_format(data)
    if name is None:
        return f"not an image in a supported format ({', '.join(FORMATS)})"
    if isinstance(error, UnidentifiedImageError):
        return f"the {name} header is truncated or damaged, or names a pixel layout that is not supported"
    return f"truncated or damaged {name} file: {' '.join(str(error).split())}"
