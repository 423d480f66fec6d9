"""Turning what a caller adds into requests: files are read as they are needed, split into pages and batched."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from coloseek import wire
from coloseek.errors import InvalidInputError
from coloseek.limits import MIB
from coloseek.types.files import read_image
from coloseek.types.values import ItemResult, NewImage
from coloseek.v1 import query_service_pb2

Upload = query_service_pb2.NewImage | ItemResult  # the latter if the image failed before it could be sent

_BATCH_IMAGES = 128
_BATCH_BYTES = 16 * MIB
_TIFF_BYTE_ORDERS = (b"II", b"MM")


def page_id(image_id: str, page: int) -> str:
    """The id of a file's page, counted from 1. The first page goes under the file's own id."""
    return image_id if page == 1 else f"{image_id}#{page}"


def count_pages(data: bytes) -> int:
    """1 for anything but a multi-page TIFF."""
    if not data.startswith(_TIFF_BYTE_ORDERS):
        return 1
    from coloseek_engine.imaging.files import open_image, pages  # most callers never need Pillow

    with open_image(data) as image:
        return sum(1 for _ in pages(image))


def upload_batches(images: Iterable[NewImage]) -> Iterator[list[Upload]]:
    """Batches small enough to keep memory flat; a larger image travels alone."""
    batch: list[Upload] = []
    size = 0
    for image in images:
        for upload, upload_bytes in _uploads(image):
            if batch and (len(batch) == _BATCH_IMAGES or size + upload_bytes > _BATCH_BYTES):
                yield batch
                batch, size = [], 0
            batch.append(upload)
            size += upload_bytes
    if batch:
        yield batch


def _uploads(image: NewImage) -> Iterator[tuple[Upload, int]]:
    done = 0
    try:
        for page, data in _pages(image):
            yield wire.new_image_to_wire(page, data), len(data)
            done += 1
    except InvalidInputError as error:
        yield ItemResult(page_id(image.id, done + 1), error.with_traceback(None)), 0  # the traceback holds the file


def _pages(image: NewImage) -> Iterator[tuple[NewImage, bytes]]:
    data = read_image(image.file)
    if count_pages(data) == 1:
        yield image, data
        return
    from coloseek_engine.imaging.pages import split_pages

    for number, page in enumerate(split_pages(data), start=1):
        yield replace(image, id=page_id(image.id, number), metadata={**image.metadata, "page": number}), page
