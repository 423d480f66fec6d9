"""Which jobs are due, as a pure function of a collection's state. Nothing else decides what happens next."""

from collections.abc import Sequence
from itertools import accumulate

from coloseek.v1 import job_pb2
from coloseek.v1.job_pb2 import Job
from coloseek_services.catalog.collections import scaled
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.state import BLOCK, Backlog, CollectionState, Index

# Counts of images are for detail 1, and shrink as the images grow. They bound a job's memory.
BATCH = 4_096  # the most in a new segment, and a backlog that is worth training on without waiting for the rest
MAX_SEGMENT = 3 * BATCH
SMALL_SEGMENT = 512
FEW = 16

QUIET_SECONDS = 3.0  # without a write, after which an import is taken to be over
GATHER_SECONDS = 0.25  # for which a trickle of writes is gathered into one segment
PATIENCE_SECONDS = 15.0  # for which an extracted image waits for the rest of an import

SMALL_MERGES, LARGE_MERGES = 0, 1  # two jobs a shard, so that fresh segments do not pile up behind a long merge
_LANES = 2
_MERGE_WIDTH = 4
_MAX_DEAD_SHARE = 0.3


def plan(state: CollectionState) -> list[Job]:
    def job(kind: job_pb2.JobKind.ValueType, part: int = 0) -> Job:
        return Job(kind=kind, collection_id=state.collection.id, part=part)

    jobs = [job(job_pb2.JOB_KIND_EXTRACT, block) for block in state.blocks]
    if is_training_due(state):
        jobs.append(job(job_pb2.JOB_KIND_TRAIN))
    jobs += [job(job_pb2.JOB_KIND_INDEX, it) for it in sorted(state.extracted_by_shard) if is_indexing_due(state, it)]
    jobs += [job(job_pb2.JOB_KIND_REINDEX, shard) for shard in _shards_behind(state)]
    parts = range(_LANES * state.collection.shards)
    jobs += [job(job_pb2.JOB_KIND_MERGE, part) for part in parts if due_merge(state, part)]
    if state.collection.successor_id and len(state.indexes) < 2:  # a new model would make it start over
        jobs.append(job(job_pb2.JOB_KIND_RESHARD))
    return jobs


def needs_model(state: CollectionState) -> bool:
    """There is none, a rebuild was asked for, or the collection has outgrown a model that saw no full sample."""
    if state.collection.is_copy:  # it has its original's
        return False
    available = state.images + state.extracted.count
    if not state.indexes or not available:
        return available > 0
    training = state.indexes[-1].model.training
    unseen = state.collection.last_version - training.seen_version
    outgrown = unseen >= training.images or (unseen > 0 and available >= training.wanted_images)
    return _is_rebuild_wanted(state) or (outgrown and training.images < training.wanted_images)


def is_training_due(state: CollectionState) -> bool:
    """Training waits for the end of an import, so that it is done once, on a sample from all of it."""
    if not needs_model(state):
        return False
    is_drained = state.uploaded.count < BLOCK
    pause = QUIET_SECONDS if state.pending > FEW else GATHER_SECONDS
    return (
        _is_rebuild_wanted(state)
        or _is_awaited(state, state.extracted)
        or _has_full_batch(state, state.extracted)
        or (bool(state.indexes) and state.pending <= FEW)  # a trickle, which may never pause
        or (not state.uploaded.count and state.now - state.collection.written_at >= pause)
        or (is_drained and state.now - state.extracted.since >= PATIENCE_SECONDS)
    )


def is_indexing_due(state: CollectionState, shard: int) -> bool:
    if not state.indexes or not (waiting := state.extracted_by_shard.get(shard)):
        return False
    training = state.indexes[0].model.training
    is_stopgap = training.images < training.wanted_images and (needs_model(state) or len(state.indexes) > 1)
    if is_stopgap and state.pending > FEW:  # they would all have to be extracted again for the next model
        return False
    patience = GATHER_SECONDS if state.uploaded.count < BLOCK else PATIENCE_SECONDS
    return _is_awaited(state, waiting) or _has_full_batch(state, waiting) or state.now - waiting.since >= patience


def due_merge(state: CollectionState, part: int) -> tuple[Index, list[SegmentEntry]] | None:
    """While writes arrive, merges are wide, so that an image is rewritten seldom. Afterwards they tidy up."""
    collection, (shard, lane) = state.collection, divmod(part, _LANES)
    is_idle = not state.pending and len(state.indexes) == 1
    is_idle &= (
        collection.awaited_version >= collection.last_version or state.now - collection.written_at >= QUIET_SECONDS
    )
    small, largest = scaled(SMALL_SEGMENT, collection.detail), scaled(MAX_SEGMENT, collection.detail)
    for index in state.indexes:
        segments = [segment for segment in index.segments if segment.shard == shard]
        if is_idle:
            chosen = smallest_to_merge(segments, largest, width=2, ratio=4) or _wasteful(segments)
            chosen = chosen if (lane == LARGE_MERGES) == any(s.live_rows >= small for s in chosen) else []
        else:
            own = [s for s in segments if (s.live_rows >= small) == (lane == LARGE_MERGES)]
            chosen = smallest_to_merge(own, largest, width=_MERGE_WIDTH, ratio=1) or _wasteful(own)
        if chosen:
            return index, chosen
    return None


def smallest_to_merge(segments: Sequence[SegmentEntry], largest: int, width: int, ratio: float) -> list[SegmentEntry]:
    """The most of the smallest segments, `width` at least, of which the last is at most `ratio` times the others."""
    ordered = sorted(segments, key=lambda segment: segment.live_rows)
    totals = list(accumulate(segment.live_rows for segment in ordered))
    for count in range(len(ordered), width - 1, -1):
        if totals[count - 1] <= largest and ordered[count - 1].live_rows <= ratio * totals[count - 2]:
            return ordered[:count]
    return []


def _wasteful(segments: Sequence[SegmentEntry]) -> list[SegmentEntry]:
    return [segment for segment in segments if segment.live_rows < (1 - _MAX_DEAD_SHARE) * segment.rows][:1]


def _shards_behind(state: CollectionState) -> list[int]:
    """Those in which a new model lacks images. With none left, one more job swaps the models."""
    if len(state.indexes) < 2:
        return []
    return sorted(state.indexes[0].images_by_shard() - state.indexes[1].images_by_shard()) or [0]


def _is_rebuild_wanted(state: CollectionState) -> bool:
    return bool(state.indexes) and state.collection.rebuilds > state.indexes[-1].model.training.rebuilds


def _has_full_batch(state: CollectionState, waiting: Backlog) -> bool:
    return waiting.count >= scaled(BATCH, state.collection.detail)


def _is_awaited(state: CollectionState, waiting: Backlog) -> bool:
    """Someone waits for writes that have all been extracted, or for the collection to settle."""
    first_unfinished = min(waiting.first_version, state.collection.last_version)
    return first_unfinished <= state.collection.awaited_version < state.uploaded.first_version
