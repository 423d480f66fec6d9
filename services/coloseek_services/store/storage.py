"""The catalog and the file store together: the truth about every collection."""

import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sqlalchemy import URL

from coloseek.errors import DataLossError, InvalidInputError, NotFoundError, PreconditionError
from coloseek.limits import MIB
from coloseek_services.catalog import database, dialects, files
from coloseek_services.catalog.database import Catalog
from coloseek_services.runtime import metrics, records
from coloseek_services.runtime.files import Bytes, FileStore, FolderStore
from coloseek_services.runtime.records import Blob
from coloseek_services.runtime.settings import Settings

FILES_FOLDER = "files"
_OWN_NAME = re.compile(r"[0-9a-f]{32}\.[a-z]+")
_RUN_BYTES = 8 * MIB


@dataclass(frozen=True, slots=True)
class Storage:
    catalog: Catalog
    store: FileStore
    reserve: int = 0  # bytes that no file may take, so that the catalog can always record deletes and clean up
    is_remote: bool = False  # the catalog or the files are across a network

    def save(self, collection_id: int, payloads: Mapping[str, Sequence[Bytes]]) -> dict[str, list[Blob]]:
        """Writes and syncs one new file for each kind of payload. A later transaction may name them."""
        names = {kind: f"{uuid.uuid4().hex}.{kind}" for kind, group in payloads.items() if group}
        blobs = {kind: records.lay_out(names.get(kind, ""), group) for kind, group in payloads.items()}
        if sizes := {name: sum(blob.length for blob in blobs[kind]) for kind, name in names.items()}:
            self.store.require_room(sum(sizes.values()) + self.reserve)
            with self.catalog.write() as db:
                files.reserve(db, collection_id, sizes)
            with metrics.ingest_stage("save"):
                for kind, name in names.items():
                    self.store.write(name, records.frame(payloads[kind]))
            with self.catalog.read() as db:
                lapsed = files.lapsed(db, sizes)
            for name in lapsed:  # the clean-up came before the file did, and will not come again
                self.store.delete(name)
        return blobs

    def save_one(self, collection_id: int, kind: str, payload: Bytes) -> str:
        return self.save(collection_id, {kind: [payload]})[kind][0].file

    def read(self, blob: Blob) -> memoryview:
        return records.unframe(blob.file, self.store.read(blob.file, blob.offset, blob.length))

    def read_each(self, blobs: Iterable[Blob]) -> Iterator[memoryview | DataLossError]:
        """For jobs. Neighbors are read together, since a request to a bucket takes as long as extracting an image."""
        for run in records.runs(blobs, _RUN_BYTES):
            start, last = run[0].offset, run[-1]
            try:
                content = memoryview(self.store.read(last.file, start, last.offset + last.length - start, patient=True))
            except DataLossError as error:
                yield from [error] * len(run)
                continue
            for blob in run:
                try:
                    yield records.unframe(blob.file, content[blob.offset - start :][: blob.length])
                except DataLossError as error:
                    yield error

    def read_all(self, blobs: Iterable[Blob]) -> list[memoryview]:
        payloads = []
        for payload in self.read_each(blobs):
            if isinstance(payload, DataLossError):
                raise payload
            payloads.append(payload)
        return payloads

    def map(self, file: str) -> memoryview:
        """The payload of a file that `save_one` wrote. A damaged copy in the cache is fetched again."""
        try:
            return records.unframe(file, self.store.map(file))
        except DataLossError:
            if not self.store.evict(file):
                raise
        return records.unframe(file, self.store.map(file))


def catalog_url(settings: Settings) -> URL:
    if settings.catalog:
        return dialects.parse_url(settings.catalog.get_secret_value())
    return dialects.file_url(settings.data / database.FILE_NAME)


def open_storage(settings: Settings, to_fill: bool = False) -> Storage:
    """SQLite is migrated on the spot. PostgreSQL is not, since older processes may still be using it.

    An empty catalog beside stored files is refused, unless it is opened `to_fill` it from a backup.
    """
    catalog = Catalog(catalog_url(settings))
    store = _open_store(settings)
    if catalog.is_remote and not settings.files:  # each machine would take the others' files for lost
        raise InvalidInputError("with PostgreSQL, set COLOSEEK_FILES to a bucket or a folder that all processes share")
    if not to_fill:
        _refuse_lost_catalog(catalog, store)
    if not catalog.is_remote:
        catalog.migrate()
    elif (found := catalog.format_version()) < database.FORMAT_VERSION:
        state = f"format {found}" if found else "no tables"
        raise PreconditionError(f"the catalog has {state}: run `coloseek migrate`")
    with catalog.read() as db:
        has_files = files.are_any_named(db)
    if not store.exists():
        if has_files:
            raise PreconditionError(
                f"the catalog names files in {store}, which is not there: is it mistyped, or a drive unmounted?"
            )
        store.create()
    is_remote = catalog.is_remote or not isinstance(store, FolderStore)
    return Storage(catalog, store, settings.min_free_bytes // 4, is_remote)


def open_existing(settings: Settings) -> Storage:
    """For commands that should not leave a new catalog behind when a path is mistyped."""
    url = catalog_url(settings)
    if url.drivername == "sqlite" and not Path(str(url.database)).exists():
        raise NotFoundError(f"there is no catalog at {url.database}")
    return open_storage(settings)


def _refuse_lost_catalog(catalog: Catalog, store: FileStore) -> None:
    def is_empty() -> bool:
        if not catalog.format_version():
            return True
        with catalog.read() as db:
            return not files.are_any_known(db)

    # Asked again, since another process may have stored the first file meanwhile.
    if is_empty() and store.exists() and any(map(_OWN_NAME.fullmatch, store.names())) and is_empty():
        catalog.close()
        raise PreconditionError(
            f"the catalog is missing or empty, but {store} holds stored files. Put the catalog back, or restore a "
            "backup: the labels and metadata are only there. To start afresh, move those files away"
        )


def _open_store(settings: Settings) -> FileStore:
    if not settings.files:
        return FolderStore(settings.data / FILES_FOLDER)
    location = settings.files.get_secret_value().strip()
    if location.startswith("s3://"):
        from coloseek_services.runtime.bucket import BucketStore  # slow to import
        from coloseek_services.runtime.disk_cache import DiskCache

        return BucketStore(location, DiskCache(settings.cache or settings.data / "cache", settings.cache_bytes))
    if location.startswith("file:///"):
        return FolderStore(Path(unquote(urlsplit(location).path)))
    if "://" in location:
        raise InvalidInputError("the files' location must be a folder, file:///path/to/folder or s3://BUCKET/PREFIX")
    return FolderStore(Path(location))
