"""The connection to the catalog: transactions, errors and the format version."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from sqlalchemy import URL, Connection, exc, inspect, text

from coloseek.errors import PreconditionError, UnavailableError
from coloseek_services.catalog import dialects

FORMAT_VERSION = 2  # the newest migration
FILE_NAME = "catalog.sqlite"
_MIGRATION_LOCK = 1
_VERSION_TABLE = "coloseek_version"


class Catalog:
    def __init__(self, url: URL) -> None:
        self._engine = dialects.open_engine(url)
        self._begin = dialects.BEGINNINGS[self._engine.name]
        self.is_remote = self._engine.name != "sqlite"
        # SQLite's own lock makes waiting threads sleep and poll.
        self._writing = nullcontext() if self.is_remote else threading.Lock()
        self._committed = threading.Condition()
        self.commits = 0

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one moment and waits for no writer."""
        with self._translated(), self._begun(self._begin.read) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends. After UnavailableError it may be, too."""
        with self._writing, self._translated(), self._begun(self._begin.write) as db:
            yield db
            db.commit()
        with self._committed:
            self.commits += 1
            self._committed.notify_all()

    @contextmanager
    def own_connection(self) -> Iterator[Any]:
        """The driver's, outside the pool and any transaction."""
        connection = self._engine.raw_connection()
        driver: Any = connection.driver_connection
        connection.detach()
        try:
            yield driver
        finally:
            connection.invalidate()  # or the pool would roll back, and log a traceback if the server has gone
            driver.close()

    def await_commit(self, seen: int, timeout: float) -> None:
        """Returns once `commits` has passed `seen`. Other processes' commits are left to the timeout."""
        with self._committed:
            self._committed.wait_for(lambda: self.commits > seen, timeout)

    def format_version(self) -> int:
        """Zero if there are no tables. Refuses those of a newer ColoSeek."""
        with self.read() as db:
            found = _format_version(db)
        if found > FORMAT_VERSION:
            raise PreconditionError(
                f"the catalog has format {found}, and this ColoSeek reads up to {FORMAT_VERSION}: upgrade it"
            )
        return found

    def migrate(self) -> None:
        """Brings the tables up to date in one transaction. Several processes may try at once."""
        if self.format_version() == FORMAT_VERSION:
            return
        from alembic import command, config  # slow to import, and seldom needed

        with self.write() as db:
            dialects.take_time(db)
            dialects.take_turn(db, _MIGRATION_LOCK)
            settings = config.Config(attributes={"connection": db, "version_table": version_table(db)})
            settings.set_main_option("script_location", "coloseek_services.catalog:migrations")
            command.upgrade(settings, "head")

    def close(self) -> None:
        self._engine.dispose()

    def _begun(self, begin: str, again: bool = True) -> Connection:
        """A pooled connection may have died with its server. Finding that out renews the whole pool."""
        db = self._engine.connect()
        try:
            db.exec_driver_sql(begin)
        except BaseException as error:
            db.close()
            if again and isinstance(error, exc.DBAPIError) and error.connection_invalidated:
                return self._begun(begin, again=False)
            raise
        return db

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except exc.TimeoutError as error:
            raise UnavailableError("the catalog is unavailable: every connection to it is busy") from error
        except exc.DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) == "25006":  # read-only: new connections find the new primary
                self._engine.dispose()
            if meaning := dialects.meaning_of(error):
                raise meaning from error
            raise


def version_table(db: Connection) -> str:
    """Alembic's usual table may be the host's. It is ours in a catalog that the first release made."""
    has = inspect(db).has_table
    return "alembic_version" if has("placements") and not has(_VERSION_TABLE) else _VERSION_TABLE


def _format_version(db: Connection) -> int:
    if not inspect(db).has_table(table := version_table(db)):
        return 0
    return int(db.scalar(text(f"SELECT version_num FROM {table}")) or 0)
