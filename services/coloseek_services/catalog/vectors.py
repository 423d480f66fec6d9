"""The vectors that callers gave to writes, or that removed images keep, and their declarations."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import Column, Connection, bindparam, delete, func, insert, select

from coloseek.errors import AlreadyExistsError
from coloseek.limits import check_limit
from coloseek.types.vectors import MAX_VECTOR_SPACES, VectorSpace
from coloseek_services.catalog import collections, segments
from coloseek_services.catalog.dialects import among, take_time
from coloseek_services.catalog.tables import State, images, placements, removals, vectors

Named = dict[str, bytes]  # little-endian float32, by name
WRITES, REMOVALS = vectors.c.version, vectors.c.removal_id  # the two kinds of owner
_STAMPS = (
    select(vectors.c.name, placements.c.row, vectors.c.id)
    .join_from(placements, vectors, placements.c.version == vectors.c.version)
    .where(placements.c.segment_id == bindparam("key"))
)
_BY_STAMP = select(vectors.c.id, vectors.c.data).where(among(vectors.c.id, "stamps"))


def declare(db: Connection, collection: collections.Collection, spaces: Iterable[VectorSpace]) -> None:
    """Declaring one again changes nothing."""
    declared = {it.name: it for it in collection.vectors}
    for space in spaces:
        if (known := declared.setdefault(space.name, space)) != space:
            raise AlreadyExistsError(
                f"the vector {space.name!r} is declared with {known.length:,} numbers and the measure {known.measure}; "
                "drop it first, or use another name"
            )
    check_limit(len(declared), MAX_VECTOR_SPACES, "named vectors in one collection")
    if len(declared) > len(collection.vectors):
        _store_spaces(db, collection, list(declared.values()))


def drop(db: Connection, collection: collections.Collection, name: str) -> None:
    """The declaration, and every vector of that name."""
    take_time(db)
    for collection_id in _store_spaces(db, collection, [it for it in collection.vectors if it.name != name]):
        named = delete(vectors).where(vectors.c.name == name)
        db.execute(named.where(REMOVALS.in_(select(removals.c.id).where(removals.c.collection_id == collection_id))))
        owned = WRITES.in_(select(images.c.version).where(images.c.collection_id == collection_id))
        segments.mark_edited(db, db.scalars(named.where(owned).returning(WRITES)).all())


def counts(db: Connection, collection_id: int) -> dict[str, int]:
    """How many live writes have a vector of each name."""
    query = select(vectors.c.name, func.count()).join_from(images, vectors).group_by(vectors.c.name)
    return dict(db.execute(query.where(images.c.collection_id == collection_id, images.c.state == State.LIVE)).all())


def find(db: Connection, owner: Column[int], keys: Collection[int]) -> dict[int, Named]:
    """An entry for each key."""
    found: dict[int, Named] = {key: {} for key in keys}
    query = select(owner, vectors.c.name, vectors.c.data).where(among(owner, "keys"))
    for key, name, data in db.execute(query, {"keys": keys}) if keys else ():
        found[key][name] = data
    return found


def store(db: Connection, owner: Column[int], wanted: Mapping[int, Named]) -> set[int]:
    """Makes these all that the owners have. Returns those that have changed, of which the caller tells readers."""
    had = find(db, owner, wanted)
    stale = [{"key": key, "old": name} for key, name, data in _each(had) if wanted[key].get(name) != data]
    fresh = [
        {owner.key: key, "name": name, "data": data} for key, name, data in _each(wanted) if had[key].get(name) != data
    ]
    if stale:
        db.execute(delete(vectors).where(owner == bindparam("key"), vectors.c.name == bindparam("old")), stale)
    if fresh:
        db.execute(insert(vectors), fresh)
    return {key for key in wanted if wanted[key] != had[key]}


def placed_stamps(db: Connection, segment_id: int) -> Sequence[tuple[str, int, int]]:
    """Name, row and stamp of the vectors in a segment's rows that count. No two vectors ever have the same stamp."""
    return db.execute(_STAMPS, {"key": segment_id}).all()


def stamped(db: Connection, stamps: Collection[int]) -> dict[int, bytes]:
    return dict(db.execute(_BY_STAMP, {"stamps": stamps}).all())


def _each(owned: Mapping[int, Named]) -> list[tuple[int, str, bytes]]:
    return [(key, name, data) for key, named in owned.items() for name, data in named.items()]


def _store_spaces(db: Connection, collection: collections.Collection, spaces: Sequence[VectorSpace]) -> list[int]:
    """A successor follows at once. Returns the ids of both."""
    ids = [collection.id, *filter(None, [collection.successor_id])]
    for collection_id in ids:
        collections.change(db, collection_id, vectors=json.dumps([[it.name, it.length, it.measure] for it in spaces]))
        collections.advance(db, collection_id)
    return ids
