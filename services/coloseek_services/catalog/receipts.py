"""The replies to writes that had a request id, kept so that a repeat changes nothing."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from coloseek.errors import InvalidInputError
from coloseek_services.catalog.tables import receipts

KEPT_SECONDS = 24 * 3600
_FIND = select(receipts.c.digest, receipts.c.reply).where(
    receipts.c.collection_id == bindparam("collection_id"), receipts.c.request_id == bindparam("request_id")
)
_INSERT = insert(receipts)


@dataclass(frozen=True, slots=True)
class Request:
    id: str
    digest: bytes  # of the whole message


def recall(db: Connection, collection_id: int, request: Request) -> bytes | None:
    row = db.execute(_FIND, {"collection_id": collection_id, "request_id": request.id}).first()
    if row and row.digest != request.digest:
        raise InvalidInputError(f"the request id {request.id!r} was already used for a different request")
    return bytes(row.reply) if row else None


def remember(db: Connection, collection_id: int, request: Request, reply: bytes) -> None:
    key = {"collection_id": collection_id, "request_id": request.id}
    db.execute(_INSERT, {**key, "digest": request.digest, "reply": reply, "created_at": time.time()})


def are_overdue(db: Connection) -> bool:
    """Whether some should have expired a while ago, so that they are removed in bulk."""
    oldest = db.scalar(select(func.min(receipts.c.created_at)))
    return oldest is not None and oldest < time.time() - 1.1 * KEPT_SECONDS


def expire(db: Connection) -> None:
    db.execute(delete(receipts).where(receipts.c.created_at < time.time() - KEPT_SECONDS))
