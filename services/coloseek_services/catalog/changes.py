"""The ids that are written while a collection is being resharded, noted in the transactions that write them."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select

from coloseek_services.catalog.tables import State, changes, collections, images

_FOLLOWED = (
    select(images.c.collection_id, images.c.image_id)
    .join_from(images, collections)
    .where(collections.c.successor_id.is_not(None))
)
_COLUMNS = ["collection_id", "image_id"]
_NOTE = insert(changes).from_select(_COLUMNS, _FOLLOWED.where(images.c.version.in_(bindparam("versions"))))


def note(db: Connection, versions: Collection[int]) -> None:
    """Does nothing for a collection that has no successor."""
    db.execute(_NOTE, {"versions": list(versions)})


def note_where(db: Connection, *conditions: ColumnElement[bool]) -> None:
    db.execute(insert(changes).from_select(_COLUMNS, _FOLLOWED.where(*conditions)))


def begin(db: Connection, collection_id: int) -> None:
    """Starts afresh with the writes that no segment holds."""
    db.execute(delete(changes).where(changes.c.collection_id == collection_id))
    note_where(db, images.c.collection_id == collection_id, images.c.state != State.LIVE)


def oldest(db: Connection, collection_id: int, limit: int) -> dict[int, str]:
    """Image ids by the number of their note."""
    query = select(changes.c.id, changes.c.image_id).where(changes.c.collection_id == collection_id)
    return dict(db.execute(query.order_by(changes.c.id).limit(limit)).all())


def settle(db: Connection, numbers: Collection[int]) -> None:
    db.execute(delete(changes).where(changes.c.id.in_(list(numbers))))
