"""All that `plan` needs to know about a collection, read in one transaction."""

import math
import time
from collections import Counter
from collections.abc import Collection as Group
from dataclasses import dataclass, field

from sqlalchemy import BigInteger, Connection, bindparam, cast, delete, func, insert, select

from coloseek_services.catalog import collections, models, segments
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.models import ModelEntry
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.tables import PENDING, State, images, problems

BLOCK = 32  # consecutive versions that one extraction job decodes
_BLOCKS_AHEAD = 64  # queued for one collection at a time, so that an import does not hold up the others

_OWNED = images.c.collection_id == bindparam("key")
_BACKLOG = (
    select(images.c.state, images.c.shard, func.count(), cast(func.sum(images.c.upload_bytes), BigInteger))
    .add_columns(func.min(images.c.version), func.min(images.c.changed_at))
    .where(_OWNED, images.c.state.in_(PENDING))
    .group_by(images.c.state, images.c.shard)
)
_UPLOADS = select(images.c.version).where(_OWNED, images.c.state == State.UPLOADED).order_by(images.c.version)
_BLOCKS = select(_UPLOADS.limit(BLOCK * _BLOCKS_AHEAD).subquery().c.version // BLOCK).distinct()
_PROBLEMS = select(problems.c.job, problems.c.cause).where(problems.c.collection_id == bindparam("key"))


@dataclass(frozen=True, slots=True)
class Backlog:
    """The writes that wait for one stage."""

    count: int = 0
    upload_bytes: int = 0
    first_version: float = math.inf
    since: float = math.inf


@dataclass(frozen=True, slots=True)
class Index:
    """A model and its segments."""

    model: ModelEntry
    segments: list[SegmentEntry]

    @property
    def images(self) -> int:
        return sum(segment.live_rows for segment in self.segments)

    def images_by_shard(self) -> Counter[int]:
        counts: Counter[int] = Counter()
        for segment in self.segments:
            counts[segment.shard] += segment.live_rows
        return counts


@dataclass(frozen=True, slots=True)
class CollectionState:
    now: float
    collection: Collection
    uploaded: Backlog = Backlog()
    extracted: Backlog = Backlog()
    extracted_by_shard: dict[int, Backlog] = field(default_factory=dict)  # of those that have any
    blocks: list[int] = field(default_factory=list)  # the first few with uploads
    indexes: list[Index] = field(default_factory=list)  # the serving one, then the one that is catching up
    problems: dict[bytes, str] = field(default_factory=dict)  # by job

    @property
    def images(self) -> int:
        return self.indexes[0].images if self.indexes else 0

    @property
    def pending(self) -> int:
        return self.uploaded.count + self.extracted.count


def read_state(db: Connection, collection_id: int) -> CollectionState:
    key = {"key": collection_id}
    by_shard = _read_by_shard(db, collection_id)
    uploaded = _total(by_shard[State.UPLOADED].values())
    return CollectionState(
        now=time.time(),
        collection=collections.get(db, collection_id),
        uploaded=uploaded,
        extracted=_total(by_shard[State.EXTRACTED].values()),
        extracted_by_shard=by_shard[State.EXTRACTED],
        blocks=sorted(db.scalars(_BLOCKS, key)) if uploaded.count else [],
        indexes=read_indexes(db, collection_id),
        problems=dict(db.execute(_PROBLEMS, key).all()),
    )


def read_indexes(db: Connection, collection_id: int) -> list[Index]:
    return [Index(model, segments.of(db, model.id)) for model in models.of(db, collection_id)]


def read_backlogs(db: Connection, collection_id: int) -> tuple[Backlog, Backlog]:
    """Those before extraction and after it."""
    by_shard = _read_by_shard(db, collection_id)
    return _total(by_shard[State.UPLOADED].values()), _total(by_shard[State.EXTRACTED].values())


def set_problem(db: Connection, collection_id: int, job: bytes, cause: str | None) -> None:
    db.execute(delete(problems).where(problems.c.collection_id == collection_id, problems.c.job == job))
    if cause:
        db.execute(insert(problems).values(collection_id=collection_id, job=job, cause=cause))


def _read_by_shard(db: Connection, collection_id: int) -> dict[State, dict[int, Backlog]]:
    found: dict[State, dict[int, Backlog]] = {state: {} for state in PENDING}
    for state, shard, *rest in db.execute(_BACKLOG, {"key": collection_id}):
        found[state][shard] = Backlog(*rest)
    return found


def _total(parts: Group[Backlog]) -> Backlog:
    return Backlog(
        sum(part.count for part in parts),
        sum(part.upload_bytes for part in parts),
        min((part.first_version for part in parts), default=math.inf),
        min((part.since for part in parts), default=math.inf),
    )
