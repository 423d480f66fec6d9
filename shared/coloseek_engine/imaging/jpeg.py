"""A JPEG's structure, read without decoding its pixels."""

import re
from collections.abc import Iterator

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # not a stuffed byte, a restart or padding
_END = 0xD9
_PADDING = bytes(256)
_METADATA = frozenset((*range(0xE0, 0xF0), 0xFE))  # application segments and comments
_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"


def strip_metadata(data: bytes) -> bytes:
    """Drop EXIF, XMP, thumbnails, comments and whatever follows the picture, such as a phone's video clip."""
    kept: list[bytes] = []
    copied = 0
    for kind, start, stop in _segments(data):
        if kind == _END:
            return b"".join([*kept, data[copied:stop]])
        if kind in _METADATA:
            kept += [data[copied:start], _color_hint(data[start:stop])]
            copied = stop
    return b"".join([*kept, data[copied:]])


def is_cut_and_padded(data: bytes) -> bool:
    """Whether zeros stand where the rest of the picture should be. The decoder would make up pixels from them."""
    return data.endswith(_PADDING) and all(kind != _END for kind, _, _ in _segments(data))


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The kind, start and stop of each segment after the start-of-image marker."""
    stop = 2
    while marker := _MARKER.search(data, stop):
        kind, body = marker[0][1], marker.end()
        stop = body if kind == _END else body + max(2, int.from_bytes(data[body : body + 2]))
        yield kind, marker.start(), stop


def _color_hint(segment: bytes) -> bytes:
    """The part of an application segment that tells a decoder whether the channels are YCbCr or RGB."""
    if segment[1] == 0xE0 and segment[4:9] == b"JFIF\x00":
        return _JFIF
    if segment[1] == 0xEE and segment[4:9] == b"Adobe" and len(segment) >= 16:
        return b"\xff\xee\x00\x0e" + segment[4:16]
    return b""
