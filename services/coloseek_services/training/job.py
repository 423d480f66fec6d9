"""The training job."""

from collections.abc import Iterator
from itertools import chain

from coloseek_engine.arrays import Arrays, pack
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.model import FULL_SAMPLE, train_model
from coloseek_services.catalog import collections, models
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.models import ModelEntry, Training
from coloseek_services.catalog.state import read_state
from coloseek_services.runtime import metrics
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.plan import is_training_due
from coloseek_services.store.loading import load_pictures, load_windows
from coloseek_services.store.storage import Storage


def train_if_due(context: Context, collection_id: int) -> None:
    with context.storage.catalog.read() as db:
        is_due = is_training_due(read_state(db, collection_id))
    if is_due:
        train(context, collection_id)


def train(context: Context, collection_id: int) -> ModelEntry | None:
    """Returns the newest model, which is another worker's if that one was quicker, or None without an image."""
    storage = context.storage
    with storage.catalog.read() as db:
        collection = collections.get(db, collection_id)
        newest_id = max((model.id for model in models.of(db, collection_id)), default=0)
        sample = models.sample(db, collection_id, FULL_SAMPLE)
        seen_version = models.seen_version(db, collection)
    pictures = _with_windows(storage, collection, sample)
    if (first := next(pictures, None)) is None:
        return None
    with metrics.ingest_stage("train"):
        model = train_model(context.stopping.checked(chain([first], pictures)), collection.recipe)
    file = storage.save_one(collection_id, "model", pack(model.arrays))
    with storage.catalog.write() as db:
        collections.lock(db, collection_id)
        if all(other.id <= newest_id for other in models.of(db, collection_id)):
            training = Training(len(sample), FULL_SAMPLE, seen_version, collection.rebuilds)
            models.install(db, collection_id, file, training)
        return models.of(db, collection_id)[-1]


def _with_windows(storage: Storage, collection: Collection, sample: list[int]) -> Iterator[tuple[Picture, Arrays]]:
    """The windows of images that are not indexed yet are still stored."""
    stored = zip(sample, load_windows(storage, sample, collection.recipe), strict=True)
    for version, pixels in load_pictures(storage, collection.id, sample):
        arrays = next(it for key, it in stored if key == version)
        yield Picture(pixels), arrays or {}
