"""What differs between SQLite and PostgreSQL: URLs, connections, transactions, lists of values and errors."""

import json
import re
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import (
    URL,
    Boolean,
    ColumnElement,
    Connection,
    Dialect,
    Engine,
    TypeDecorator,
    bindparam,
    create_engine,
    event,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType

from coloseek.errors import (
    ColoSeekError,
    DataLossError,
    InvalidInputError,
    OverloadedError,
    PreconditionError,
    UnavailableError,
)

_BUSY_SECONDS = 30
# libpq's options, which a URL may override. Without them, a server that has vanished is waited for for minutes.
_CONNECTION_DEFAULTS = {
    "connect_timeout": "2",
    "tcp_user_timeout": "5000",
    "keepalives_idle": "2",
    "keepalives_interval": "1",
    "target_session_attrs": "read-write",
    "application_name": "coloseek",
    "client_encoding": "utf8",
}
_SEVERAL_HOSTS = re.compile(
    r"(?P<user>postgres[^/]*//(?:[^@/]*@)?)(?P<hosts>[^@/?]+,[^@/?]+)(?P<database>/[^@?]*)?(?:\?(?P<options>.*))?"
)
_LOCK_SPACE = 0x436F6C6F  # keeps the advisory locks apart from other programs'


@dataclass(frozen=True, slots=True)
class Beginnings:
    read: str
    write: str


BEGINNINGS = {
    "sqlite": Beginnings("BEGIN", "BEGIN IMMEDIATE"),
    # A writer locks its collection's row, and each statement after that must see what the last holder committed.
    # It draws its versions under that lock too, so a collection's versions are committed in their order.
    "postgresql": Beginnings(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = '120s'",
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = '120s'; SET LOCAL lock_timeout = '10s';"
        "SET LOCAL idle_in_transaction_session_timeout = '30s'",  # a frozen process must not keep the lock
    ),
}


def file_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def parse_url(url: str) -> URL:
    try:
        parsed = make_url(_hosts_as_options(url.strip()))
    except (ArgumentError, ValueError):
        parsed = URL.create("")
    if parsed.drivername == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed
    # After an unescaped @ in the password, the rest of it would be quoted in errors as the host or the database.
    is_misread = "@" in f"{parsed.host}{parsed.database}"
    if parsed.drivername in ("postgresql", "postgres", "postgresql+psycopg") and not is_misread:
        return parsed.set(drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **parsed.query})
    raise InvalidInputError(
        "the catalog's URL must look like sqlite:////path/to/catalog.sqlite or "
        "postgresql://USER:PASSWORD@HOST/DATABASE, with any @ in the password written as %40"
    )


def _hosts_as_options(url: str) -> str:
    """libpq takes HOST:PORT,HOST:PORT where SQLAlchemy takes ?host=HOST,HOST&port=PORT,PORT."""
    if not (parts := _SEVERAL_HOSTS.fullmatch(url)):
        return url
    places = [urlsplit(f"//{it}") for it in parts["hosts"].split(",")]
    hosts = ",".join(it.hostname or "" for it in places)
    ports = ",".join(str(it.port or 5432) for it in places)
    return f"{parts['user']}{parts['database'] or '/'}?host={hosts}&port={ports}&{parts['options'] or ''}"


def open_engine(url: URL) -> Engine:
    """Transactions are begun by hand, so that reads get one too."""
    pool: dict[str, Any] = {"pool_size": 8, "pool_use_lifo": True, "hide_parameters": True}
    if url.drivername == "sqlite":
        if sqlite3.sqlite_version_info < (3, 35):  # for RETURNING
            raise PreconditionError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and ColoSeek needs 3.35: use a newer build"
            )
        engine = create_engine(url, max_overflow=-1, **pool)
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    # A prepared plan would date from when the tables were empty, and a pooler may not carry it along.
    driver = {"autocommit": True, "prepare_threshold": None}
    return create_engine(url, max_overflow=8, pool_timeout=5, connect_args=driver, **pool)


def take_turn(db: Connection, lock: int) -> None:
    """Orders this transaction with the others that take this lock. SQLite has one writer at a time anyway."""
    if db.dialect.name == "postgresql":
        db.execute(text("SELECT pg_advisory_xact_lock(:space, :lock)"), {"space": _LOCK_SPACE, "lock": lock})


def take_time(db: Connection) -> None:
    """For a transaction whose work grows with a collection."""
    if db.dialect.name == "postgresql":
        db.exec_driver_sql("SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0")


def meaning_of(error: DBAPIError) -> ColoSeekError | None:
    """None for an error that is a fault in this program."""
    code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None) or ""
    cause = str(error.orig).strip().partition("\n")[0]
    if code in ("SQLITE_FULL", "53100"):
        return OverloadedError("the catalog's disk is full")
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001", "XX002")):
        return DataLossError(f"the catalog is damaged ({cause}): restore a backup")
    if code == "42P07":
        return PreconditionError(
            f"another program's table is in the way ({cause}): use a database or schema of its own"
        )
    if code == "42501":
        return PreconditionError(f"the catalog's user lacks a right: {cause}")
    if cause.startswith("invalid connection option"):
        return InvalidInputError(f"the catalog's URL has an {cause}")
    # Class 25 holds a transaction that idled too long, and a server that has turned into a standby.
    if isinstance(error, OperationalError) or error.connection_invalidated or code.startswith("25"):
        return UnavailableError(f"the catalog is unavailable: {cause}")
    return None


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None
    for pragma in (
        f"busy_timeout = {_BUSY_SECONDS * 1000}",
        "journal_mode = WAL",
        "synchronous = FULL",
        "foreign_keys = ON",
        "secure_delete = FAST",
    ):
        connection.execute(f"PRAGMA {pragma}")


def among(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """`column IN (values)`, with all the values in the one parameter of this name, since parameters are limited."""
    return _Among(column, bindparam(name, type_=_Values())).as_comparison(1, 2)


class _Values(TypeDecorator[Collection[Any]]):
    impl, cache_ok = NullType, True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        # PostgreSQL refuses even to look for a text with NUL in it, and none is ever stored.
        values = [it for it in value if not (isinstance(it, str) and "\0" in it)]
        return json.dumps(values) if dialect.name == "sqlite" else values


class _Among(FunctionElement[bool]):
    type, inherit_cache = Boolean(), True


@compiles(_Among, "sqlite")
def _for_sqlite(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({values}))"


@compiles(_Among, "postgresql")
def _for_postgresql(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    kind = "TEXT" if next(iter(element.clauses)).type.python_type is str else "BIGINT"
    return f"{column} = ANY({values}::{kind}[])"
