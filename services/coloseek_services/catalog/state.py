"""All that `plan` needs to know about a collection, read in one transaction."""

import math
import time
from collections.abc import Collection as Group
from dataclasses import dataclass, field

from sqlalchemy import BigInteger, Connection, bindparam, cast, delete, func, insert, select

from coloseek_engine.model import FULL_SAMPLE
from coloseek_services.catalog import collections, listing, models, segments
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.models import ModelEntry
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.tables import PENDING, State, images, problems

LATER_INDEX = "a later version of ColoSeek made the collection's index: upgrade this process"
BLOCK = 32  # consecutive versions that one extraction job decodes
_BLOCKS_AHEAD = 64  # queued for one collection at a time, so that an import does not hold up the others

_OWNED = images.c.collection_id == bindparam("key")
_BACKLOG = (
    select(images.c.state, images.c.shard, func.count(), cast(func.sum(images.c.upload_bytes), BigInteger))
    .add_columns(func.min(images.c.version), func.min(images.c.changed_at), cast(func.sum(images.c.weight), BigInteger))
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
    weight: int = 0  # in ordinary photos


@dataclass(frozen=True, slots=True)
class Index:
    """A model and its segments."""

    model: ModelEntry
    segments: list[SegmentEntry]

    @property
    def images(self) -> int:
        return sum(segment.live_rows for segment in self.segments)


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
    images: int = 0  # live ones
    parts_behind: list[int] = field(default_factory=list)  # where the index that is catching up lacks some
    undecoded_sample: list[int] | None = None  # known only during a first import that is larger than a sample

    @property
    def is_upgrading(self) -> bool:
        """Its images can be searched only once a model of this code's recipe has them all."""
        return self.images > 0 and self.indexes[0].model.recipe.is_outdated

    @property
    def is_for_later_code(self) -> bool:
        """A later version has begun to upgrade it, and this one must not undo that."""
        return not all(it.model.recipe.is_current or it.model.recipe.is_outdated for it in self.indexes)

    @property
    def may_lose_images(self) -> bool:
        """Whether a new model goes on without the images whose working copies are damaged, and has them fail.

        Otherwise it waits for them, and the serving model goes on finding them.
        """
        return (
            not self.indexes or self.is_upgrading or self.collection.rebuilds > self.indexes[0].model.training.rebuilds
        )

    @property
    def usable_indexes(self) -> list[Index]:
        """Those that this code may write to."""
        return [] if self.is_for_later_code else [it for it in self.indexes if it.model.recipe.is_current]

    @property
    def rebuilt(self) -> int:
        """The images that the index which is catching up already has."""
        return sum(it.images for it in self.indexes[1:] if not it.model.recipe.is_outdated)

    @property
    def available(self) -> int:
        """The images that have working copies."""
        return self.images + self.extracted.count

    @property
    def decoded_writes(self) -> int:
        return self.collection.writes - self.uploaded.count

    @property
    def pending(self) -> int:
        return self.uploaded.count + self.extracted.count


def read_state(db: Connection, collection_id: int) -> CollectionState:
    key = {"key": collection_id}
    by_shard = _read_by_shard(db, collection_id)
    uploaded = _total(by_shard[State.UPLOADED].values())
    collection = collections.get(db, collection_id)
    indexes = read_indexes(db, collection_id)
    extracted = _total(by_shard[State.EXTRACTED].values())
    is_first_import = not indexes and uploaded.count >= BLOCK and uploaded.count + extracted.count > FULL_SAMPLE
    return CollectionState(
        now=time.time(),
        collection=collection,
        uploaded=uploaded,
        extracted=extracted,
        extracted_by_shard=by_shard[State.EXTRACTED],
        blocks=sorted(db.scalars(_BLOCKS, key)) if uploaded.count else [],
        indexes=indexes,
        problems=dict(db.execute(_PROBLEMS, key).all()),
        images=count_images(db, collection_id, indexes),
        parts_behind=models.parts_behind(db, collection, indexes[1].model.id) if len(indexes) > 1 else [],
        undecoded_sample=models.undecoded_sample(db, collection_id) if is_first_import else None,
    )


def count_images(db: Connection, collection_id: int, indexes: list[Index]) -> int:
    """The live ones. An index of another recipe has taken no new ones."""
    if indexes and not indexes[0].model.recipe.is_current:
        return listing.count_live(db, collection_id)
    return indexes[0].images if indexes else 0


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
        sum(part.weight for part in parts),
    )
