"""Removing a JPEG's metadata without touching its pixels."""

import re

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # not a stuffed byte, a restart or padding
_START, _END = b"\xff\xd8", b"\xff\xd9"
_METADATA = frozenset((*range(0xE0, 0xF0), 0xFE))  # application segments and comments
_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"


def strip_metadata(data: bytes) -> bytes:
    """Drop EXIF, XMP, thumbnails, comments and whatever follows the picture, such as a phone's video clip."""
    kept, copied, position = [_START], len(_START), len(_START)
    while (marker := _MARKER.search(data, position)) and marker[0] != _END:
        start = marker.start()
        position = marker.end() + max(2, int.from_bytes(data[start + 2 : start + 4]))
        if data[start + 1] in _METADATA:
            kept += [data[copied:start], _color_hint(data[start:position])]
            copied = position
    kept.append(data[copied : marker.end() if marker else None])
    return b"".join(kept)


def _color_hint(segment: bytes) -> bytes:
    """The part of an application segment that tells a decoder whether the channels are YCbCr or RGB."""
    if segment[1] == 0xE0 and segment[4:9] == b"JFIF\x00":
        return _JFIF
    if segment[1] == 0xEE and segment[4:9] == b"Adobe" and len(segment) >= 16:
        return b"\xff\xee\x00\x0e" + segment[4:16]
    return b""
