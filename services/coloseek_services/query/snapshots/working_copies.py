"""The working copies of stored images, for searches by id."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection

from coloseek.errors import ColoSeekError, InvalidInputError, NotFoundError, PreconditionError
from coloseek.limits import MAX_ID_BYTES, check_limit
from coloseek_services.catalog import blobs, listing
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.tables import Content, State
from coloseek_services.query.snapshots.lookups import Lookups
from coloseek_services.runtime.records import Blob
from coloseek_services.store.storage import Storage

_REMEMBERED = 128  # remote copies; a dialogue names the same few again and again


class Place(NamedTuple):
    blob: Blob
    width: int
    height: int


@dataclass(frozen=True)
class WorkingCopy:
    data: bytes
    width: int  # of the original
    height: int


class WorkingCopies:
    def __init__(self, storage: Storage, lookups: Lookups) -> None:
        self._lookups = lookups
        self._read = lru_cache(_REMEMBERED if storage.is_remote else 0)(lambda blob: bytes(storage.read(blob)))

    def find(self, collection_id: int, image_id: str) -> Place:
        def find(db: Connection) -> Place:
            history = listing.histories(db, collection_id, [image_id]).get(image_id, [])
            write = next((write for write in history if write.state == State.LIVE), None)
            if write is None:
                raise why_not_searchable(image_id, history)
            blob = blobs.find(db, [write.version], Content.WORKING_COPY)[write.version]
            return Place(blob, write.width, write.height)

        check_limit(len(image_id.encode()), MAX_ID_BYTES, "bytes in an id")
        if "\0" in image_id:  # which not every database can be asked about
            raise InvalidInputError("an id must not contain a NUL character")
        return self._lookups.read(find)

    def read(self, place: Place) -> WorkingCopy:
        return WorkingCopy(self._read(place.blob), place.width, place.height)


def why_not_searchable(image_id: str, history: Sequence[Write]) -> ColoSeekError:
    if not history:
        return NotFoundError(f"there is no image with the id {image_id!r}")
    if history[-1].state == State.FAILED:
        return PreconditionError(f"the image {image_id!r} could not be indexed: {history[-1].failure_message}")
    return PreconditionError(f"the image {image_id!r} is still being indexed")
