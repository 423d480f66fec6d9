"""The working copies of stored images, for searches by id."""

from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection

from coloseek_services.catalog import blobs, listing
from coloseek_services.catalog.tables import Content, State
from coloseek_services.query.examples import why_not_searchable
from coloseek_services.query.snapshots.lookups import Lookups
from coloseek_services.runtime.records import Blob
from coloseek_services.store.storage import Storage

_REMEMBERED = 128  # remote copies; a dialogue names the same few again and again


class Place(NamedTuple):
    blob: Blob
    width: int
    height: int


class WorkingCopy(NamedTuple):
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

        return self._lookups.read(find)

    def read(self, place: Place) -> WorkingCopy:
        return WorkingCopy(self._read(place.blob), place.width, place.height)
