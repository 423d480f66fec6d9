"""The ids that are written while a collection is being resharded, noted in the transactions that write them."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, insert, select

from coloseek_services.catalog.among import among
from coloseek_services.catalog.tables import changes, collections, images

_NOTE = insert(changes).from_select(
    ["collection_id", "image_id"],
    select(images.c.collection_id, images.c.image_id)
    .join_from(images, collections)
    .where(among(images.c.version, "versions"), collections.c.successor_id.is_not(None)),
)


def note(db: Connection, versions: Collection[int]) -> None:
    """Does nothing for a collection that has no successor."""
    db.execute(_NOTE, {"versions": versions})


def oldest(db: Connection, collection_id: int, limit: int) -> dict[int, str]:
    """Image ids by the number of their note."""
    query = select(changes.c.id, changes.c.image_id).where(changes.c.collection_id == collection_id)
    return dict(db.execute(query.order_by(changes.c.id).limit(limit)).all())


def settle(db: Connection, numbers: Collection[int]) -> None:
    db.execute(delete(changes).where(among(changes.c.id, "numbers")), {"numbers": numbers})
