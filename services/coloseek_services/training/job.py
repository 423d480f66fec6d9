"""The training job."""

from itertools import chain

from coloseek.errors import DataLossError
from coloseek_engine.arrays import pack
from coloseek_engine.model import FULL_SAMPLE, LARGE_COLLECTION, LIST_SAMPLE, Model, grow_model, train_model
from coloseek_services.catalog import collections, models
from coloseek_services.catalog.models import ModelEntry, Training
from coloseek_services.catalog.state import read_state
from coloseek_services.runtime import metrics
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.plan import is_training_due, may_keep_model
from coloseek_services.store.loading import load_model, load_pictures, report_lost_copies
from coloseek_services.store.storage import Storage


def train_if_due(context: Context, collection_id: int) -> None:
    with context.storage.catalog.read() as db:
        is_due = is_training_due(read_state(db, collection_id))
    if is_due:
        train(context, collection_id, if_drifted=True)


def train(context: Context, collection_id: int, if_drifted: bool = False) -> ModelEntry | None:
    """Returns the newest model, which is another worker's if that one was quicker, or None without an image."""
    storage = context.storage
    with storage.catalog.read() as db:
        state = read_state(db, collection_id)
        sample = models.sample(db, collection_id, FULL_SAMPLE)
        list_sample = models.sample(db, collection_id, LIST_SAMPLE) if state.available >= LARGE_COLLECTION else []
    if state.is_for_later_code:
        return state.indexes[-1].model
    collection = state.collection
    newest_id = max((index.model.id for index in state.indexes), default=0)
    pictures = (it[1:] for it in load_pictures(storage, collection_id, sample, not state.may_lose_images))
    if (first := next(pictures, None)) is None:
        report_lost_copies(storage, sample)
        return None
    with metrics.ingest_stage("train"):
        model = train_model(context.stopping.checked(chain([first], pictures)), collection.recipe)
    foreseen = state.uploaded.count if state.undecoded_sample == [] else 0  # the sample stands for these too
    seen, population = state.decoded_writes + foreseen, state.available + foreseen
    population = population if list_sample else min(population, LARGE_COLLECTION - 1)  # its lists are yet to grow
    training = Training(len(sample), FULL_SAMPLE, seen, collection.rebuilds, population)
    if if_drifted and may_keep_model(state) and _is_like(model, storage, serving := state.indexes[0].model):
        with storage.catalog.write() as db:
            collections.lock(db, collection_id)
            models.confirm(db, serving.id, training)
        return serving
    if list_sample:
        more = (it[1:] for it in load_pictures(storage, collection_id, list_sample, not state.may_lose_images))
        with metrics.ingest_stage("train"):
            model = grow_model(model, context.stopping.checked(more))
    file = storage.save_one(collection_id, "model", pack(model.arrays))
    with storage.catalog.write() as db:
        is_wanted = collections.lock(db, collection_id).recipe == collection.recipe or not newest_id
        if is_wanted and all(other.id <= newest_id for other in models.of(db, collection_id)):
            models.install(db, collection_id, file, collection.recipe, training)
        return models.of(db, collection_id)[-1]


def _is_like(model: Model, storage: Storage, serving: ModelEntry) -> bool:
    try:
        return not model.differs_from(load_model(storage, serving.file))
    except DataLossError:
        return False
