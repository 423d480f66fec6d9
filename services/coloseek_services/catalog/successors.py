"""A successor is a copy of a collection, made to reshard or move it. Callers cannot write to it until it is whole.

While it is being filled, the ids that are written to the original are noted as its changes.
"""

import math
import time
from collections.abc import Collection as Group
from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select, update

from coloseek.errors import PreconditionError
from coloseek_services.catalog import collections, models, tables
from coloseek_services.catalog.collections import Collection, DroppedError, check_shards
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.models import ModelEntry
from coloseek_services.catalog.state import read_backlogs
from coloseek_services.catalog.tables import aliases, changes, images, receipts, removals

_HOLD_SECONDS, _BETWEEN_HOLDS = 10, 30
_NOTE = insert(changes).from_select(
    ["collection_id", "image_id"],
    select(images.c.collection_id, images.c.image_id)
    .join_from(images, tables.collections)
    .where(among(images.c.version, "versions"), tables.collections.c.successor_id.is_not(None)),
)


def create(db: Connection, original: Collection, name: str, shards: int) -> Collection:
    copy = collections.create(
        db, name, original.detail, original.pattern_training, shards, original.features, original.network
    )
    collections.change(
        db, copy.id, created_at=original.created_at, sealed_until=math.inf, vectors=original.vectors_json
    )
    return collections.get(db, copy.id)


def lock(db: Connection, copy_id: int) -> Collection:
    """Stops a slow worker from writing into a copy that another has finished."""
    copy = collections.lock(db, copy_id)
    if not copy.is_copy or copy.retired_at:
        raise DroppedError("the copy has been finished")
    return copy


def finish(db: Connection, copy_id: int, original: Collection, its_models: Sequence[ModelEntry], name: str) -> None:
    """Opens it to callers, with the original's newest settings and a generation beyond any that they have seen."""
    copy = lock(db, copy_id)
    settings = {"features": original.features_json, "pattern_training": original.pattern_training_json}
    generation = max(original.generation, copy.generation) + 1
    collections.change(
        db, copy_id, name=name, sealed_until=0, generation=generation, rebuilds=original.rebuilds, **settings
    )
    db.execute(
        update(images).where(images.c.collection_id == copy_id, images.c.generation < 0).values(generation=generation)
    )
    collections.change(db, copy_id, network=original.network)
    collections.set_detail(db, copy_id, original.detail)
    for serving in its_models[:1]:  # copying is no reason to train again
        seen = copy.writes - (original.writes - serving.training.seen_writes)
        db.execute(update(tables.models).where(tables.models.c.collection_id == copy_id).values(seen_writes=seen))


def start_resharding(db: Connection, collection_id: int, shards: int) -> None:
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
        successor = create(db, collection, _name_for(collection, "next"), shards)
        collections.change(db, collection.id, successor_id=successor.id)


def start_over(db: Connection, collection_id: int, successor: Collection) -> None:
    collections.lock_names(db)
    if collections.lock(db, collection_id).successor_id == successor.id:
        collections.drop(db, successor.id)
        start_resharding(db, collection_id, successor.shards)


def hold_writes(db: Connection, collection_id: int) -> None:
    """Lets the successor catch up with writes that never pause. The hold ends by itself, whoever dies."""
    if collections.lock(db, collection_id).sealed_until + _BETWEEN_HOLDS < time.time():
        collections.change(db, collection_id, sealed_until=time.time() + _HOLD_SECONDS)


def switch(db: Connection, collection_id: int, successor_id: int) -> bool:
    """Gives the successor the name and every alias, provided that it has indexed every write."""
    collections.lock_names(db)
    old, new = collections.lock(db, collection_id), collections.lock(db, successor_id)
    if old.successor_id != new.id or oldest_changes(db, old.id, 1):
        return False
    if any(backlog.count for backlog in read_backlogs(db, new.id)):
        return False
    retirement = {"successor_id": None, "sealed_until": math.inf, "retired_at": time.time()}
    collections.change(db, old.id, name=_name_for(old, "retired"), **retirement)
    collections.change(db, new.id, last_version=max(old.last_version, new.last_version))  # callers may wait for it
    finish(db, new.id, old, models.of(db, old.id), old.name)
    for table in (aliases, receipts, removals):
        db.execute(update(table).where(table.c.collection_id == old.id).values(collection_id=new.id))
    return True


def _name_for(collection: Collection, role: str) -> str:
    return f"{collection.name[:40]}.{role}-{collection.id}"


def note_changes(db: Connection, versions: Group[int]) -> None:
    """Called by the transaction that changes these writes. Does nothing for a collection that has no successor."""
    db.execute(_NOTE, {"versions": versions})


def oldest_changes(db: Connection, collection_id: int, limit: int) -> dict[int, str]:
    """Image ids by the number of their note."""
    query = select(changes.c.id, changes.c.image_id).where(changes.c.collection_id == collection_id)
    return dict(db.execute(query.order_by(changes.c.id).limit(limit)).all())


def settle_changes(db: Connection, numbers: Group[int]) -> None:
    db.execute(delete(changes).where(among(changes.c.id, "numbers")), {"numbers": numbers})
