"""The reindexing job: describing live images again from their working copies, for a model that is catching up."""

from coloseek_engine.arrays import pack
from coloseek_engine.imaging.decode import is_original
from coloseek_engine.segment import build_segment
from coloseek_services.catalog import collections, ingest, listing, models
from coloseek_services.catalog.state import read_state
from coloseek_services.extraction.describing import StoredModel, describer, encode_copy
from coloseek_services.runtime import metrics
from coloseek_services.runtime.sandbox import Sandbox
from coloseek_services.scheduler.context import Context
from coloseek_services.store.loading import load_copies, load_model, load_network_rows, report_lost_copies

_STEP = 256  # ordinary photos: a few seconds, so that fresh uploads do not wait long behind it
_NETWORK_STEP = 64


def reindex(context: Context, sandbox: Sandbox, collection_id: int, part: int) -> None:
    """It returns with work left, which `plan` then finds."""
    storage = context.storage
    with storage.catalog.read() as db:
        state = read_state(db, collection_id)
        if not (entry := next((it.model for it in state.usable_indexes if not it.model.serving), None)):
            return
        step = _NETWORK_STEP if entry.network not in ("", state.indexes[0].model.network) else _STEP
        lacking = listing.within(db, models.lacking(db, state.collection, entry.id, part, step), step)
    model, rows = load_model(storage, entry.file), {}
    stored = StoredModel(entry.file, storage.map(entry.file))
    known = load_network_rows(storage, collection_id, lacking)
    originals = []
    for version, copy in context.stopping.checked(
        load_copies(storage, collection_id, lacking, not state.may_lose_images)
    ):
        network = "" if version in known else entry.network
        with describer(sandbox, network, stored) as child, metrics.ingest_stage("describe"):
            rows[version] = child.call(encode_copy, copy, known.get(version, {}), entry.file)
        if state.is_upgrading and is_original(copy):
            originals.append(version)
    if rows:
        file = storage.save_one(collection_id, "segment", pack(build_segment(model, list(rows.values()))))
    else:
        report_lost_copies(storage, lacking)
    with storage.catalog.write() as db:
        collections.lock(db, collection_id)
        ingest.record_originals(db, originals)
        if rows:
            models.fill_in(db, collection_id, entry.id, file, list(rows))
        if models.of(db, collection_id)[-1].id == entry.id:
            models.swap_if_caught_up(db, collection_id)
    metrics.IMAGES.labels("reindexed").inc(len(rows))
