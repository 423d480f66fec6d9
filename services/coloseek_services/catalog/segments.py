"""Segments, and which of their rows count."""

from collections import Counter
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from coloseek_services.catalog import files, tables
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.tables import Content, blobs, images, placements, segments

_ORDINARY_BYTES = 26_000
_OF_MODEL = (
    select(segments.c.id, segments.c.file, segments.c.rows, segments.c.live_rows, tables.files.c.size)
    .add_columns(segments.c.edits, segments.c.shard)
    .join_from(segments, tables.files)
    .where(segments.c.model_id == bindparam("key"))
    .order_by(segments.c.id)
)
_IN_SEGMENT = placements.c.segment_id == bindparam("key")
_PLACED = select(placements.c.row, placements.c.version).where(_IN_SEGMENT).order_by(placements.c.row)
_PLACED_METADATA = (
    select(placements.c.row, images.c.metadata)
    .join_from(placements, images)
    .where(_IN_SEGMENT, images.c.metadata != b"")
)
_PLACED_WRITES = (
    select(placements.c.row, placements.c.version, images.c.image_id, images.c.width, images.c.height)
    .add_columns(images.c.upload_bytes, images.c.generation)
    .join_from(placements, images)
    .where(_IN_SEGMENT)
)
_PLACED_COPIES = (
    select(blobs.c.version, blobs.c.file, blobs.c.offset, blobs.c.length)
    .join_from(placements, blobs, placements.c.version == blobs.c.version)
    .where(_IN_SEGMENT, blobs.c.content == Content.WORKING_COPY)
)
_SHARD = select(images.c.shard).where(images.c.version == bindparam("key"))
_EDIT = (
    update(segments)
    .where(segments.c.id.in_(select(placements.c.segment_id).where(among(placements.c.version, "versions"))))
    .values(edits=segments.c.edits + 1)
)
_INSERT = insert(segments).returning(segments.c.id)
_PLACE = insert(placements)
_UNPLACE = delete(placements).where(among(placements.c.version, "versions")).returning(placements.c.segment_id)
_SHRINK = (
    update(segments).where(segments.c.id == bindparam("key")).values(live_rows=segments.c.live_rows - bindparam("lost"))
)
_DELETE = delete(segments).where(among(segments.c.id, "ids")).returning(segments.c.file)
_DELETE_EMPTY = _DELETE.where(segments.c.live_rows == 0)


@dataclass(frozen=True, slots=True)
class SegmentEntry:
    id: int
    file: str
    rows: int
    live_rows: int
    size: int
    edits: int = 0
    shard: int = 0

    @property
    def weight(self) -> int:
        """For how many ordinary photos the bytes of its live rows count."""
        return max(self.live_rows, self.size * self.live_rows // self.rows // _ORDINARY_BYTES)


@dataclass(frozen=True, slots=True)
class Place:
    version: int
    file: str
    rows: int  # of the segment
    row: int


def of(db: Connection, model_id: int) -> list[SegmentEntry]:
    """Oldest first."""
    return [SegmentEntry(*row) for row in db.execute(_OF_MODEL, {"key": model_id})]


def places(db: Connection, model_id: int, versions: Collection[int]) -> list[Place]:
    """Where the live ones of these are, in the order of the segments and their rows."""
    query = (
        select(placements.c.version, segments.c.file, segments.c.rows, placements.c.row)
        .join_from(placements, segments)
        .where(among(placements.c.version, "versions"), placements.c.model_id == model_id)
        .order_by(segments.c.id, placements.c.row)
    )
    return [Place(*row) for row in db.execute(query, {"versions": versions})]


def placed(db: Connection, segment_id: int) -> dict[int, int]:
    """The version in each row that counts, in the order of the rows."""
    return dict(db.execute(_PLACED, {"key": segment_id}).all())


def placed_metadata(db: Connection, segment_id: int) -> Sequence[tuple[int, bytes]]:
    """Of the rows that count and have any metadata or labels."""
    return db.execute(_PLACED_METADATA, {"key": segment_id}).all()


def placed_writes(db: Connection, segment_id: int) -> Sequence[tuple[int, int, str, int, int, int, int]]:
    """Row, version, id, width, height, uploaded bytes and generation for each row that counts."""
    return db.execute(_PLACED_WRITES, {"key": segment_id}).all()


def placed_copies(db: Connection, segment_id: int) -> Sequence[tuple[int, str, int, int]]:
    """The version of each row that counts, and the file, offset and length of its working copy."""
    return db.execute(_PLACED_COPIES, {"key": segment_id}).all()


def mark_edited(db: Connection, versions: Collection[int]) -> None:
    """Tells readers that the metadata, labels and vectors they hold of these writes' segments are stale."""
    db.execute(_EDIT, {"versions": versions})


def add(db: Connection, model_id: int, file: str, versions: Sequence[int], live: Container[int]) -> None:
    """Enters a segment whose rows are `versions`, all of one shard, of which those in `live` count."""
    rows = [{"version": version, "row": row} for row, version in enumerate(versions) if version in live]
    if rows:
        files.claim(db, [file])
        shard = db.execute(_SHARD, {"key": rows[0]["version"]}).scalar_one()
        values = {"model_id": model_id, "file": file, "shard": shard, "rows": len(versions), "live_rows": len(rows)}
        owner = {"model_id": model_id, "segment_id": db.execute(_INSERT, values).scalar_one()}
        db.execute(_PLACE, [row | owner for row in rows])


def replace(db: Connection, model_id: int, old_ids: Collection[int], file: str, versions: Sequence[int]) -> None:
    """Swaps segments for their merger. A row that died or was merged elsewhere in the meantime does not count in it."""
    live = {version for old_id in old_ids for version in placed(db, old_id).values()}
    files.release(db, db.scalars(_DELETE, {"ids": old_ids}).all())
    add(db, model_id, file, versions, live)


def unplace(db: Connection, versions: Collection[int]) -> None:
    """Makes these writes' rows dead, and drops the segments that have no others."""
    if losses := Counter(db.scalars(_UNPLACE, {"versions": versions})):
        db.execute(_SHRINK, [{"key": segment_id, "lost": lost} for segment_id, lost in losses.items()])
        files.release(db, db.scalars(_DELETE_EMPTY, {"ids": losses}).all())
