"""A consistent copy of the catalog and the files, taken while writes go on. The copy is a data folder."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, insert, select, text

from coloseek.client.local import SERVER_LOCK
from coloseek.errors import DataLossError, PreconditionError, UnavailableError
from coloseek_services.catalog import database, dialects, files, tables
from coloseek_services.catalog.database import Catalog
from coloseek_services.runtime.files import FolderStore, sync_folder
from coloseek_services.store.storage import FILES_FOLDER, Storage
from coloseek_services.store.verification import check_file

_ROUNDS = 10
_ROWS_AT_ONCE = 2_000


@dataclass(frozen=True, slots=True)
class Backup:
    files: int
    bytes: int
    damage: list[str]


def back_up(source: Storage, folder: Path) -> Backup:
    """The catalog gets its name last, so an unfinished backup cannot be mistaken for one."""
    if folder.exists() and any(folder.iterdir()):
        raise PreconditionError(f"{folder} is not empty")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    (folder / FILES_FOLDER).mkdir()
    draft = folder / "unfinished.sqlite"
    store = FolderStore(folder / FILES_FOLDER)
    copied: set[str] = set()
    for _ in range(_ROUNDS):
        draft.unlink(missing_ok=True)
        with closing(Catalog(dialects.file_url(draft))) as catalog:
            _copy_tables(source.catalog, catalog)
            with catalog.read() as db:
                sizes = files.sizes(db)
            if not _copy_files(source, store, sizes.keys() - copied, copied):
                continue
            checks = (check_file(Storage(catalog, store), name, size) for name, size in sizes.items())
            damage = [found.cause for found in checks if found]
        for name in copied - sizes.keys():
            store.delete(name)
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.rename(folder / database.FILE_NAME)
        (folder / SERVER_LOCK).touch()  # by which commands know a data folder
        sync_folder(folder)
        return Backup(len(sizes), sum(sizes.values()), damage)
    raise UnavailableError("files are replaced faster than they can be copied: raise COLOSEEK_GRACE_SECONDS")


def _copy_tables(source: Catalog, target: Catalog) -> None:
    """As of one moment, from either kind of database into a new SQLite file."""
    target.migrate()
    with source.read() as old, target.write() as new:
        dialects.take_time(old)
        new.execute(text("PRAGMA defer_foreign_keys = ON"))  # a collection comes before its successor
        for table in tables.schema.sorted_tables:
            for rows in old.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
                new.execute(insert(table), [dict(zip(table.c.keys(), row, strict=True)) for row in rows])
        # The newest versions may have been deleted, and must not be given out again.
        last = new.scalar(select(func.max(tables.collections.c.last_version))) or 0
        new.execute(text("DELETE FROM sqlite_sequence WHERE name = 'images'"))
        new.execute(text("INSERT INTO sqlite_sequence VALUES ('images', :last)"), {"last": last})


def _copy_files(source: Storage, target: FolderStore, names: set[str], copied: set[str]) -> bool:
    """False if a file was cleaned up first, in which case a newer catalog no longer needs it."""
    missing = set()
    for name in names:
        try:
            target.write(name, [source.store.map_original(name)])
            copied.add(name)
        except DataLossError:
            missing.add(name)
    with source.catalog.read() as db:
        return missing <= files.sizes(db).keys()  # then they are lost, and the check will say so
