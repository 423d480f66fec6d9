"""Collections: finding, locking, creating and dropping them."""

import re
import time
from dataclasses import dataclass

from sqlalchemy import Connection, Executable, bindparam, delete, insert, select, update

from coloseek.errors import AlreadyExistsError, InvalidInputError, NotFoundError
from coloseek.limits import MAX_DETAIL
from coloseek.pattern_training import DEFAULT_TRAINING, PatternTraining
from coloseek.wire import DEFAULT_COLLECTION
from coloseek_services.catalog.tables import collections, files

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
# Statements on the path of every search or write are built once, which is several times cheaper.
_BY_NAME = select(collections).where(collections.c.name == bindparam("key"))
_BY_ID = select(collections).where(collections.c.id == bindparam("key"))
_LOCKED = _BY_ID.with_for_update()
_CHANGE = update(collections).where(collections.c.id == bindparam("key"))
_ADVANCE = _CHANGE.values(generation=collections.c.generation + 1).returning(collections.c.generation)


class DroppedError(NotFoundError):
    """The collection was there when the work began."""


@dataclass(frozen=True, slots=True)
class Collection:
    id: int
    name: str
    detail: int
    created_at: float
    generation: int
    last_version: int
    awaited_version: int
    written_at: float
    rebuilds: int
    pattern_training_json: str = "{}"

    @property
    def pattern_training(self) -> PatternTraining:
        return PatternTraining.from_json(self.pattern_training_json)


def find(db: Connection, name: str) -> Collection:
    name = _checked(name)
    if row := db.execute(_BY_NAME, {"key": name}).first():
        return Collection(*row)
    raise NotFoundError(f"there is no collection named {name!r}")


def get(db: Connection, collection_id: int) -> Collection:
    return _existing(db, _BY_ID, collection_id)


def lock(db: Connection, collection_id: int) -> Collection:
    """Orders this transaction with every other that changes the collection."""
    return _existing(db, _LOCKED, collection_id)


def list_all(db: Connection) -> list[Collection]:
    return [Collection(*row) for row in db.execute(select(collections).order_by(collections.c.name))]


def create(db: Connection, name: str, detail: int = 1, training: PatternTraining = DEFAULT_TRAINING) -> Collection:
    name = _checked(name)
    check_detail(detail)
    if db.execute(_BY_NAME, {"key": name}).first():
        raise AlreadyExistsError(f"there is already a collection named {name!r}")
    settings = {"name": name, "detail": detail, "pattern_training": training.to_json()}
    db.execute(insert(collections).values(created_at=time.time(), **settings))
    return find(db, name)


def drop(db: Connection, collection_id: int) -> None:
    db.execute(delete(collections).where(collections.c.id == collection_id))
    db.execute(update(files).where(files.c.collection_id == collection_id).values(used=0, changed_at=time.time()))


def change(db: Connection, collection_id: int, **values: float | str) -> None:
    db.execute(_CHANGE, {"key": collection_id, **values})


def advance(db: Connection, collection_id: int) -> int:
    """Begins a new generation, and returns its number."""
    return int(db.execute(_ADVANCE, {"key": collection_id}).scalar_one())


def check_detail(detail: int) -> None:
    if not 1 <= detail <= MAX_DETAIL:
        raise InvalidInputError(f"detail must be from 1 to {MAX_DETAIL}, not {detail}")


def _existing(db: Connection, statement: Executable, collection_id: int) -> Collection:
    if row := db.execute(statement, {"key": collection_id}).first():
        return Collection(*row)
    raise DroppedError("the collection has been dropped")


def _checked(name: str) -> str:
    if name and not _NAME.fullmatch(name):
        raise InvalidInputError(
            f"a collection's name is 1 to 64 letters, digits, dots, dashes and underscores, "
            f"beginning with a letter or digit, not {name[:80]!r}"
        )
    return name or DEFAULT_COLLECTION
