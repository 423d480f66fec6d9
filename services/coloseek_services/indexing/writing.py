"""The jobs that write new segments: for fresh images, and for a new model that is catching up."""

from collections.abc import Iterator, Sequence

from coloseek_engine.arrays import Arrays, group, pack
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS, familiarity
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.recipe import Recipe, describe
from coloseek_engine.segment import build_segment, encode_image
from coloseek_services.catalog import collections, ingest, listing, models
from coloseek_services.catalog.collections import Collection, scaled
from coloseek_services.catalog.models import ModelEntry
from coloseek_services.catalog.state import read_state
from coloseek_services.catalog.tables import State
from coloseek_services.runtime import logs, metrics
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.plan import BATCH, is_indexing_due
from coloseek_services.store.loading import load_model, load_pictures, load_windows
from coloseek_services.store.storage import Storage

_FIT_EVERY = 8


def index_extracted(context: Context, collection_id: int, shard: int) -> None:
    """During a rebuild it writes a segment for each model, so that the new one catches up however fast writes come."""
    storage = context.storage
    with storage.catalog.read() as db:
        state = read_state(db, collection_id)
        if not is_indexing_due(state, shard):
            return
        batch = scaled(BATCH, state.collection.detail)
        waiting = listing.versions_in_state(db, collection_id, State.EXTRACTED, batch, shard=shard)
        logs.working_for(listing.request_ids(db, waiting))
    versions, files = _write(context, state.collection, [index.model for index in state.indexes], waiting)
    with metrics.ingest_stage("publish"), storage.catalog.write() as db:
        collections.lock(db, collection_id)
        published = ingest.publish(db, collection_id, versions, files)
    metrics.IMAGES.labels("indexed").inc(published)


def reindex(context: Context, collection_id: int, shard: int) -> None:
    storage = context.storage
    with storage.catalog.read() as db:
        collection = collections.get(db, collection_id)
        entry = next((model for model in models.of(db, collection_id) if not model.serving), None)
        if entry is None:
            return
        lacking = models.lacking(db, collection_id, entry.id, scaled(BATCH, collection.detail), shard)
    versions, files = _write(context, collection, [entry], lacking)
    with storage.catalog.write() as db:
        collections.lock(db, collection_id)
        if versions:
            models.fill_in(db, collection_id, entry.id, files[entry.id], versions)
        models.swap_if_caught_up(db, collection_id)
    metrics.IMAGES.labels("reindexed").inc(len(versions))


def _write(
    context: Context, collection: Collection, entries: Sequence[ModelEntry], wanted: Sequence[int]
) -> tuple[list[int], dict[int, str]]:
    """The versions that became rows, and a segment file for each model's id."""
    storage = context.storage
    loaded = {entry: load_model(storage, entry.file) for entry in entries}
    features = sorted({spec for model in loaded.values() for spec in model[FEATURES].specs})
    encoded: dict[ModelEntry, list[Arrays]] = {entry: [] for entry in entries}
    versions: list[int] = []
    for version, arrays in context.stopping.checked(
        _windows(
            storage,
            collection,
            wanted,
            Recipe.current(features=" ".join(features), pattern=collection.pattern_training.to_json()),
        )
    ):
        for entry, model in loaded.items():
            with metrics.ingest_stage("encode"):
                encoded[entry].append(encode_image(model, arrays))
            if entry.serving and len(versions) % _FIT_EVERY == 0:
                metrics.MODEL_FIT.observe(familiarity(model[COLOR_WINDOWS], group(COLOR_WINDOWS.name, arrays)))
        versions.append(version)
    files = {}
    for entry, model in loaded.items() if versions else ():
        with metrics.ingest_stage("build"):
            segment = pack(build_segment(model, encoded.pop(entry)))
        files[entry.id] = storage.save_one(collection.id, "segment", segment)
    return versions, files


def _windows(
    storage: Storage, collection: Collection, versions: Sequence[int], recipe: Recipe
) -> Iterator[tuple[int, Arrays]]:
    """As extraction left them, or else made again from the working copies."""
    lost = []
    for version, arrays in zip(versions, load_windows(storage, versions, recipe), strict=True):
        if arrays:
            yield version, arrays
        else:
            lost.append(version)
    for version, pixels in load_pictures(storage, collection.id, lost):
        yield version, describe(Picture(pixels), recipe)
