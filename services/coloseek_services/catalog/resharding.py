"""The two ends of resharding: making a collection's successor, and letting it take over."""

import math
import time

from sqlalchemy import Connection, update

from coloseek.errors import PreconditionError
from coloseek_services.catalog import changes, collections, models
from coloseek_services.catalog import successors as copies
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.sharding import check_shards
from coloseek_services.catalog.state import read_backlogs
from coloseek_services.catalog.tables import aliases, receipts

_HOLD_SECONDS, _BETWEEN_HOLDS = 10, 30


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
        successor = copies.create(db, collection, _name_for(collection, "next"), shards)
        collections.change(db, collection.id, successor_id=successor.id)


def start_over(db: Connection, collection_id: int, successor: Collection) -> None:
    collections.lock_names(db)
    if collections.lock(db, collection_id).successor_id == successor.id:
        collections.drop(db, successor.id)
        start(db, collection_id, successor.shards)


def hold_writes(db: Connection, collection_id: int) -> None:
    """Lets the successor catch up with writes that never pause. The hold ends by itself, whoever dies."""
    if collections.lock(db, collection_id).sealed_until + _BETWEEN_HOLDS < time.time():
        collections.change(db, collection_id, sealed_until=time.time() + _HOLD_SECONDS)


def switch(db: Connection, collection_id: int, successor_id: int) -> bool:
    """Gives the successor the name and every alias, provided that it has indexed every write."""
    collections.lock_names(db)
    old, new = collections.lock(db, collection_id), collections.lock(db, successor_id)
    if old.successor_id != new.id or changes.oldest(db, old.id, 1):
        return False
    if any(backlog.count for backlog in read_backlogs(db, new.id)):
        return False
    retirement = {"successor_id": None, "sealed_until": math.inf, "retired_at": time.time()}
    collections.change(db, old.id, name=_name_for(old, "retired"), **retirement)
    collections.change(db, new.id, last_version=max(old.last_version, new.last_version))  # callers may wait for it
    copies.finish(db, new.id, old, models.of(db, old.id), old.name)
    for table in (aliases, receipts):
        db.execute(update(table).where(table.c.collection_id == old.id).values(collection_id=new.id))
    return True


def _name_for(collection: Collection, role: str) -> str:
    return f"{collection.name[:40]}.{role}-{collection.id}"
