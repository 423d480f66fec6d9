"""Which jobs are due, as a pure function of a collection's state. Nothing else decides what happens next."""

from collections.abc import Sequence
from itertools import accumulate

from coloseek.v1 import job_pb2
from coloseek.v1.job_pb2 import Job
from coloseek_engine.model import LARGE_COLLECTION
from coloseek_services.catalog.models import ModelEntry
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.state import BLOCK, Backlog, CollectionState, Index

# These are weights: an ordinary photo counts as 1, and a larger one by its pixels or bytes. They bound a job's memory.
BATCH = 4_096  # the most in a new segment, and a backlog that is worth training on without waiting for the rest
MAX_SEGMENT = 3 * BATCH
SMALL_SEGMENT = 512
FEW = 16

QUIET_SECONDS = 3.0  # without a write, after which an import is taken to be over
GATHER_SECONDS = 0.25  # for which a trickle of writes is gathered into one segment
PATIENCE_SECONDS = 15.0  # for which an extracted image waits for the rest of an import

# A model is checked once this share of the images is new to it: at rest, or else while writes go on. Each retraining
# is thus paid for by the writes since the last, and all of them together index at most 8 images a write and 1 a delete.
_NEW_AT_REST, _NEW_IN_FLUX = 1 / 8, 3 / 4
_LEAST_NEW = 32  # fewer are not worth the training itself

SMALL_MERGES, LARGE_MERGES = 0, 1  # two jobs a shard, so that fresh segments do not pile up behind a long merge
_LANES = 2
_MERGE_WIDTH = 4
_MAX_DEAD_SHARE = 0.3


def plan(state: CollectionState) -> list[Job]:
    def job(kind: job_pb2.JobKind.ValueType, part: int = 0) -> Job:
        return Job(kind=kind, collection_id=state.collection.id, part=part)

    jobs = [job(job_pb2.JOB_KIND_EXTRACT, block) for block in state.blocks]
    if state.is_for_later_code:
        return jobs
    if is_training_due(state):
        jobs.append(job(job_pb2.JOB_KIND_TRAIN))
    jobs += [job(job_pb2.JOB_KIND_INDEX, it) for it in sorted(state.extracted_by_shard) if is_indexing_due(state, it)]
    if len(state.indexes) > 1 and state.indexes[1].model.recipe.is_current:
        jobs += [job(job_pb2.JOB_KIND_REINDEX, part) for part in state.parts_behind or [0]]  # the last one swaps
    parts = range(_LANES * state.collection.shards)
    jobs += [job(job_pb2.JOB_KIND_MERGE, part) for part in parts if due_merge(state, part)]
    if is_resharding_due(state):
        jobs.append(job(job_pb2.JOB_KIND_RESHARD))
    return jobs


def needs_model(state: CollectionState) -> bool:
    """There is none, another was asked for, or the collection has outgrown or left the sample."""
    if state.collection.is_copy or state.is_for_later_code or not state.available:  # a copy has its original's
        return False
    if not state.indexes or _is_other_model_wanted(state):
        return True
    training = state.indexes[-1].model.training
    unseen = state.decoded_writes - training.seen_writes
    if not training.is_full and (unseen >= training.images or (unseen and state.available >= training.wanted_images)):
        return True
    return _has_shrunk(state) or _has_outgrown_lists(state) or _is_new_to_model(state, _NEW_AT_REST)


def may_keep_model(state: CollectionState) -> bool:
    """Nothing but new images speaks against the serving model, so it can stay if they are like the old ones."""
    if len(state.indexes) != 1 or not state.indexes[0].model.training.is_full:
        return False
    return not (_is_other_model_wanted(state) or _has_shrunk(state) or _has_outgrown_lists(state))


def is_training_due(state: CollectionState) -> bool:
    """Training waits for the end of an import, so that it is done once, on a sample from all of it."""
    if not needs_model(state):
        return False
    if _is_other_model_wanted(state):
        return True
    if state.indexes and not _is_stopgap(state):
        is_pressing = _has_outgrown_lists(state) or _is_new_to_model(state, _NEW_IN_FLUX)
        return len(state.indexes) == 1 and (_is_at_rest(state) or is_pressing)
    is_drained = state.uploaded.count < BLOCK
    pause = QUIET_SECONDS if state.pending > FEW else GATHER_SECONDS
    return (
        _is_awaited(state, state.extracted)
        or (is_sample_wanted(state) and not state.undecoded_sample)
        or state.extracted.weight >= BATCH
        or (bool(state.indexes) and state.pending <= FEW)  # a trickle, which may never pause
        or (not state.uploaded.count and state.now - state.collection.written_at >= pause)
        or (is_drained and state.now - state.extracted.since >= PATIENCE_SECONDS)
    )


def is_sample_wanted(state: CollectionState) -> bool:
    """A first import has arrived whole, so its sample is known, although much of it is yet to be decoded."""
    return state.undecoded_sample is not None and not state.collection.is_copy and _have_writes_ended(state)


