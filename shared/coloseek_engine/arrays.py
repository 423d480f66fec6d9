"""Named arrays, and the one file format that holds them: a JSON table of contents, then aligned raw data."""

import json
import math
import mmap
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Pixels = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]  # float32 wherever a kernel reads them

FORMAT_VERSION = 1
_MAGIC = b"COLOSEEK"
_HEADER = struct.Struct("<8sII")  # magic, format version, length of the table of contents
_ALIGNMENT = 64


class FormatError(ValueError):
    """The bytes are not an array file that this version can read."""


def pack(arrays: Arrays) -> bytes:
    """Serialize arrays so that `unpack` can use them in place."""
    contents = json.dumps({name: [array.dtype.str, array.shape] for name, array in arrays.items()}).encode()
    head = _HEADER.pack(_MAGIC, FORMAT_VERSION, len(contents)) + contents
    parts: list[bytes | memoryview] = [head, bytes(-len(head) % _ALIGNMENT)]
    for array in arrays.values():
        parts += [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, bytes(-array.nbytes % _ALIGNMENT)]
    return b"".join(parts)


def unpack(buffer: bytes | memoryview | mmap.mmap) -> Arrays:
    """Read-only views of the arrays in a packed buffer."""
    if len(buffer) < _HEADER.size or buffer[: len(_MAGIC)] != _MAGIC:
        raise FormatError("not a ColoSeek array file")
    _, version, length = _HEADER.unpack_from(buffer)
    if version > FORMAT_VERSION:
        raise FormatError(f"file format {version} is newer than format {FORMAT_VERSION}, which this ColoSeek reads")
    offset, arrays = _HEADER.size + length, {}
    try:
        for name, (dtype, shape) in json.loads(bytes(buffer[_HEADER.size : offset])).items():
            offset += -offset % _ALIGNMENT
            arrays[name] = np.frombuffer(buffer, dtype, math.prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
    except (ValueError, TypeError) as error:
        raise FormatError(f"damaged array file: {error}") from error
    return arrays


def nest(prefix: str, arrays: Arrays) -> Arrays:
    """Put arrays under `prefix/`, so that several groups share one file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def group(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `nest`."""
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


def frozen(array: Array) -> Array:
    """A contiguous read-only view. Mapped arrays are read-only, and numba would compile twice for writable ones."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
