"""Models: drawing a sample, installing a new model beside the serving one, and swapping them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import lru_cache

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    Select,
    bindparam,
    cast,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from coloseek.errors import PreconditionError
from coloseek_engine.model import FULL_SAMPLE
from coloseek_engine.recipe import Recipe
from coloseek_services.catalog import collections, files, listing, segments, tables
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.tables import State, images, models, placements


@dataclass(frozen=True, slots=True)
class Training:
    """What a model was trained on; the columns of `tables.models` say more."""

    images: int
    wanted_images: int
    seen_writes: int
    rebuilds: int
    population: int

    @property
    def is_full(self) -> bool:
        return self.images >= self.wanted_images


@dataclass(frozen=True, slots=True)
class ModelEntry:
    id: int
    file: str
    size: int
    serving: bool
    recipe: Recipe
    training: Training

    @property
    def network(self) -> str:
        return network_of(self.recipe)


_LANES = 16  # about as many workers can fill in one model at a time
_LANE_RUN = 32  # consecutive versions in a lane, whose working copies lie together
_LOOK_AHEAD = 2_048
_recipe = lru_cache(64)(Recipe.from_json)
_OF_COLLECTION = (
    select(models.c.id, models.c.file, tables.files.c.size, models.c.serving, models.c.recipe)
    .add_columns(*(models.c[field.name] for field in fields(Training)))
    .join_from(models, tables.files)
    .where(models.c.collection_id == bindparam("key"))
    .order_by(models.c.id)
)


def network_of(recipe: Recipe) -> str:
    """The settings of its network, which are empty if it has none."""
    return recipe.settings.get("network", "")


def of(db: Connection, collection_id: int) -> list[ModelEntry]:
    """The serving model, if there is one, and then the one that is to replace it, if there is one."""
    rows = db.execute(_OF_COLLECTION, {"key": collection_id})
    return [
        ModelEntry(key, file, size, serving, _recipe(recipe), Training(*rest))
        for key, file, size, serving, recipe, *rest in rows
    ]


def serving(db: Connection, collection_name: str) -> ModelEntry:
    if entries := of(db, collections.find(db, collection_name).id):
        return entries[0]
    raise PreconditionError("the collection has no model yet: add an image first")


def sample(db: Connection, collection_id: int, size: int) -> list[int]:
    """Versions with working copies, chosen and ordered by the hash of their ids: the same ids give the same sample."""
    return list(db.scalars(_sample(collection_id, size, State.EXTRACTED, State.LIVE)))


def undecoded_sample(db: Connection, collection_id: int) -> list[int]:
    """The uploads that will be in the `sample` when all have been decoded."""
    coming = _sample(collection_id, FULL_SAMPLE, State.UPLOADED, State.EXTRACTED, State.LIVE)
    return list(
        db.scalars(select(images.c.version).where(images.c.version.in_(coming), images.c.state == State.UPLOADED))
    )


def install(db: Connection, collection_id: int, file: str, recipe: Recipe, training: Training) -> int:
    """Enters a new model, in place of any that had not caught up yet. Returns its id."""
    for model in of(db, collection_id):
        if not model.serving:
            _drop(db, model)
    files.claim(db, [file])
    values = {
        "collection_id": collection_id,
        "file": file,
        "serving": False,
        "recipe": recipe.to_json(),
        **asdict(training),
    }
    model_id = int(db.execute(insert(models).values(values).returning(models.c.id)).scalar_one())
    swap_if_caught_up(db, collection_id)
    return model_id


def drop_unwanted(db: Connection, collection_id: int) -> None:
    """Stops filling in a model whose settings the collection no longer has."""
    wanted = collections.get(db, collection_id).recipe
    for model in of(db, collection_id):
        if not model.serving and model.recipe.is_current and model.recipe.settings != wanted.settings:
            _drop(db, model)


def confirm(db: Connection, model_id: int, training: Training) -> None:
    """Notes that a later sample gave much the same model."""
    db.execute(update(models).where(models.c.id == model_id).values(asdict(training)))


def parts_behind(db: Connection, collection: collections.Collection, model_id: int) -> list[int]:
    """The first few parts in which the model lacks live images. A part is one lane of one shard."""
    ahead = _lacking_ahead(collection.id, model_id).with_only_columns(_part(collection).label("part"))
    return sorted(db.scalars(select(ahead.limit(_LOOK_AHEAD).subquery().c.part).distinct()))


def lacking(db: Connection, collection: collections.Collection, model_id: int, part: int, limit: int) -> list[int]:
    """The oldest live versions of a part that no segment of this model holds."""
    return list(db.scalars(_lacking_ahead(collection.id, model_id).where(_part(collection) == part).limit(limit)))


def fill_in(db: Connection, collection_id: int, model_id: int, file: str, versions: Sequence[int]) -> None:
    """Enters a segment of live images for the model that is catching up."""
    if any(model.id == model_id for model in of(db, collection_id)):
        query = _lacking(collection_id, model_id).where(among(images.c.version, "versions"))
        needed = listing.of_one_shard(db, db.scalars(query, {"versions": versions}).all())
        segments.add(db, model_id, file, versions, needed)


def swap_if_caught_up(db: Connection, collection_id: int) -> None:
    *older, newest = of(db, collection_id)
    if newest.serving:
        return
    everywhere = _lacking(collection_id, newest.id).order_by(images.c.version)
    if first := db.scalar(_lacking_ahead(collection_id, newest.id).limit(1)) or db.scalar(everywhere.limit(1)):
        db.execute(update(models).where(models.c.id == newest.id).values(filled_version=first))
        if older and older[0].recipe.is_outdated:  # refused searches say how far it has come
            collections.advance(db, collection_id)
        return
    for model in older:
        _drop(db, model)
    db.execute(update(models).where(models.c.id == newest.id).values(serving=True))
    collections.advance(db, collection_id)


def _sample(collection_id: int, size: int, *states: State) -> Select[int]:
    chosen = select(func.max(images.c.version)).where(
        images.c.collection_id == collection_id, images.c.state.in_(states)
    )
    return chosen.group_by(images.c.id_hash).order_by(images.c.id_hash).limit(size).correlate(None)


def _part(collection: collections.Collection) -> ColumnElement[int]:
    lane = images.c.version // _LANE_RUN % max(1, _LANES // collection.shards)
    return cast(lane * collection.shards + images.c.shard, Integer)


def _lacking_ahead(collection_id: int, model_id: int) -> Select[int]:
    """Passes over what has been filled in, which would take ever longer to go through."""
    filled = select(models.c.filled_version).where(models.c.id == model_id).scalar_subquery()
    return _lacking(collection_id, model_id).where(images.c.version >= filled).order_by(images.c.version)


def _lacking(collection_id: int, model_id: int) -> Select[int]:
    placed = exists().where(placements.c.version == images.c.version, placements.c.model_id == model_id)
    return select(images.c.version).where(
        images.c.collection_id == collection_id, images.c.state == State.LIVE, ~placed
    )


def _drop(db: Connection, model: ModelEntry) -> None:
    names = [model.file, *(segment.file for segment in segments.of(db, model.id))]
    db.execute(delete(models).where(models.c.id == model.id))
    files.release(db, names)
