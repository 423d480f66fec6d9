"""The life of a file: reserved, written, named, released, condemned, forgotten."""

import time
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from coloseek.errors import UnavailableError
from coloseek.limits import MIB
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.tables import blobs as blob_table
from coloseek_services.catalog.tables import files

_SLOW_MINUTE = 64 * MIB  # what a slow link carries in a minute; large files get that much more time
_RESERVE = insert(files)
_NAMED = among(files.c.name, "names")
_CHANGE = update(files).where(_NAMED, ~files.c.condemned).values(changed_at=bindparam("now"))
_HAS_WASTE = files.c.used < files.c.size  # the condition of an index, which spares the sweeps a scan
_RECORDS = (  # the pages of a file share one
    select(blob_table.c.offset, blob_table.c.length)
    .where(blob_table.c.file == files.c.name)
    .distinct()
    .correlate(files)
).subquery()
_BLOB_BYTES = select(func.coalesce(func.sum(_RECORDS.c.length), 0))
_STANDING = select(files.c.name).where(_NAMED, ~files.c.condemned)
_UNNAMED = select(files.c.name).where(_HAS_WASTE, files.c.used == 0, files.c.changed_at <= bindparam("since"))
_CLAIM = _CHANGE.values(used=files.c.size)
_RELEASE = _CHANGE.values(used=0)
_RECOUNT = _CHANGE.values(used=_BLOB_BYTES.scalar_subquery())


def reserve(db: Connection, collection_id: int, sizes: Mapping[str, int]) -> None:
    """Enters files that are about to be written. Unless they are claimed, they are removed after the grace period."""
    common = {"collection_id": collection_id, "changed_at": time.time() + 60 * (sum(sizes.values()) // _SLOW_MINUTE)}
    db.execute(_RESERVE, [{"name": name, "size": size, **common} for name, size in sizes.items()])


def lapsed(db: Connection, names: Collection[str]) -> set[str]:
    """Those whose reservation the clean-up has ended."""
    return set(names) - set(db.scalars(_STANDING, {"names": names}))


def claim(db: Connection, names: Collection[str]) -> None:
    """Must precede naming a file, which a slow writer may have lost to the clean-up."""
    if db.execute(_CLAIM, {"names": names, "now": time.time()}).rowcount != len(names):
        raise UnavailableError("writing a file took longer than the grace period")


def release(db: Connection, names: Collection[str]) -> None:
    """For models and segments, which have a file each."""
    if names:
        db.execute(_RELEASE, {"names": names, "now": time.time()})


def recount(db: Connection, names: Collection[str]) -> None:
    """For files of blobs, after some have been added or removed."""
    if names:
        db.execute(_RECOUNT, {"names": names, "now": time.time()})


def touch(db: Connection, name: str) -> None:
    """Puts off cleaning up a file for another grace period."""
    db.execute(_CHANGE, {"names": [name], "now": time.time()})


def are_any_known(db: Connection) -> bool:
    return db.scalar(select(files.c.name).limit(1)) is not None


def are_any_named(db: Connection) -> bool:
    return db.scalar(select(files.c.name).where(files.c.used > 0).limit(1)) is not None


def sizes(db: Connection, collection_id: int | None = None) -> dict[str, int]:
    """The files that something names."""
    query = select(files.c.name, files.c.size).where(files.c.used > 0)
    if collection_id is not None:
        query = query.where(files.c.collection_id == collection_id)
    return dict(db.execute(query).all())


def unnamed(db: Connection, since: float, limit: int) -> list[str]:
    return list(db.scalars(_UNNAMED.limit(limit), {"since": since}))


def condemn(db: Connection, since: float, limit: int) -> list[str]:
    """Files that nothing has named since that time, and now nothing can.

    The clean-up locks no collection. It passes over rows that others hold, so it is never part of a deadlock.
    """
    names = list(db.scalars(_UNNAMED.limit(limit).with_for_update(skip_locked=True), {"since": since}))
    db.execute(update(files).where(_NAMED).values(condemned=True), {"names": names})
    return names


def forget(db: Connection, names: Collection[str]) -> None:
    free = select(files.c.name).where(_NAMED).with_for_update(skip_locked=True)
    db.execute(delete(files).where(files.c.name.in_(free)), {"names": names})


def sparse(db: Connection, since: float, share: float, collection_id: int | None = None) -> list[tuple[str, int]]:
    """Files of which less than a share has been in use since that time, each with its collection."""
    query = select(files.c.name, files.c.collection_id).where(
        _HAS_WASTE, files.c.used > 0, files.c.used < files.c.size * share, files.c.changed_at <= since
    )
    if collection_id is not None:
        query = query.where(files.c.collection_id == collection_id)
    return [(name, owner) for name, owner in db.execute(query)]
