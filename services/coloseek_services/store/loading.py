"""Stored files as the library's objects."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from coloseek.errors import DataLossError, PreconditionError
from coloseek_engine.arrays import Arrays, FormatError, Pixels, unpack
from coloseek_engine.imaging.decode import read_working_copy
from coloseek_engine.model import Model
from coloseek_engine.recipe import Recipe
from coloseek_engine.segment import Segment
from coloseek_services.catalog import blobs, collections, ingest
from coloseek_services.catalog.tables import Content
from coloseek_services.runtime import metrics
from coloseek_services.store.storage import Storage


@lru_cache(maxsize=8)
def load_model(storage: Storage, file: str) -> Model:
    return Model(_load_arrays(storage, file))


def load_segment(storage: Storage, file: str) -> Segment:
    return Segment(_load_arrays(storage, file))


def load_pictures(storage: Storage, collection_id: int, versions: Sequence[int]) -> Iterator[tuple[int, Pixels]]:
    """The working copies of the writes that are still there. A write whose copy is damaged is recorded as failed."""
    with storage.catalog.read() as db:
        copies = blobs.find(db, versions, Content.WORKING_COPY)
    kept = [version for version in versions if version in copies]
    for version, data in zip(kept, storage.read_each(copies[version] for version in kept), strict=True):
        if isinstance(data, DataLossError):
            with storage.catalog.write() as db:
                collections.lock(db, collection_id)
                failed = ingest.fail(db, collection_id, version, Content.WORKING_COPY, copies[version], data)
            metrics.IMAGES.labels("failed").inc(failed)
        else:
            yield version, read_working_copy(bytes(data))


def load_windows(storage: Storage, versions: Sequence[int], recipe: Recipe) -> Iterator[Arrays | None]:
    """What extraction left of each write; None if that is gone, damaged, or of another format or recipe."""
    with storage.catalog.read() as db:
        stored = blobs.find(db, versions, Content.WINDOWS)
    payloads = storage.read_each(stored[version] for version in versions if version in stored)
    for version in versions:
        arrays = None
        if version in stored and not isinstance(payload := next(payloads), DataLossError):
            with suppress(FormatError):
                arrays = unpack(payload)
        yield arrays if arrays and Recipe.from_arrays(arrays) == recipe else None


def _load_arrays(storage: Storage, file: str) -> Arrays:
    try:
        return unpack(storage.map(file))
    except DataLossError as error:
        raise DataLossError(f"{error}; `coloseek rebuild` makes the index anew") from error
    except FormatError as error:
        raise PreconditionError(f"stored file {file}: {error}") from error
