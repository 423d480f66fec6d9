"""A JPEG's structure: where its picture ends, and the segments beside the picture."""

import io
import random
import re
from collections.abc import Iterator

from PIL import Image, ImageChops

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # not a stuffed byte, a restart or padding
_SCAN, _END, _END_MARKER = 0xDA, 0xD9, b"\xff\xd9"
_SEQUENTIAL, _PROGRESSIVE = (0xC0, 0xC1, 0xC3, 0xC9), (0xC2, 0xCA)
_COEFFICIENTS = 64  # of a block
_PADDING = bytes(256)
_METADATA = frozenset((*range(0xE0, 0xF0), 0xFE))  # application segments and comments
_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
_NEGLIGIBLE = 0.01  # the share of a picture that may be missing
_NOISE = b"".join(random.Random(n).randbytes(256).replace(b"\xff", b"") + bytes([0xFF, 0xD0 + n]) for n in range(8))
_MASK_HEAD, _MASK_PIECE = b"ColoSeek mask\0", 65_000  # a segment holds less than 64 KiB


def with_end_marker(data: bytes) -> bytes | None:
    """For a file that has none, its picture closed by one; else None. Raises OSError if whole scans are missing."""
    lacking, end = None, len(data)
    for kind, start, stop in _segments(data):
        body = data[start + 4 : stop]
        if kind == _END:
            return None
        if lacking == 0:  # something else follows the last scan, such as a phone's video clip
            end = start
            break
        if kind in (*_SEQUENTIAL, *_PROGRESSIVE):
            lacking, is_progressive = body[5] * _COEFFICIENTS, kind in _PROGRESSIVE
        elif kind == _SCAN and lacking:
            first, last, precision = body[-3:] if is_progressive else (0, _COEFFICIENTS - 1, 0)
            lacking -= 0 if precision & 0xF else body[0] * (last - first + 1)
    if lacking != 0:
        raise OSError("it ends before its last scan")
    picture = data[:end]
    return picture.rstrip(b"\0\xff" if picture.endswith(_PADDING) else b"\xff") + _END_MARKER


def check_whole(closed: bytes) -> None:
    """Raises OSError if a real part of the picture is missing: the part that changes with what follows the data."""
    plain, noisy = _decoded(closed), _decoded(closed[: -len(_END_MARKER)] + _NOISE + _END_MARKER)
    changes = ImageChops.difference(plain, noisy)
    if changed := changes.getbbox():
        width, height = changes.size
        top, row = changed[1], 16 if plain.info.get("progressive") else 2  # a row of blocks, at most
        left = (changes.crop((0, top, width, top + 1)).getbbox() or changed)[0]
        share = 1 - (top * width + left * min(row, height - top)) / (width * height)
        if share > _NEGLIGIBLE:
            raise OSError(f"it ends early, and {share:.0%} of the picture is incomplete")


def strip_metadata(data: bytes) -> bytes:
    """Drop EXIF, XMP, thumbnails, comments and whatever follows the picture."""
    kept: list[bytes] = []
    copied = 0
    for kind, start, stop in _segments(data):
        if kind == _END:
            return b"".join([*kept, data[copied:stop]])
        if kind in _METADATA:
            kept += [data[copied:start], _color_hint(data[start:stop])]
            copied = stop
    return b"".join([*kept, data[copied:]])


def mask_segments(mask: Image.Image, ground: int) -> bytes:
    """Application segments, which viewers pass over, with the gray that a picture lies on and its mask as a PNG."""
    mask.save(buffer := io.BytesIO(), "PNG")
    content = bytes([ground]) + buffer.getvalue()
    bodies = (_MASK_HEAD + content[start : start + _MASK_PIECE] for start in range(0, len(content), _MASK_PIECE))
    return b"".join(b"\xff\xe9" + (len(body) + 2).to_bytes(2) + body for body in bodies)


def carried_mask(image: Image.Image) -> tuple[Image.Image, int] | None:
    """What `mask_segments` put into a JPEG, unless an editor has resized the picture since."""
    bodies = (body for name, body in getattr(image, "applist", ()) if name == "APP9" and body.startswith(_MASK_HEAD))
    if not (content := b"".join(body[len(_MASK_HEAD) :] for body in bodies)):
        return None
    mask = Image.open(io.BytesIO(content[1:]), formats=("PNG",))
    return (mask, content[0]) if (mask.mode, mask.size) == ("L", image.size) else None


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The kind, start and stop of each segment after the start-of-image marker."""
    stop = 2
    while marker := _MARKER.search(data, stop):
        kind, body = marker[0][1], marker.end()
        stop = body if kind == _END else body + max(2, int.from_bytes(data[body : body + 2]))
        yield kind, marker.start(), stop


def _decoded(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data), formats=("JPEG",))
    if not image.info.get("progressive"):  # whose last scan holds only fine detail
        image.draft(None, (1, 1))
    return image


def _color_hint(segment: bytes) -> bytes:
    """The part of an application segment that tells a decoder whether the channels are YCbCr or RGB."""
    if segment[1] == 0xE0 and segment[4:9] == b"JFIF\x00":
        return _JFIF
    if segment[1] == 0xEE and segment[4:9] == b"Adobe" and len(segment) >= 16:
        return b"\xff\xee\x00\x0e" + segment[4:16]
    return b""
