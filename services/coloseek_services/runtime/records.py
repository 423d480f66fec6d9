"""The format of every stored file: records end to end, each with a format version and a checksum.

Many images share one file, so that a batch costs one sync. Payloads begin at multiples of 64 bytes, so that arrays
in a mapped file are aligned.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from xxhash import xxh3_64_intdigest

from coloseek.errors import DataLossError, PreconditionError
from coloseek_services.runtime.files import Bytes

FORMAT_VERSION = 1
_MAGIC = b"ColoSeek"
_ALIGNMENT = 64
_HEADER = struct.Struct("<8sIQQ36x")  # magic, format version, payload length, checksum


@dataclass(frozen=True, slots=True)
class Blob:
    """Where one record lies, with its header and padding."""

    file: str
    offset: int
    length: int


def lay_out(file: str, payloads: Iterable[Bytes]) -> list[Blob]:
    """Where `frame` will put each payload."""
    blobs, offset = [], 0
    for payload in payloads:
        blobs.append(Blob(file, offset, _record_length(len(payload))))
        offset += blobs[-1].length
    return blobs


def runs(blobs: Iterable[Blob], limit: int) -> Iterator[list[Blob]]:
    """The blobs in their order, in groups that each lie within `limit` bytes of one file, or are one blob."""
    run: list[Blob] = []
    for blob in blobs:
        if (
            run
            and blob != run[-1]
            and not (blob.file == run[0].file and run[-1].offset < blob.offset <= run[0].offset + limit - blob.length)
        ):
            yield run
            run = []
        run.append(blob)
    if run:
        yield run


def frame(payloads: Iterable[Bytes]) -> Iterator[Bytes]:
    for payload in payloads:
        yield _HEADER.pack(_MAGIC, FORMAT_VERSION, len(payload), xxh3_64_intdigest(payload, FORMAT_VERSION))
        yield payload
        yield bytes(-len(payload) % _ALIGNMENT)


def unframe(file: str, record: Bytes) -> memoryview:
    """The checked payload of the record that these bytes begin with."""
    if len(record) < _HEADER.size:
        raise DataLossError(f"stored file {file} is cut short")
    magic, version, length, checksum = _HEADER.unpack_from(record)
    payload = memoryview(record)[_HEADER.size : _HEADER.size + length]
    if magic == _MAGIC and len(payload) < length:
        raise DataLossError(f"stored file {file} is cut short")
    # The version seeds the checksum, so that a flipped bit in it is not taken for a newer format.
    if magic != _MAGIC or xxh3_64_intdigest(payload, version) != checksum:
        raise DataLossError(f"stored file {file} does not match its checksum")
    if version > FORMAT_VERSION:
        raise PreconditionError(
            f"stored file {file} has format {version}, and this ColoSeek reads up to {FORMAT_VERSION}: upgrade it"
        )
    return payload


def _record_length(payload_length: int) -> int:
    return _HEADER.size + payload_length + -payload_length % _ALIGNMENT
