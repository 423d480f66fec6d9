"""Collections: finding, locking, creating and dropping them; their aliases and their shards."""

import json
import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Executable, bindparam, delete, insert, select, update
from xxhash import xxh3_64_intdigest

from coloseek.errors import AlreadyExistsError, InvalidInputError, NotFoundError, UnavailableError
from coloseek.limits import MAX_DETAIL
from coloseek.types.pattern_training import DEFAULT_TRAINING, PatternTraining
from coloseek.types.vectors import VectorSpace
from coloseek.wire.collections import DEFAULT_COLLECTION
from coloseek_engine.recipe import Recipe
from coloseek_services.catalog import dialects
from coloseek_services.catalog.tables import aliases, collections, files

_NAMES_LOCK = 2
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
# Statements on the path of every search or write are built once, which is several times cheaper.
_BY_NAME = select(collections).where(collections.c.name == bindparam("key"))
_BY_ALIAS = select(collections).join(aliases).where(aliases.c.name == bindparam("key"))
_BY_ID = select(collections).where(collections.c.id == bindparam("key"))
_LOCKED = _BY_ID.with_for_update(key_share=True)
_CHANGE = update(collections).where(collections.c.id == bindparam("key"))
_ADVANCE = _CHANGE.values(generation=collections.c.generation + 1).returning(collections.c.generation)
MAX_SHARDS = 256


class DroppedError(NotFoundError):
    """The collection was there when the work began."""


@dataclass(frozen=True, slots=True)
class Collection:
    id: int
    name: str
    stored_detail: int
    created_at: float
    generation: int
    last_version: int
    awaited_version: int
    written_at: float
    rebuilds: int
    pattern_training_json: str = "{}"
    shards: int = 1
    features_json: str = "[]"
    sealed_until: float = 0
    successor_id: int | None = None
    copied_version: int = 0
    retired_at: float | None = None
    fixed_detail: bool = False
    writes: int = 0
    network: str = ""  # as its channel's settings
    vectors_json: str = "[]"

    @property
    def detail(self) -> int | None:
        """None if the working size follows each picture."""
        return self.stored_detail if self.fixed_detail or self.stored_detail > 1 else None

    @property
    def recipe(self) -> Recipe:
        """The one by which this code describes its images."""
        optional = {"network": self.network} if self.network else {}
        return Recipe.current(features=" ".join(self.features), pattern=self.pattern_training.to_json(), **optional)

    @property
    def is_copy(self) -> bool:
        """It is still being filled from another collection, or has been replaced by one."""
        return self.sealed_until == math.inf

    @property
    def features(self) -> tuple[str, ...]:
        """The specs that were added to the default set."""
        return tuple(json.loads(self.features_json))

    @property
    def vectors(self) -> tuple[VectorSpace, ...]:
        return tuple(VectorSpace(*it) for it in json.loads(self.vectors_json))

    @property
    def pattern_training(self) -> PatternTraining:
        return PatternTraining.from_json(self.pattern_training_json)


def find(db: Connection, name: str) -> Collection:
    """By its name or an alias."""
    name = checked_name(name)
    if found := _named(db, name):
        return found
    raise NotFoundError(f"there is no collection named {name!r}")


def get(db: Connection, collection_id: int) -> Collection:
    return _existing(db, _BY_ID, collection_id)


def lock(db: Connection, collection_id: int) -> Collection:
    """Orders this transaction with every other that changes the collection."""
    return _existing(db, _LOCKED, collection_id)


def lock_for_caller(db: Connection, collection_id: int) -> Collection:
    """`lock` for a change that a caller asks for, which a collection that is being replaced would lose."""
    collection = lock(db, collection_id)
    if collection.sealed_until > time.time():
        raise UnavailableError("the collection takes no writes while it is being moved or switched to new shards")
    return collection


def lock_names(db: Connection) -> None:
    """Orders this transaction with every other that gives out a name. It comes before `lock`."""
    dialects.take_turn(db, _NAMES_LOCK)


def list_all(db: Connection) -> list[Collection]:
    return [Collection(*row) for row in db.execute(select(collections).order_by(collections.c.name))]


def retired(db: Connection, since: float) -> list[int]:
    return list(db.scalars(select(collections.c.id).where(collections.c.retired_at <= since)))


