"""The two ends of resharding: making a collection's successor, and letting it take over."""

import math
import time

from sqlalchemy import Connection, update

from coloseek.errors import PreconditionError
from coloseek_services.catalog import changes, collections
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.sharding import check_shards
from coloseek_services.catalog.state import read_backlogs
from coloseek_services.catalog.tables import aliases, receipts


def start(db: Connection, collection_id: int, shards: int) -> None:
    """Takes its own locks. Asking again changes nothing, and asking for another number starts afresh."""
    check_shards(shards)
    collections.lock_names(db)
    collection = collections.lock(db, collection_id)
    if collection.is_copy:
        raise PreconditionError(f"{collection.name!r} is an unfinished or retired copy of another collection")
    if collection.successor_id:
        if collections.get(db, collection.successor_id).shards == shards:
            return
        collections.drop(db, collection.successor_id)
    if shards != collection.shards:
        successor = create_copy(db, collection, _name_for(collection, "next"), shards)
        collections.change(db, collection.id, successor_id=successor.id)
        changes.begin(db, collection.id)


def create_copy(db: Connection, original: Collection, name: str, shards: int) -> Collection:
    """An empty collection with the same settings, which callers cannot write to."""
    copy = collections.create(db, name, original.detail, original.pattern_training, shards, original.features)
    collections.change(db, copy.id, created_at=original.created_at, rebuilds=original.rebuilds, sealed_until=math.inf)
    return collections.get(db, copy.id)


def switch(db: Connection, collection_id: int, successor_id: int) -> bool:
    """Gives the successor the name and every alias, provided that it has indexed every write."""
    collections.lock_names(db)
    old, new = collections.lock(db, collection_id), collections.lock(db, successor_id)
    if changes.oldest(db, old.id, 1) or any(backlog.count for backlog in read_backlogs(db, new.id)):
        return False
    retirement = {"successor_id": None, "sealed_until": math.inf, "retired_at": time.time()}
    collections.change(db, old.id, name=_name_for(old, "retired"), **retirement)
    collections.change(
        db,
        new.id,
        name=old.name,
        sealed_until=0,
        generation=max(old.generation, new.generation) + 1,  # so that the numbers that callers hold stay good
        last_version=max(old.last_version, new.last_version),
        features=old.features_json,
        pattern_training=old.pattern_training_json,
        rebuilds=old.rebuilds,
    )
    for table in (aliases, receipts):
        db.execute(update(table).where(table.c.collection_id == old.id).values(collection_id=new.id))
    return True


def _name_for(collection: Collection, role: str) -> str:
    return f"{collection.name[:40]}.{role}-{collection.id}"
