"""Turning what a caller adds into requests: files are read as they are needed, and batched."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap
from typing import Any

from coloseek import wire
from coloseek.errors import InvalidInputError
from coloseek.limits import MIB
from coloseek.types.files import is_image, read_image
from coloseek.types.values import ItemResult, NewImage
from coloseek.v1 import query_service_pb2

Upload = query_service_pb2.NewImage | ItemResult  # the latter if the image failed before it could be sent

_BATCH_IMAGES = 128
_BATCH_BYTES = 16 * MIB


def new_images(images: Any) -> Iterator[NewImage]:
    """From any of the forms that `add` takes."""
    if isinstance(images, Mapping):
        yield from starmap(NewImage, images.items())
        return
    is_lone = isinstance(images, str) or is_image(images) or not isinstance(images, Iterable)
    for image in [images] if is_lone else images:
        if isinstance(image, str | os.PathLike):
            image = NewImage(os.fspath(image), image)
        if not isinstance(image, NewImage):
            raise InvalidInputError(
                f'a {type(image).__name__} has no id; write add({{"ID": image}}) or add([NewImage("ID", image)])'
            )
        yield image


def upload_batches(images: Iterable[NewImage]) -> Iterator[list[Upload]]:
    """Batches small enough to keep memory flat; a larger image travels alone."""
    batch: list[Upload] = []
    size = 0
    for upload, upload_bytes in map(_upload, images):
        if batch and (len(batch) == _BATCH_IMAGES or size + upload_bytes > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(upload)
        size += upload_bytes
    if batch:
        yield batch


def _upload(image: NewImage) -> tuple[Upload, int]:
    try:
        data = read_image(image.file)
        return wire.new_image_to_wire(image, data), len(data)
    except InvalidInputError as error:
        return ItemResult(image.id, error.with_traceback(None)), 0  # the traceback holds the file