def lasting_model(state: CollectionState) -> ModelEntry | None:
    """The model by which extraction may as well encode, since many uploads wait and no other is likely to want them.

    A network's descriptions are always kept, because they take long to make again.
    """
    if state.uploaded.count < BLOCK or len(state.indexes) != 1 or state.collection.network:
        return None
    model = state.indexes[0].model
    is_doomed = _is_other_model_wanted(state) or is_training_due(state) or (needs_model(state) and _is_stopgap(state))
    return model if model.training.is_full and not is_doomed else None


def is_indexing_due(state: CollectionState, shard: int) -> bool:
    if not state.usable_indexes or not (waiting := state.extracted_by_shard.get(shard)):
        return False
    if state.pending > FEW and needs_model(state) and _is_stopgap(state):  # they would all be described again
        # But steady writes can outdate each model before it is done.
        is_steady = state.uploaded.count < BLOCK and not _have_writes_ended(state)
        return is_steady and state.now - waiting.since >= PATIENCE_SECONDS
    patience = GATHER_SECONDS if state.uploaded.count < BLOCK else PATIENCE_SECONDS
    return _is_awaited(state, waiting) or waiting.weight >= BATCH or state.now - waiting.since >= patience


def is_resharding_due(state: CollectionState) -> bool:
    """A new model would make it start over."""
    is_steady = len(state.indexes) < 2 and not state.is_upgrading and not state.is_for_later_code
    return bool(state.collection.successor_id) and is_steady


def due_merge(state: CollectionState, part: int) -> tuple[Index, list[SegmentEntry]] | None:
    """While writes arrive, merges are wide, so that an image is rewritten seldom. Afterwards they tidy up."""
    shard, lane = divmod(part, _LANES)
    is_idle = _is_at_rest(state) and len(state.indexes) == 1
    for index in state.usable_indexes:
        segments = [segment for segment in index.segments if segment.shard == shard]
        if is_idle:
            chosen = smallest_to_merge(segments, width=2, ratio=4) or _wasteful(segments)
            chosen = chosen if (lane == LARGE_MERGES) == any(s.weight >= SMALL_SEGMENT for s in chosen) else []
        else:
            own = [s for s in segments if (s.weight >= SMALL_SEGMENT) == (lane == LARGE_MERGES)]
            chosen = smallest_to_merge(own, width=_MERGE_WIDTH, ratio=1) or _wasteful(own)
        if chosen:
            return index, chosen
    return None


def smallest_to_merge(segments: Sequence[SegmentEntry], width: int, ratio: float) -> list[SegmentEntry]:
    """The most of the smallest segments, `width` at least, of which the last is at most `ratio` times the others."""
    ordered = sorted(segments, key=lambda segment: segment.weight)
    totals = list(accumulate(segment.weight for segment in ordered))
    for count in range(len(ordered), width - 1, -1):
        if totals[count - 1] <= MAX_SEGMENT and ordered[count - 1].weight <= ratio * totals[count - 2]:
            return ordered[:count]
    return []


def _wasteful(segments: Sequence[SegmentEntry]) -> list[SegmentEntry]:
    return [segment for segment in segments if segment.live_rows < (1 - _MAX_DEAD_SHARE) * segment.rows][:1]


def _is_other_model_wanted(state: CollectionState) -> bool:
    """By a rebuild, by changed settings, or by this code's recipe."""
    collection = state.collection
    return any(
        collection.rebuilds > newest.model.training.rebuilds
        or set(collection.recipe.ingredients) != set(newest.model.recipe.ingredients)
        for newest in state.indexes[-1:]
    )


def _has_shrunk(state: CollectionState) -> bool:
    training = state.indexes[-1].model.training
    return training.population > training.wanted_images and state.images + state.pending <= training.population / 2


def _has_outgrown_lists(state: CollectionState) -> bool:
    """The sooner they grow, the fewer images are indexed again."""
    return state.indexes[-1].model.training.population < LARGE_COLLECTION <= state.available


def _is_new_to_model(state: CollectionState, share: float) -> bool:
    unseen = state.decoded_writes - state.indexes[-1].model.training.seen_writes
    return unseen >= max(_LEAST_NEW, share * state.available)


def _is_stopgap(state: CollectionState) -> bool:
    """The newest model saw few images, or has fewer than are waiting, so it is best replaced first."""
    return not state.indexes[-1].model.training.is_full or state.extracted.count >= state.images


def _is_at_rest(state: CollectionState) -> bool:
    return not state.pending and _have_writes_ended(state)


def _have_writes_ended(state: CollectionState) -> bool:
    collection = state.collection
    return state.now - collection.written_at >= QUIET_SECONDS or collection.awaited_version >= collection.last_version


def _is_awaited(state: CollectionState, waiting: Backlog) -> bool:
    """Someone waits for writes that have all been extracted, or for the collection to settle."""
    first_unfinished = min(waiting.first_version, state.collection.last_version)
    return first_unfinished <= state.collection.awaited_version < state.uploaded.first_version
