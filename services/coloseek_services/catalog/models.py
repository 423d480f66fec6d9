"""Models: drawing a sample, installing a new model beside the serving one, and swapping them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields

from sqlalchemy import Connection, Select, bindparam, delete, exists, func, insert, select, update

from coloseek.errors import PreconditionError
from coloseek_services.catalog import collections, files, listing, segments, tables
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.tables import State, images, models, placements


@dataclass(frozen=True, slots=True)
class Training:
    """What a model was trained on; the columns of `tables.models` say more."""

    images: int
    wanted_images: int
    seen_version: int
    rebuilds: int


@dataclass(frozen=True, slots=True)
class ModelEntry:
    id: int
    file: str
    size: int
    serving: bool
    training: Training


_OF_COLLECTION = (
    select(models.c.id, models.c.file, tables.files.c.size, models.c.serving)
    .add_columns(*(models.c[field.name] for field in fields(Training)))
    .join_from(models, tables.files)
    .where(models.c.collection_id == bindparam("key"))
    .order_by(models.c.id)
)


def of(db: Connection, collection_id: int) -> list[ModelEntry]:
    """The serving model, if there is one, and then the one that is to replace it, if there is one."""
    rows = db.execute(_OF_COLLECTION, {"key": collection_id})
    return [ModelEntry(key, file, size, serving, Training(*rest)) for key, file, size, serving, *rest in rows]


def serving(db: Connection, collection_name: str) -> ModelEntry:
    if entries := of(db, collections.find(db, collection_name).id):
        return entries[0]
    raise PreconditionError("the collection has no model yet: add an image first")


def sample(db: Connection, collection_id: int, size: int) -> list[int]:
    """Versions with working copies, chosen and ordered by the hash of their ids: the same ids give the same sample."""
    query = (
        select(func.max(images.c.version))
        .where(images.c.collection_id == collection_id, images.c.state.in_([State.EXTRACTED, State.LIVE]))
        .group_by(images.c.id_hash)
        .order_by(images.c.id_hash)
        .limit(size)
    )
    return list(db.scalars(query))


def install(db: Connection, collection_id: int, file: str, training: Training) -> int:
    """Enters a new model, in place of any that had not caught up yet. Returns its id."""
    for model in of(db, collection_id):
        if not model.serving:
            _drop(db, model)
    files.claim(db, [file])
    values = {"collection_id": collection_id, "file": file, "serving": False, **asdict(training)}
    model_id = int(db.execute(insert(models).values(values).returning(models.c.id)).scalar_one())
    swap_if_caught_up(db, collection_id)
    return model_id


def lacking(db: Connection, collection_id: int, model_id: int, limit: int, shard: int | None = None) -> list[int]:
    """Live versions that no segment of this model holds."""
    query = _lacking(collection_id, model_id).order_by(images.c.version).limit(limit)
    return list(db.scalars(query if shard is None else query.where(images.c.shard == shard)))


def fill_in(db: Connection, collection_id: int, model_id: int, file: str, versions: Sequence[int]) -> None:
    """Enters a segment of live images for the model that is catching up."""
    if any(model.id == model_id for model in of(db, collection_id)):
        query = _lacking(collection_id, model_id).where(among(images.c.version, "versions"))
        needed = listing.of_one_shard(db, db.scalars(query, {"versions": versions}).all())
        segments.add(db, model_id, file, versions, needed)


def swap_if_caught_up(db: Connection, collection_id: int) -> None:
    *older, newest = of(db, collection_id)
    if newest.serving or lacking(db, collection_id, newest.id, 1):
        return
    for model in older:
        _drop(db, model)
    db.execute(update(models).where(models.c.id == newest.id).values(serving=True))
    collections.advance(db, collection_id)


def seen_version(db: Connection, collection: collections.Collection) -> int:
    """The version up to which a sample drawn now has seen every write."""
    undecoded = listing.versions_in_state(db, collection.id, State.UPLOADED, 1)
    return undecoded[0] - 1 if undecoded else collection.last_version


def _lacking(collection_id: int, model_id: int) -> Select[int]:
    placed = exists().where(placements.c.version == images.c.version, placements.c.model_id == model_id)
    return select(images.c.version).where(
        images.c.collection_id == collection_id, images.c.state == State.LIVE, ~placed
    )


def _drop(db: Connection, model: ModelEntry) -> None:
    names = [model.file, *(segment.file for segment in segments.of(db, model.id))]
    db.execute(delete(models).where(models.c.id == model.id))
    files.release(db, names)
