"""The catalog and the file store together: the truth about every collection."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from coloseek.errors import InvalidInputError, PreconditionError
from coloseek_services.catalog import database, files
from coloseek_services.catalog.database import Catalog
from coloseek_services.runtime import metrics, records
from coloseek_services.runtime.files import Bytes, FileStore, FolderStore, sync_folder
from coloseek_services.runtime.records import Blob
from coloseek_services.runtime.settings import Settings

FILES_FOLDER = "files"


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

    def map(self, file: str) -> memoryview:
        """The payload of a file that `save_one` wrote."""
        return records.unframe(file, self.store.map(file))


def catalog_path(settings: Settings) -> Path:
    if settings.catalog:
        return Path(str(database.parse_url(settings.catalog.get_secret_value()).database))
    return settings.data / database.FILE_NAME


def open_storage(settings: Settings) -> Storage:
    root = _files_root(settings)
    catalog = Catalog(database.file_url(catalog_path(settings)))
    catalog.migrate()
    if not root.is_dir():
        with catalog.read() as db:
            if files.sizes(db):
                raise PreconditionError(f"the catalog names files in {root}, which is not there: is a drive unmounted?")
        root.mkdir(parents=True, exist_ok=True)
        sync_folder(root.parent)
    return Storage(catalog, FolderStore(root), settings.min_free_bytes // 4)


def _files_root(settings: Settings) -> Path:
    if not settings.files:
        return settings.data / FILES_FOLDER
    location = settings.files.get_secret_value()
    if location.startswith("file:///"):
        return Path(unquote(urlsplit(location).path))
    if "://" in location:
        raise InvalidInputError("the files' location must be a folder, or a URL like file:///path/to/folder")
    return Path(location)
