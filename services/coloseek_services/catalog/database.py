"""The connection to the catalog: transactions, errors and the format version."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from coloseek.errors import DataLossError, InvalidInputError, OverloadedError, PreconditionError, UnavailableError

FORMAT_VERSION = 1  # the newest migration
FILE_NAME = "catalog.sqlite"
_BUSY_SECONDS = 30


class Catalog:
    def __init__(self, url: URL) -> None:
        self._engine = create_engine(url, pool_size=8, max_overflow=-1, pool_use_lifo=True, hide_parameters=True)
        event.listen(self._engine, "connect", _configure_sqlite)
        self._writing = threading.Lock()  # SQLite's own lock makes waiting threads sleep and poll
        self._committed = threading.Condition()
        self.commits = 0

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one moment and waits for no writer."""
        with _translated(), self._engine.connect() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends, or undone if it raises."""
        with self._writing, _translated(), self._engine.connect() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()
        with self._committed:
            self.commits += 1
            self._committed.notify_all()

    def await_commit(self, seen: int, timeout: float) -> None:
        """Returns once `commits` has passed `seen`. Other processes' commits are left to the timeout."""
        with self._committed:
            self._committed.wait_for(lambda: self.commits > seen, timeout)

    def migrate(self) -> None:
        """Brings the tables up to date, and refuses those of a newer ColoSeek."""
        with self.read() as db:
            found = _format_version(db)
        if found > FORMAT_VERSION:
            raise PreconditionError(
                f"the catalog has format {found}, and this ColoSeek reads up to {FORMAT_VERSION}: upgrade it"
            )
        if found < FORMAT_VERSION:
            from alembic import command, config  # slow to import, and seldom needed

            with self.write() as db:
                settings = config.Config(attributes={"connection": db})
                settings.set_main_option("script_location", "coloseek_services.catalog:migrations")
                command.upgrade(settings, "head")

    def copy_to(self, path: Path) -> None:
        """Writes the catalog, as of one moment, to a new SQLite file."""
        with _translated(), self._engine.connect() as db:
            db.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def close(self) -> None:
        self._engine.dispose()


def file_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def parse_url(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.drivername != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InvalidInputError("the catalog's URL must look like sqlite:////path/to/catalog.sqlite")
    return parsed


def _format_version(db: Connection) -> int:
    if not inspect(db).has_table("alembic_version"):
        return 0
    return int(db.scalar(text("SELECT version_num FROM alembic_version")) or 0)


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # transactions are begun by hand, so that reads get one too
    for pragma in (
        f"busy_timeout = {_BUSY_SECONDS * 1000}",
        "journal_mode = WAL",
        "synchronous = FULL",
        "foreign_keys = ON",
        "secure_delete = FAST",
    ):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        name = getattr(error.orig, "sqlite_errorname", "")
        if name == "SQLITE_FULL":
            raise OverloadedError("the catalog's disk is full") from error
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DataLossError(f"the catalog is damaged ({error.orig}): restore a backup") from error
        if isinstance(error, OperationalError):
            raise UnavailableError(f"the catalog is unavailable: {error.orig}") from error
        raise
