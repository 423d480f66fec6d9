"""The resharding job: one step of filling a collection's successor, or the switch to it."""

from itertools import islice

from coloseek_services.catalog import collections, listing, models, successors
from coloseek_services.catalog.state import read_state
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.plan import is_resharding_due
from coloseek_services.store.transfer import ALL_VERSIONS, STEP, Copier, OtherModelError

_NEARLY_THERE = 128  # writes that the successor may lack when callers' writes are held
_REST_SECONDS = 0.1


def reshard(context: Context, collection_id: int) -> None:
    """It returns with work left, which `plan` then finds."""
    storage = context.storage
    with storage.catalog.read() as db:
        state = read_state(db, collection_id)
        if not ((successor_id := state.collection.successor_id) and is_resharding_due(state)):
            return
        successor = collections.get(db, successor_id)
        its_models = models.of(db, successor_id)
        changed = successors.oldest_changes(db, collection_id, STEP)
        histories = listing.histories(db, collection_id, set(changed.values())).values()
        heaviest = max((history[-1].weight for history in histories), default=1)
        changed = dict(islice(changed.items(), max(1, STEP // heaviest)))
    copier = Copier(storage, collection_id, storage, successor_id)
    try:
        if any(it.recipe != state.indexes[0].model.recipe for it in its_models):
            raise OtherModelError
        if successor.copied_version < ALL_VERSIONS:
            copier.copy_next()
        elif changed or (state.indexes and not its_models):  # the first model may have come after the last write
            copier.copy(set(changed.values()))
            with storage.catalog.write() as db:
                collections.lock(db, collection_id)
                successors.settle_changes(db, changed)
    except OtherModelError:
        with storage.catalog.write() as db:
            successors.start_over(db, collection_id, successor)
        return
    is_waiting = successor.copied_version == ALL_VERSIONS and not _finish(context, collection_id, successor_id)
    context.nudge(successor_id)
    if is_waiting and not changed:
        context.stopping.wait(_REST_SECONDS)


def _finish(context: Context, collection_id: int, successor_id: int) -> bool:
    with context.storage.catalog.write() as db:
        if successors.switch(db, collection_id, successor_id):
            return True
        collections.change(db, successor_id, awaited_version=successors.lock(db, successor_id).last_version)
        behind = read_state(db, successor_id).pending + len(
            successors.oldest_changes(db, collection_id, _NEARLY_THERE + 1)
        )
        if behind <= _NEARLY_THERE:
            successors.hold_writes(db, collection_id)
    return False
