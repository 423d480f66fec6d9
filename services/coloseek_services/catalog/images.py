"""What callers do to images: add, change, rename, delete and retry them."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from sqlalchemy import Connection, bindparam, case, delete, insert, update

from coloseek.v1.image_pb2 import Image
from coloseek_services.catalog import blobs, collections, segments, successors, vectors
from coloseek_services.catalog.collections import id_hash, shard_of
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.tables import Content, State, images
from coloseek_services.runtime import logs
from coloseek_services.runtime.records import Blob

_EDITABLE = ("metadata", "source", "fingerprint")
_INSERT = insert(images).returning(images.c.version)
_DELETE = delete(images).where(among(images.c.version, "versions"))
_UPDATE = update(images).where(images.c.version == bindparam("key"))


@dataclass(frozen=True, slots=True)
class Upload:
    image_id: str
    blob: Blob
    file_bytes: int
    page: int
    metadata: bytes
    source: str
    fingerprint: str


def add(db: Connection, collection_id: int, uploads: Sequence[Upload]) -> list[int]:
    """Records pending writes and returns their versions. Older writes under the same ids stay until these are live."""
    common = {"state": State.UPLOADED, "request_id": logs.request_id(), "added_at": time.time()}
    pages = Counter(upload.blob for upload in uploads)
    rows = [
        {name: getattr(upload, name) for name in ("image_id", "page", *_EDITABLE)}
        | {"upload_bytes": upload.file_bytes // pages[upload.blob], **common}
        for upload in uploads
    ]
    versions = _insert(db, collections.get(db, collection_id), rows)
    blobs.attach(db, Content.UPLOAD, {version: upload.blob for version, upload in zip(versions, uploads, strict=True)})
    return versions


def adopt(db: Connection, collection: collections.Collection, writes: Sequence[Write]) -> dict[int, int]:
    """Records another collection's writes as they stand. Returns the new version of each; its blobs are yet to come."""
    kept = [field.name for field in fields(Write) if field.name not in ("version", "attempts")]
    rows = [{name: getattr(write, name) for name in kept} for write in writes]
    return dict(zip((write.version for write in writes), _insert(db, collection, rows), strict=True))


def edited_like(write: Write, other: Write) -> Write:
    return replace(write, **{name: getattr(other, name) for name in _EDITABLE})


def fitted(write: Write) -> Write:
    """Labels that a write took over carry the size that their boxes refer to, until its own is known."""
    notes = Image.FromString(write.metadata)
    if not (write.width and notes.width):
        return write
    for box in (label.box for label in notes.labels if label.HasField("box")):
        across, down = write.width / notes.width, write.height / notes.height
        box.width, box.height = max(1, box.width * across), max(1, box.height * down)
        box.x, box.y = box.x * across, box.y * down
    notes.width = notes.height = 0
    return replace(write, metadata=notes.SerializeToString(deterministic=True))


def rewrite(db: Connection, writes: Sequence[Write]) -> None:
    """Stores these writes' metadata, labels and origins."""
    if writes:
        rows = [
            {"key": write.version} | {name: getattr(write, name) for name in _EDITABLE} for write in map(fitted, writes)
        ]
        db.execute(_UPDATE, rows)
        segments.mark_edited(db, versions := [write.version for write in writes])
        successors.note_changes(db, versions)


def set_vectors(db: Connection, wanted: Mapping[int, vectors.Named]) -> None:
    """Makes these all the vectors that these writes have."""
    if changed := vectors.store(db, vectors.WRITES, wanted):
        segments.mark_edited(db, changed)
        successors.note_changes(db, changed)


def rename(db: Connection, collection: collections.Collection, new_ids: Mapping[int, str]) -> None:
    """Gives writes other ids, by version. The caller sees to the segments of those that change their shard."""
    if new_ids:
        successors.note_changes(db, new_ids)
        now = time.time()  # by which a successor tells that an id has another picture
        rows = [{"key": key, "added_at": now, **_naming(it, collection)} for key, it in new_ids.items()]
        db.execute(_UPDATE, rows)
        segments.mark_edited(db, new_ids)
        successors.note_changes(db, new_ids)


def requeue(db: Connection, versions: Collection[int]) -> None:
    """Takes live writes out of the index, to be indexed again from their working copies."""
    if versions:
        segments.unplace(db, versions)
        db.execute(_UPDATE, [{"key": it, "state": State.EXTRACTED, "changed_at": time.time()} for it in versions])


def mark_damaged(db: Connection, collection_id: int, image_ids: Collection[str]) -> None:
    """These, and no others."""
    owned = update(images).where(images.c.collection_id == collection_id)
    db.execute(owned.where(images.c.damaged).values(damaged=False))
    db.execute(owned.where(among(images.c.image_id, "ids")).values(damaged=True), {"ids": image_ids})


def remove(db: Connection, versions: Collection[int]) -> None:
    """Forgets writes. No job can bring them back, since each checks that its rows are still there."""
    if versions:
        successors.note_changes(db, versions)
        segments.unplace(db, versions)
        blobs.detach(db, versions, *Content)
        db.execute(_DELETE, {"versions": versions})


def retry(db: Connection, collection_id: int, image_ids: Collection[str]) -> int:
    """Makes failed writes pending again: these, or all if none is given."""
    failed = [images.c.collection_id == collection_id, images.c.state == State.FAILED]
    if image_ids:
        failed.append(among(images.c.image_id, "ids"))
    state = case((images.c.width > 0, State.EXTRACTED.value), else_=State.UPLOADED.value)
    fresh = {"attempts": 0, "failure_reason": "", "failure_message": "", "changed_at": time.time()}
    statement = update(images).where(*failed).values(state=state, **fresh).returning(images.c.version)
    versions = db.scalars(statement, {"ids": image_ids} if image_ids else {}).all()
    successors.note_changes(db, versions)
    return len(versions)


def _naming(image_id: str, collection: collections.Collection) -> dict[str, Any]:
    return {"image_id": image_id, "id_hash": id_hash(image_id), "shard": shard_of(image_id, collection.shards)}


def _insert(db: Connection, collection: collections.Collection, rows: Sequence[dict[str, Any]]) -> list[int]:
    if not rows:
        return []
    now = time.time()
    for row in rows:
        row |= _naming(row["image_id"], collection)
        row |= {"collection_id": collection.id, "changed_at": now}
    versions = sorted(db.scalars(_INSERT, rows))  # given out in the order of the rows, but returned in any
    collections.change(
        db, collection.id, last_version=versions[-1], written_at=now, writes=collection.writes + len(rows)
    )
    successors.note_changes(db, versions)
    return versions
