"""Reading the image files that a caller names. Only clients do: a server opens no path from a request."""

import io
import os
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from coloseek.errors import InvalidInputError, UnreadableImageError
from coloseek.limits import MAX_IMAGE_BYTES, MIB, check_image_bytes


@runtime_checkable
class _Readable(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


class _Pixels(Protocol):
    """A PIL image or a numpy array."""

    @property
    def __array_interface__(self) -> Any: ...


ImageFile = bytes | str | os.PathLike[str] | _Readable | _Pixels


def read_image(file: ImageFile) -> bytes:
    """The bytes of an image given as a path, bytes, an open file, a PIL image or an array."""
    if isinstance(file, str | os.PathLike):
        return _read_path(Path(file))
    if not is_image(file):
        raise InvalidInputError(f"an image is a path, bytes, an open file, a PIL image or an array, not {file!r:.60}")
    try:
        if isinstance(file, bytes | bytearray | memoryview):
            data = bytes(file)
        else:
            data = _read_open(file) if isinstance(file, _Readable) else _encoded(file)
    except (OSError, TypeError, ValueError) as error:
        raise UnreadableImageError(f"cannot read the {type(file).__name__}: {error}") from None
    check_image_bytes(len(data))
    return data


def is_image(value: object) -> bool:
    """Whether `read_image` takes it, and it cannot be anything else."""
    kinds = bytes, bytearray, memoryview, os.PathLike, _Readable
    return isinstance(value, kinds) or hasattr(type(value), "__array_interface__")


def _read_open(file: Any) -> bytes:
    """All of it, so that a buffer that was just written, or is used twice, needs no rewinding."""
    if isinstance(file, io.TextIOBase):
        raise ValueError('open it with "rb"')
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    data = io.BytesIO()
    while data.tell() <= MAX_IMAGE_BYTES and (piece := file.read(MIB)):
        data.write(piece)
    return data.getvalue()


def _encoded(pixels: Any) -> bytes:
    """Without loss. A PIL image keeps its rotation and its color profile, and so means what its file does."""
    import numpy as np  # the command line starts without these
    from PIL import Image

    if isinstance(pixels, np.ndarray):
        if not (pixels.size and pixels.ndim in (2, 3) and pixels.shape[2:] <= (4,)):
            raise ValueError(f"its shape is {pixels.shape}, and not (height, width) or (height, width, channels)")
        values = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
        if values.dtype not in (np.uint8, bool) and not (values.dtype == np.uint16 and values.ndim == 2):
            white = (
                65535 if values.dtype == np.uint16 else 1 if values.dtype.kind == "f" and values.max() < 1.1 else 255
            )
            if not -0.1 * white <= values.min() <= values.max() <= 1.1 * white:
                raise ValueError("its values must run from 0 to 255, or from 0.0 to 1.0")
            values = np.rint(values * (255 / white)).clip(0, 255).astype(np.uint8)
        pixels = Image.fromarray(values)
    tags = {key: pixels.info[key] for key in ("exif", "icc_profile") if pixels.info.get(key)}
    file_format = "PNG" if pixels.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16") else "TIFF"
    pixels.save(buffer := io.BytesIO(), file_format, compress_level=1, **tags)
    return buffer.getvalue()


def _read_path(path: Path) -> bytes:
    """A file past the limit is refused unread."""
    try:
        check_image_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise UnreadableImageError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise InvalidInputError(f"{str(path)!r} is not a file name") from None


def page_id(image_id: str, page: int) -> str:
    """The id of a file's page, counted from 1. The first page goes under the file's own id."""
    return image_id if page == 1 else f"{image_id}#{page}"
