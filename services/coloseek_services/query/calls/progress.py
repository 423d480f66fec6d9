"""A collection's counts, and waiting for its writes."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from coloseek.errors import InvalidInputError
from coloseek.v1 import collection_pb2, job_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.collections import training_to_wire
from coloseek_engine.channels.network.weights import name_of
from coloseek_services.catalog import collections, listing
from coloseek_services.catalog.state import LATER_INDEX, CollectionState, read_state
from coloseek_services.catalog.tables import PENDING, State
from coloseek_services.query.calls import features, reads, vectors
from coloseek_services.runtime.budget import AbandonedError, current_deadline
from coloseek_services.runtime.worker import kind_name
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.plan import needs_model, plan

MAX_WAIT_SECONDS = 60.0
_POLL_SECONDS = 0.1  # for commits by other processes


def describe(db: Connection, collection_id: int) -> collection_pb2.Collection:
    state = read_state(db, collection_id)
    collection = state.collection
    message = collection_pb2.Collection(
        name=collection.name,
        detail=collection.detail or 0,
        status=_status(db, state),
        pattern_training=training_to_wire(collection.pattern_training),
        shards=collection.shards,
        features=features.stored(db, collection),
        vectors=vectors.declared(db, collection),
        aliases=collections.aliases_of(db, collection.id),
        network=name_of(collection.network),
        network_ready=bool(collection.network) and all(it.model.network == collection.network for it in state.indexes),
    )
    message.created_at.FromDatetime(datetime.fromtimestamp(collection.created_at, UTC))
    return message


def wait(context: Context, name: str, version: int, settled: bool, seconds: float) -> calls.WaitResponse:
    catalog = context.storage.catalog
    deadline = time.monotonic() + min(seconds, MAX_WAIT_SECONDS)
    with catalog.read() as db:
        collection = collections.find(db, name)
    if not 0 <= version <= collection.last_version:
        raise InvalidInputError(f"the collection has no write with version {version}")
    version = version or collection.last_version
    if version > collection.awaited_version:
        with catalog.write() as db:
            awaited = collections.lock(db, collection.id).awaited_version
            collections.change(db, collection.id, awaited_version=max(version, awaited))
        context.nudge(collection.id)
    while True:
        seen = catalog.commits
        with catalog.read() as db:
            if (named := collections.find(db, name)).id != collection.id:  # resharding has passed the name on
                collection, version = named, named.last_version
            done = not any(listing.versions_in_state(db, collection.id, state, 1, high=version) for state in PENDING)
            if done and settled:
                done = _is_settled(read_state(db, collection.id), version)
            if done or time.monotonic() >= deadline:
                return calls.WaitResponse(done=done, status=_status(db, read_state(db, collection.id)))
        context.stopping.check()
        if current_deadline.get().has_passed():
            raise AbandonedError
        catalog.await_commit(seen, min(_POLL_SECONDS, deadline - time.monotonic()))


def await_added(context: Context, name: str, reply: calls.AddImagesResponse, is_wanted: Callable[[], bool]) -> None:
    """Waits until the accepted images are searchable or have failed, and enters the failures in the reply."""
    results = (page for result in reply.results for page in (result, *result.further_pages))
    if not (accepted := {result.version: result for result in results if result.version}):
        return
    while not (waited := wait(context, name, max(accepted), False, 1)).done:
        if not is_wanted():
            return
    reply.generation = waited.status.generation
    with context.storage.catalog.read() as db:
        for write in listing.writes(db, accepted):
            if write.state == State.FAILED:
                accepted[write.version].failure.CopyFrom(reads.failure_of(write))


def _is_settled(state: CollectionState, version: int) -> bool:
    """Merges are waited for only while nobody else writes, for then they never end."""
    if _is_rebuilding(state):
        return False
    return state.collection.last_version > version or all(job.kind != job_pb2.JOB_KIND_MERGE for job in plan(state))


def _is_rebuilding(state: CollectionState) -> bool:
    return bool(state.collection.successor_id) or len(state.indexes) > 1 or (bool(state.indexes) and needs_model(state))


def _status(db: Connection, state: CollectionState) -> collection_pb2.CollectionStatus:
    # A problem is shown only while its job is still wanted.
    wanted = {job.SerializeToString(): job for job in plan(replace(state, now=math.inf))} if state.problems else {}
    status = collection_pb2.CollectionStatus(
        images=state.images,
        pending=state.pending,
        extracted=state.extracted.count,
        failed=listing.count_failed(db, state.collection.id),
        generation=state.collection.generation,
        version=state.collection.last_version,
        rebuilding=_is_rebuilding(state),
        rebuilt=state.rebuilt,
        upgrading=state.is_upgrading,
        problems=sorted(
            {f"{kind_name(wanted[job])}: {cause}" for job, cause in state.problems.items() if job in wanted}
        ),
    )
    if state.is_for_later_code and not state.indexes[0].model.recipe.is_current:
        status.problems.append(LATER_INDEX)
    if (successor_id := state.collection.successor_id) and not state.is_upgrading:
        status.rebuilt = read_state(db, successor_id).images
    for serving in state.indexes[:1]:
        status.model, status.model_images = serving.model.id, serving.model.training.images
        status.segments = len(serving.segments)
        status.index_bytes = serving.model.size + sum(segment.size for segment in serving.segments)
    return status
