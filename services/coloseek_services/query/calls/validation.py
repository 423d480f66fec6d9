"""Checks on what callers send. Each raises an InvalidInputError that names the cause."""

from collections.abc import Sized

from coloseek import limits
from coloseek.errors import InvalidInputError, UnreadableImageError
from coloseek.limits import check_limit
from coloseek.v1.image_pb2 import Origin
from coloseek.v1.query_service_pb2 import NewImage


def check_batch(items: Sized) -> None:
    check_limit(len(items), limits.MAX_BATCH_ITEMS, "items in one batch")


def check_text(text: str, what: str, limit: int = limits.MAX_ID_BYTES) -> None:
    check_limit(len(text.encode()), limit, f"bytes in {what}")
    if "\0" in text:  # which not every database can store
        raise InvalidInputError(f"{what} must not contain a NUL character")


def check_id(image_id: str) -> None:
    if not image_id:
        raise InvalidInputError("an id must not be empty")
    check_text(image_id, "an id")


def check_origin(origin: Origin) -> None:
    check_text(origin.source, "a source", limits.MAX_SOURCE_BYTES)
    check_text(origin.fingerprint, "a fingerprint")
    check_text(origin.location, "a location", limits.MAX_SOURCE_BYTES)


def check_new_image(image: NewImage, size: int) -> None:
    check_id(image.id)
    check_origin(image.origin)
    if image.all_pages and image.page:
        raise InvalidInputError("give either a page or all_pages")
    if not size:
        raise UnreadableImageError("the file is empty")
    limits.check_image_bytes(size)
