"""Reading the image files that a caller names. Only clients do: a server opens no path from a request."""

import os
from pathlib import Path

from coloseek.errors import InvalidInputError, UnreadableImageError
from coloseek.limits import check_image_bytes

ImageFile = bytes | str | os.PathLike[str]


def read_image(file: ImageFile) -> bytes:
    """The bytes of an image given as bytes or as a path. A file past the limit is refused unread."""
    if isinstance(file, bytes):
        check_image_bytes(len(file))
        return file
    if not isinstance(file, str | os.PathLike):
        raise InvalidInputError(f"an image is a file's name or its bytes, not {file!r:.60}")
    path = Path(file)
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
