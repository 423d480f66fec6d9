"""The jobs that write new segments: for fresh images, and for a new model that is catching up."""

from collections.abc import Iterable, Iterator, Sequence

from coloseek.arrays import Arrays, FormatError, pack, unpack
from coloseek.errors import DataLossError
from coloseek.index.building import build_segment, encode_image
from coloseek.windows.extraction import extract
from coloseek_services.catalog import blobs, collections, ingest, listing, models
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.context import Context
from coloseek_services.catalog.loading import load_model, load_pictures
from coloseek_services.catalog.models import ModelEntry
from coloseek_services.catalog.plan import BATCH, is_indexing_due, scaled
from coloseek_services.catalog.state import read_state
from coloseek_services.catalog.storage import Storage
from coloseek_services.catalog.tables import Content, State
from coloseek_services.runtime import logs, metrics

Windows = Iterator[tuple[int, Arrays]]  # by version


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
    entries = [index.model for index in state.indexes]
    versions, files = _write(context, collection_id, entries, _stored_windows(storage, state.collection, waiting))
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
    versions, files = _write(context, collection_id, [entry], _fresh_windows(storage, collection, lacking))
    with storage.catalog.write() as db:
        collections.lock(db, collection_id)
        if versions:
            models.fill_in(db, collection_id, entry.id, files[entry.id], versions)
        models.swap_if_caught_up(db, collection_id)
    metrics.IMAGES.labels("reindexed").inc(len(versions))


def _write(
    context: Context, collection_id: int, entries: Iterable[ModelEntry], windows: Windows
) -> tuple[list[int], dict[int, str]]:
    """The versions that became rows, and a segment file for each model's id."""
    storage = context.storage
    loaded = {entry.id: load_model(storage, entry.file) for entry in entries}
    encoded: dict[int, list[Arrays]] = {model_id: [] for model_id in loaded}
    versions = []
    for version, arrays in context.stopping.checked(windows):
        versions.append(version)
        for model_id, model in loaded.items():
            with metrics.ingest_stage("encode"):
                encoded[model_id].append(encode_image(model, arrays))
    if not versions:
        return [], {}
    files = {}
    for model_id, model in loaded.items():
        with metrics.ingest_stage("build"):
            segment = pack(build_segment(model, encoded.pop(model_id)))
        files[model_id] = storage.save_one(collection_id, "segment", segment)
    return versions, files


def _stored_windows(storage: Storage, collection: Collection, versions: Sequence[int]) -> Windows:
    """As extraction left them. Any that are gone or damaged are made again."""
    with storage.catalog.read() as db:
        stored = blobs.find(db, versions, Content.WINDOWS)
    lost = [version for version in versions if version not in stored]
    for version in sorted(stored):
        try:
            yield version, unpack(storage.read(stored[version]))
        except (DataLossError, FormatError):
            lost.append(version)
    if lost:
        yield from _fresh_windows(storage, collection, lost)


def _fresh_windows(storage: Storage, collection: Collection, versions: Sequence[int]) -> Windows:
    for version, pixels in load_pictures(storage, collection.id, versions):
        yield version, extract(pixels, collection.detail)
