"""Merging segments, which also sheds their dead rows."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from coloseek_engine.arrays import pack
from coloseek_engine.segment import merge_segments
from coloseek_services.catalog import collections, segments
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.state import CollectionState, Index, read_state
from coloseek_services.runtime import metrics
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.plan import due_merge, smallest_to_merge
from coloseek_services.store.cleanup import repack
from coloseek_services.store.loading import load_model, load_segment

Choice = tuple[Index, list[SegmentEntry]] | None


def merge_if_due(context: Context, collection_id: int, part: int) -> None:
    _merge(context, collection_id, lambda state: due_merge(state, part))


def compact(context: Context, collection_id: int) -> None:
    """Afterwards, no named file holds anything of an image that was deleted before."""
    with context.storage.catalog.read() as db:
        state = read_state(db, collection_id)
    for _ in range(sum(len(index.segments) for index in state.indexes)):  # bounded, since writes may go on
        if not _merge(context, collection_id, _any_merge):
            break
    repack(context.storage, math.inf, 1, context.stopping, collection_id)


def _any_merge(state: CollectionState) -> Choice:
    for index, shard in product(state.usable_indexes, range(state.collection.shards)):
        own = [segment for segment in index.segments if segment.shard == shard]
        with_dead_rows = [segment for segment in own if segment.live_rows < segment.rows]
        if chosen := smallest_to_merge(own, width=2, ratio=math.inf) or with_dead_rows[:1]:
            return index, chosen
    return None


def _merge(context: Context, collection_id: int, choose: Callable[[CollectionState], Choice]) -> bool:
    storage = context.storage
    with storage.catalog.read() as db:
        if not (choice := choose(read_state(db, collection_id))):
            return False
        model = choice[0].model
        chosen = sorted(choice[1], key=lambda segment: segment.id)
        placed = [segments.placed(db, segment.id) for segment in chosen]
    parts = [
        (load_segment(storage, segment.file), np.isin(np.arange(segment.rows), list(rows)))
        for segment, rows in zip(chosen, placed, strict=True)
    ]
    with metrics.ingest_stage("merge"):
        merged = pack(merge_segments(load_model(storage, model.file), parts))
    file = storage.save_one(collection_id, "segment", merged)
    versions = [version for rows in placed for version in rows.values()]
    with storage.catalog.write() as db:
        collections.lock(db, collection_id)
        segments.replace(db, model.id, [segment.id for segment in chosen], file, versions)
        collections.advance(db, collection_id)
    return True
