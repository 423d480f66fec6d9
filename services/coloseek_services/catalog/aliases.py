"""Aliases: further names for collections, which can be pointed elsewhere at one stroke."""

from sqlalchemy import Connection, delete, insert, select

from coloseek.errors import AlreadyExistsError, NotFoundError
from coloseek_services.catalog import tables
from coloseek_services.catalog.collections import checked_name, lock, lock_names
from coloseek_services.catalog.tables import aliases


def point(db: Connection, name: str, collection_id: int) -> None:
    """Makes the alias, or moves it."""
    name = checked_name(name)
    lock_names(db)
    lock(db, collection_id)
    if db.scalar(select(tables.collections.c.id).where(tables.collections.c.name == name)):
        raise AlreadyExistsError(f"there is already a collection named {name!r}")
    db.execute(delete(aliases).where(aliases.c.name == name))
    db.execute(insert(aliases).values(name=name, collection_id=collection_id))


def remove(db: Connection, name: str) -> None:
    if not db.execute(delete(aliases).where(aliases.c.name == checked_name(name))).rowcount:
        raise NotFoundError(f"there is no alias named {name!r}")


def of(db: Connection, collection_id: int) -> list[str]:
    return list(db.scalars(select(aliases.c.name).where(aliases.c.collection_id == collection_id).order_by("name")))
