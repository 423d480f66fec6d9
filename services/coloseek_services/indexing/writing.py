"""The indexing job: a new segment of fresh images."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from coloseek_engine.arrays import Arrays, group, pack
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS, familiarity
from coloseek_engine.model import Model
from coloseek_engine.recipe import Recipe, describe
from coloseek_engine.segment import build_segment, encode_image
from coloseek_services.catalog import collections, ingest, listing
from coloseek_services.catalog.models import ModelEntry
from coloseek_services.catalog.state import read_state
from coloseek_services.catalog.tables import State
from coloseek_services.runtime import logs, metrics
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.plan import BATCH, is_indexing_due
from coloseek_services.store.loading import load_descriptions, load_model, load_pictures
from coloseek_services.store.storage import Storage

_FIT_EVERY = 8


def index_extracted(context: Context, collection_id: int, shard: int) -> None:
    """During a rebuild it writes a segment for each model, so that the new one catches up however fast writes come."""
    storage = context.storage
    with storage.catalog.read() as db:
        state = read_state(db, collection_id)
        if not is_indexing_due(state, shard):
            return
        waiting = listing.versions_in_state(db, collection_id, State.EXTRACTED, BATCH, shard=shard)
        waiting = listing.within(db, waiting, BATCH)
        logs.working_for(listing.request_ids(db, waiting))
    versions, files = _write(context, collection_id, [index.model for index in state.usable_indexes], waiting)
    with metrics.ingest_stage("publish"), storage.catalog.write() as db:
        collections.lock(db, collection_id)
        published = ingest.publish(db, collection_id, versions, files)
    metrics.IMAGES.labels("indexed").inc(published)


def _write(
    context: Context, collection_id: int, entries: Sequence[ModelEntry], wanted: Sequence[int]
) -> tuple[list[int], dict[int, str]]:
    """The versions that became rows, and a segment file for each model's id."""
    storage = context.storage
    loaded = {entry: load_model(storage, entry.file) for entry in entries}
    rows: dict[ModelEntry, list[Arrays]] = {entry: [] for entry in entries}
    versions: list[int] = []
    for version, by_model in context.stopping.checked(_encoded(storage, collection_id, wanted, loaded)):
        for entry, row in by_model.items():
            rows[entry].append(row)
        versions.append(version)
    files = {}
    for entry, model in loaded.items() if versions else ():
        with metrics.ingest_stage("build"):
            segment = pack(build_segment(model, rows.pop(entry)))
        files[entry.id] = storage.save_one(collection_id, "segment", segment)
    return versions, files


def _encoded(
    storage: Storage, collection_id: int, versions: Sequence[int], loaded: Mapping[ModelEntry, Model]
) -> Iterator[tuple[int, dict[ModelEntry, Arrays]]]:
    """From what extraction left. What it made for another model or recipe, or has lost, is made again."""
    recipes = {entry.recipe for entry in loaded}
    others = []
    numbers = count()

    def encode(by_recipe: Mapping[Recipe, Arrays]) -> dict[ModelEntry, Arrays]:
        is_watched, rows = next(numbers) % _FIT_EVERY == 0, {}
        for entry, model in loaded.items():
            with metrics.ingest_stage("encode"):
                rows[entry] = encode_image(model, arrays := by_recipe[entry.recipe])
            if entry.serving and is_watched:
                metrics.MODEL_FIT.observe(familiarity(model[COLOR_WINDOWS], group(COLOR_WINDOWS.name, arrays)))
        return rows

    for version, arrays in zip(versions, load_descriptions(storage, versions), strict=True):
        if all((ready := {entry: group(entry.file, arrays) for entry in loaded}).values()):
            yield version, ready
        elif recipes == {recipe := Recipe.from_arrays(arrays)}:
            yield version, encode({recipe: arrays})
        else:
            others.append(version)
    for version, picture, known in load_pictures(storage, collection_id, others):
        yield version, encode({recipe: describe(picture, recipe, known) for recipe in recipes})
