"""The resharding job: one step of filling a collection's successor, or the switch to it."""

from coloseek_services.catalog import collections, successors
from coloseek_services.catalog.collections import scaled
from coloseek_services.catalog.state import read_state
from coloseek_services.scheduler.context import Context
from coloseek_services.store.transfer import ALL_VERSIONS, STEP, Copier, OtherModelError

_NEARLY_THERE = 128  # writes that the successor may lack when callers' writes are held
_REST_SECONDS = 0.1


def reshard(context: Context, collection_id: int) -> None:
    """It returns with work left, which `plan` then finds."""
    storage = context.storage
    with storage.catalog.read() as db:
        if not (successor_id := collections.get(db, collection_id).successor_id):
            return
        successor = collections.get(db, successor_id)
        changed = successors.oldest_changes(db, collection_id, scaled(STEP, successor.detail))
    copier = Copier(storage, collection_id, storage, successor_id)
    try:
        if successor.copied_version < ALL_VERSIONS:
            copier.copy_next()
        elif changed:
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
