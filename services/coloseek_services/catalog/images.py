"""What callers do to images: add, change, delete and retry them."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, case, delete, insert, update

from coloseek_services.catalog import blobs, changes, collections, segments
from coloseek_services.catalog.listing import Write, storable
from coloseek_services.catalog.sharding import id_hash, shard_of
from coloseek_services.catalog.tables import Content, State, images
from coloseek_services.runtime import logs
from coloseek_services.runtime.records import Blob

_EDITABLE = ("metadata", "source", "fingerprint")
_INSERT = insert(images).returning(images.c.version)
_DELETE = delete(images).where(images.c.version.in_(bindparam("versions")))
_UPDATE = update(images).where(images.c.version == bindparam("key"))


@dataclass(frozen=True, slots=True)
class Upload:
    image_id: str
    blob: Blob
    page: int
    metadata: bytes
    source: str
    fingerprint: str


def add(db: Connection, collection_id: int, uploads: Sequence[Upload]) -> list[int]:
    """Records pending writes and returns their versions. Older writes under the same ids stay until these are live."""
    if not uploads:
        return []
    now, shards = time.time(), collections.get(db, collection_id).shards
    rows = [
        {
            "collection_id": collection_id,
            "image_id": upload.image_id,
            "id_hash": id_hash(upload.image_id),
            "shard": shard_of(upload.image_id, shards),
            "state": State.UPLOADED,
            "upload_bytes": upload.blob.length,
            "page": upload.page,
            "metadata": upload.metadata,
            "request_id": logs.request_id(),
            "source": upload.source,
            "fingerprint": upload.fingerprint,
            "added_at": now,
            "changed_at": now,
        }
        for upload in uploads
    ]
    versions = sorted(db.scalars(_INSERT, rows))  # given out in the order of the rows, but returned in any
    blobs.attach(db, Content.UPLOAD, {version: upload.blob for version, upload in zip(versions, uploads, strict=True)})
    collections.change(db, collection_id, last_version=versions[-1], written_at=now)
    changes.note(db, versions)
    return versions


def rewrite(db: Connection, writes: Sequence[Write]) -> None:
    """Stores these writes' metadata, labels and origins."""
    if writes:
        rows = [{"key": write.version} | {name: getattr(write, name) for name in _EDITABLE} for write in writes]
        db.execute(_UPDATE, rows)
        segments.mark_edited(db, versions := [write.version for write in writes])
        changes.note(db, versions)


def remove(db: Connection, versions: Collection[int]) -> None:
    """Forgets writes. No job can bring them back, since each checks that its rows are still there."""
    if versions:
        changes.note(db, versions)
        segments.unplace(db, versions)
        blobs.detach(db, versions, *Content)
        db.execute(_DELETE, {"versions": list(versions)})


def retry(db: Connection, collection_id: int, image_ids: Collection[str]) -> int:
    """Makes failed writes pending again: these, or all if none is given."""
    failed = [images.c.collection_id == collection_id, images.c.state == State.FAILED]
    if image_ids:
        failed.append(images.c.image_id.in_(storable(image_ids)))
    state = case((images.c.width > 0, State.EXTRACTED.value), else_=State.UPLOADED.value)
    fresh = {"attempts": 0, "failure_reason": "", "failure_message": "", "changed_at": time.time()}
    changes.note_where(db, *failed)
    return db.execute(update(images).where(*failed).values(state=state, **fresh)).rowcount
