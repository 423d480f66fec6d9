"""The labels, metadata and vectors of images whose files have gone, kept without any pixels for when they come back."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields

from sqlalchemy import Connection, delete, insert, select

from coloseek_services.catalog import vectors
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.tables import removals


@dataclass(frozen=True, slots=True)
class Removal:
    image_id: str
    metadata: bytes
    source: str
    fingerprint: str
    added_at: float


_NUMBERED = removals.c.id, *(removals.c[field.name] for field in fields(Removal))


def keep(db: Connection, collection_id: int, removed: Sequence[tuple[Removal, vectors.Named]]) -> None:
    if rows := [asdict(removal) | {"collection_id": collection_id} for removal, _ in removed]:
        numbers = sorted(db.scalars(insert(removals).returning(removals.c.id), rows))  # given out in the rows' order
        vectors.store(db, vectors.REMOVALS, {it: named for it, (_, named) in zip(numbers, removed, strict=True)})


def page(db: Connection, collection_id: int, after: int, limit: int, source: str | None = None) -> dict[int, Removal]:
    """By their numbers, oldest first."""
    query = select(*_NUMBERED).where(removals.c.collection_id == collection_id, removals.c.id > after)
    if source is not None:
        query = query.where(among(removals.c.source, "sources"))
    rows = db.execute(query.order_by(removals.c.id).limit(limit), {"sources": [source]})
    return {number: Removal(*rest) for number, *rest in rows}


def find(db: Connection, collection_id: int, numbers: Collection[int]) -> dict[int, Removal]:
    query = select(*_NUMBERED).where(removals.c.collection_id == collection_id, among(removals.c.id, "numbers"))
    return {number: Removal(*rest) for number, *rest in db.execute(query, {"numbers": numbers})} if numbers else {}


def forget(db: Connection, numbers: Collection[int]) -> None:
    if numbers:
        db.execute(delete(removals).where(among(removals.c.id, "numbers")), {"numbers": numbers})


def erase(db: Connection, collection_id: int, image_ids: Collection[str]) -> set[str]:
    """Returns the ids under which anything was kept."""
    statement = delete(removals).where(removals.c.collection_id == collection_id, among(removals.c.image_id, "ids"))
    return set(db.scalars(statement.returning(removals.c.image_id), {"ids": image_ids}))