def create(
    db: Connection,
    name: str,
    detail: int | None = None,
    training: PatternTraining = DEFAULT_TRAINING,
    shards: int = 1,
    features: Sequence[str] = (),
    network: str = "",
) -> Collection:
    """The caller has checked the features' specs, and pinned the network."""
    name = checked_name(name)
    check_shards(shards)
    settings = {"name": name, "pattern_training": training.to_json(), "shards": shards, **_detail_columns(detail)}
    lock_names(db)
    if _named(db, name):
        raise AlreadyExistsError(f"there is already a collection named {name!r}")
    settings |= {"features": _distinct(features), "network": network}
    db.execute(insert(collections).values(created_at=time.time(), **settings))
    return find(db, name)


def set_features(db: Connection, collection: Collection, specs: Sequence[str]) -> None:
    """The recipe changes with them, so a new model follows. The caller has checked the specs."""
    if set(specs) != set(collection.features):
        change(db, collection.id, features=_distinct(specs))


def set_detail(db: Connection, collection_id: int, detail: int | None) -> None:
    """For the images that are decoded from now on."""
    change(db, collection_id, **_detail_columns(detail))


def drop(db: Connection, collection_id: int) -> None:
    """Takes its own lock. A successor goes too."""
    lock_names(db)
    if successor_id := lock(db, collection_id).successor_id:
        drop(db, successor_id)
    dialects.take_time(db)
    db.execute(delete(collections).where(collections.c.id == collection_id))
    named = update(files).where(files.c.collection_id == collection_id, files.c.used > 0)
    db.execute(named.values(used=0, changed_at=time.time()))


def change(db: Connection, collection_id: int, **values: float | str | None) -> None:
    db.execute(_CHANGE, {"key": collection_id, **values})


def advance(db: Connection, collection_id: int) -> int:
    """Begins a new generation, and returns its number."""
    return int(db.execute(_ADVANCE, {"key": collection_id}).scalar_one())


def _detail_columns(detail: int | None) -> dict[str, int]:
    check_detail(detail)
    return {"detail": detail or 1, "fixed_detail": detail is not None}


def check_detail(detail: int | None) -> None:
    if detail is not None and not 1 <= detail <= MAX_DETAIL:
        raise InvalidInputError(f"detail must be automatic or from 1 to {MAX_DETAIL}, not {detail}")


def _existing(db: Connection, statement: Executable, collection_id: int) -> Collection:
    if row := db.execute(statement, {"key": collection_id}).first():
        return Collection(*row)
    raise DroppedError("the collection has been dropped")


def _named(db: Connection, name: str) -> Collection | None:
    row = db.execute(_BY_NAME, {"key": name}).first() or db.execute(_BY_ALIAS, {"key": name}).first()
    return Collection(*row) if row else None


def _distinct(specs: Sequence[str]) -> str:
    return json.dumps(list(dict.fromkeys(specs)))


def checked_name(name: str) -> str:
    if name and not _NAME.fullmatch(name):
        raise InvalidInputError(
            f"a collection's name is 1 to 64 letters, digits, dots, dashes and underscores, "
            f"beginning with a letter or digit, not {name[:80]!r}"
        )
    return name or DEFAULT_COLLECTION


def point_alias(db: Connection, name: str, collection_id: int) -> None:
    """Makes the alias, or moves it."""
    name = checked_name(name)
    lock_names(db)
    lock(db, collection_id)
    if db.scalar(select(collections.c.id).where(collections.c.name == name)):
        raise AlreadyExistsError(f"there is already a collection named {name!r}")
    db.execute(delete(aliases).where(aliases.c.name == name))
    db.execute(insert(aliases).values(name=name, collection_id=collection_id))


def remove_alias(db: Connection, name: str) -> None:
    if not db.execute(delete(aliases).where(aliases.c.name == checked_name(name))).rowcount:
        raise NotFoundError(f"there is no alias named {name!r}")


def aliases_of(db: Connection, collection_id: int) -> list[str]:
    return list(db.scalars(select(aliases.c.name).where(aliases.c.collection_id == collection_id).order_by("name")))


def id_hash(image_id: str) -> int:
    """63 bits, which fit a signed column."""
    return xxh3_64_intdigest(image_id.encode()) >> 1


def shard_of(image_id: str, shards: int) -> int:
    """It depends on the id alone, so that any process can tell."""
    return id_hash(image_id) % shards


def check_shards(shards: int) -> None:
    if not 1 <= shards <= MAX_SHARDS:
        raise InvalidInputError(f"a collection has 1 to {MAX_SHARDS} shards, not {shards}")
