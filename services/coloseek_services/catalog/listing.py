"""Reading what is recorded about images."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate

from sqlalchemy import Connection, bindparam, exists, func, select

from coloseek.types.files import page_id
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.tables import PENDING, Content, State, blobs, images


@dataclass(frozen=True, slots=True)
class Write:
    version: int
    image_id: str
    state: State
    page: int
    width: int
    height: int
    metadata: bytes
    source: str
    fingerprint: str
    attempts: int
    failure_reason: str
    failure_message: str
    added_at: float
    request_id: str
    damaged: bool
    copy_side: int
    decoder: int
    weight: int
    upload_bytes: int
    generation: int


_WRITES = select(*(images.c[field.name] for field in fields(Write)))
_OWNED = images.c.collection_id == bindparam("collection_id")
_BY_IDS = _WRITES.where(_OWNED, among(images.c.image_id, "ids")).order_by(images.c.image_id, images.c.version)
_BY_VERSIONS = _WRITES.where(among(images.c.version, "versions")).order_by(images.c.version)
_IN_STATE = (
    select(images.c.version)
    .where(_OWNED, images.c.state == bindparam("state"), images.c.version.between(bindparam("low"), bindparam("high")))
    .order_by(images.c.version)
    .limit(bindparam("limit"))
)
_IN_SHARD = _IN_STATE.where(images.c.shard == bindparam("shard"))
_LAST_VERSION = 2**63 - 1


def histories(db: Connection, collection_id: int, image_ids: Collection[str]) -> dict[str, list[Write]]:
    """The writes under each known id, oldest first."""
    found = defaultdict(list)
    for row in db.execute(_BY_IDS, {"collection_id": collection_id, "ids": image_ids}):
        found[row.image_id].append(Write(*row))
    return dict(found)


def further_pages(db: Connection, collection_id: int, image_id: str) -> set[str]:
    """The ids under which the pages of this file are stored, from the second on."""
    named = images.c.image_id > f"{image_id}#", images.c.image_id < f"{image_id}$"
    query = select(images.c.image_id, images.c.page).where(images.c.collection_id == collection_id, *named)
    return {key for key, page in db.execute(query) if page and key == page_id(image_id, page + 1)}


def kept(history: Sequence[Write]) -> Write:
    """The write that describes an id: the newest, unless that is a failed replacement."""
    return history[-2] if history[-1].state == State.FAILED and len(history) > 1 else history[-1]


def writes(db: Connection, versions: Collection[int]) -> list[Write]:
    """Those that are still there, oldest first."""
    return [Write(*row) for row in db.execute(_BY_VERSIONS, {"versions": versions})]


def versions_in_state(
    db: Connection,
    collection_id: int,
    state: State,
    limit: int,
    low: int = 0,
    high: int = _LAST_VERSION,
    shard: int | None = None,
) -> list[int]:
    """The oldest from `low` to `high`."""
    values = {"collection_id": collection_id, "state": state, "low": low, "high": high, "limit": limit}
    return list(db.scalars(_IN_STATE if shard is None else _IN_SHARD, values | {"shard": shard}))


def of_one_shard(db: Connection, versions: Collection[int]) -> set[int]:
    """Those that may share a segment. A job took them from one shard, but some may have been renamed since."""
    query = select(images.c.version, images.c.shard).where(among(images.c.version, "versions"))
    shards = dict(db.execute(query, {"versions": versions}).all())
    usual = max(counts := Counter(shards.values()), key=counts.__getitem__, default=0)
    return {version for version, shard in shards.items() if shard == usual}


def within(db: Connection, versions: Sequence[int], weight: int) -> list[int]:
    """The oldest of these that together weigh no more than this, and at least one."""
    query = select(images.c.version, images.c.weight).where(among(images.c.version, "versions"))
    weights = dict(db.execute(query.order_by(images.c.version), {"versions": versions}).all())
    return list(weights)[: max(1, sum(total <= weight for total in accumulate(weights.values())))]


def count_live(db: Connection, collection_id: int) -> int:
    query = select(func.count()).where(images.c.collection_id == collection_id, images.c.state == State.LIVE)
    return db.execute(query).scalar_one()


def live_metadata(db: Connection, collection_id: int) -> Iterable[bytes]:
    """Of the live writes that have any metadata or labels."""
    owned = images.c.collection_id == collection_id
    query = select(images.c.metadata).where(owned, images.c.state == State.LIVE, images.c.metadata != b"")
    return db.scalars(query.execution_options(yield_per=1_000))


def request_ids(db: Connection, versions: Collection[int]) -> list[str]:
    query = select(images.c.request_id).where(among(images.c.version, "versions")).distinct()
    return list(db.scalars(query, {"versions": versions}))


def count_failed(db: Connection, collection_id: int) -> int:
    query = select(func.count()).where(images.c.collection_id == collection_id, images.c.state == State.FAILED)
    return db.execute(query).scalar_one()


def page_of_ids(
    db: Connection, collection_id: int, after: str, limit: int, states: Sequence[State], source: str | None
) -> list[str]:
    """Ids in order, of which the newest write is in one of the states and from the source."""
    newer = images.alias()
    same_id = newer.c.collection_id == collection_id, newer.c.image_id == images.c.image_id
    query = select(images.c.image_id).where(
        images.c.collection_id == collection_id,
        images.c.image_id > after.partition("\0")[0],  # which PostgreSQL refuses, and no id holds
        images.c.state.in_(states),
        ~exists().where(*same_id, newer.c.version > images.c.version),
    )
    if source is not None:
        query = query.where(among(images.c.source, "sources"))
    return list(db.scalars(query.order_by(images.c.image_id).limit(limit), {"sources": [source]}))


def without_copies(db: Connection, collection_id: int, lost_files: Collection[str]) -> list[str]:
    """The ids of the live writes whose working copies lie in these files, or were found damaged.

    Those that are about to be replaced are left out.
    """
    newer = images.alias()
    same_id = newer.c.collection_id == collection_id, newer.c.image_id == images.c.image_id
    is_replaced = exists().where(*same_id, newer.c.state.in_(PENDING))
    query = select(images.c.image_id).join_from(images, blobs).order_by(images.c.image_id)
    is_lost = images.c.damaged | among(blobs.c.file, "files")
    query = query.where(_OWNED, images.c.state == State.LIVE, blobs.c.content == Content.WORKING_COPY, is_lost)
    return list(db.scalars(query.where(~is_replaced), {"collection_id": collection_id, "files": lost_files}))


def owners(db: Connection, file: str) -> dict[int, str]:
    """By offset, the ids of the images that cannot do without a blob in this file."""
    query = select(blobs.c.offset, images.c.image_id).join_from(blobs, images)
    rows = db.execute(query.where(blobs.c.file == file, blobs.c.content != Content.WINDOWS))
    return dict(rows.all())
