"""Keeping each collection's newest generation open.

With remote storage, all collections are followed in the background. While the catalog is down, their last generations
serve for as long as the lease holds.
"""

import logging
import threading
import time
from contextlib import suppress
from functools import partial
from itertools import count

from sqlalchemy import Connection, select

from coloseek.errors import NotFoundError, UnavailableError
from coloseek.wire.collections import DEFAULT_COLLECTION
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_services.catalog import collections
from coloseek_services.catalog.tables import aliases, models
from coloseek_services.query.snapshots.follower import Follower
from coloseek_services.query.snapshots.generation import Generation
from coloseek_services.query.snapshots.groups import Group
from coloseek_services.query.snapshots.lease import Lease
from coloseek_services.query.snapshots.lookups import Lookups
from coloseek_services.runtime.worker import Stopping
from coloseek_services.store.storage import Storage

_POLL_SECONDS = 0.25
_RELEASE_SECONDS = 2
_IDLE_SECONDS, _MOST_OPEN = 900, 256  # for the collections of a data folder, which are quick to open again
_POLLS_PER_READING = 8  # a rebuild's progress begins no generation, and is seen only by reading again
_log = logging.getLogger(__name__)


class Snapshots:
    def __init__(self, storage: Storage, group: Group, lease_seconds: float) -> None:
        self.lookups = Lookups(storage)
        self.lease = Lease(storage.catalog, self.lookups, lease_seconds)
        self._storage, self._group = storage, group
        self._followers: dict[int, Follower] = {}
        self._ids: dict[str, int] = {}  # by name or alias
        self._watcher: threading.Thread | None = None

    def newest(
        self, name: str, deadline: Deadline = NEVER, *, number: int = 0, model: int = 0, allow_stale: bool = False
    ) -> Generation:
        """Asks the catalog every time, so that a search sees every write that was acknowledged before it.

        It waits for the files of generation `number` and of `model`. The caller checks that they came.
        """
        name = name or DEFAULT_COLLECTION
        try:
            follower = self.lookups.run(partial(self._find, name))
        except UnavailableError as error:
            if not (self._storage.is_remote and name in self._ids):
                raise
            self._require_lease(error, allow_stale)
            if not (known := self._followers.get(self._ids.get(name, 0))):
                raise
            follower = known
        return follower.current(deadline, lambda it: it.number >= number and it.model_id >= model)

    def as_seen(
        self, collection_id: int, seen: int, deadline: Deadline, *, number: int, model: int, allow_stale: bool = False
    ) -> Generation:
        """For a replica that knows that generation `seen` has every acknowledged delete."""
        follower = self._follower(collection_id)
        if not (self._storage.is_remote and follower.has_read(seen)):
            try:
                self.lookups.run(partial(follower.read, seen))
            except UnavailableError as error:
                self._require_lease(error, allow_stale)
        return follower.current(deadline, lambda it: it.number >= number and it.model_id >= model)

    def lag(self) -> float:
        """For how many seconds the stalest generation has been behind, or unconfirmed."""
        times = [self.lookups.away_since, *(it.behind_since for it in list(self._followers.values()))]
        return max((time.monotonic() - since for since in times if since), default=0.0)

    def vector_bytes(self) -> int:
        parts = (part for it in list(self._followers.values()) if (held := it.generation) for part in held.parts)
        return sum(column.values.nbytes for part in parts for column in part.vectors.values())

    def watch(self, stopping: Stopping, local_poll_seconds: float, everything: bool) -> None:
        """With `everything`, it follows the collections that nobody has searched too, and returns when all are open."""
        warm = threading.Event()
        remote = self._storage.is_remote

        def run() -> None:
            trouble = ""
            for poll in count():
                try:
                    with self.lease.reading():
                        self.refresh(everything, again=remote and poll % _POLLS_PER_READING == 0)
                        if all(it.is_warm() for it in list(self._followers.values())):
                            warm.set()
                    trouble = ""
                except Exception as error:  # the next search reports it, or goes on without
                    if trouble != (trouble := type(error).__name__):
                        _log.warning("cannot look for new generations: %s", error)
                (self.lease.awaited if remote else stopping).wait(_POLL_SECONDS if remote else local_poll_seconds)
                if stopping.is_set():
                    break
            self.lease.release()

        if remote:
            self.lookups.watch(stopping)
            self.lease.listen(stopping)
        self._watcher = threading.Thread(target=run, name="snapshots", daemon=True)
        self._watcher.start()
        while everything and not warm.wait(_POLL_SECONDS):  # in steps, so that a signal gets through
            pass

    def close(self) -> None:
        """After `stopping` is set, gives the watcher a moment to hand back the lease."""
        if self._watcher and self._storage.catalog.is_remote:
            self._watcher.join(_RELEASE_SECONDS)

    def refresh(self, everything: bool = False, again: bool = False) -> None:
        """Also lets go of idle and dropped collections, and of replaced segments, which take disk while mapped."""
        followed = set(self._followers)
        current, self._ids, rebuilding = self.lookups.read(_directory)
        kept = {it.id for it in current} & (followed if everything else self._in_use())
        for unused in followed - kept:
            self._followers.pop(unused, None)
        for collection in current:
            if everything or collection.id in kept:
                follower = self._follower(collection.id)
                is_due = again and (collection.id in rebuilding or follower.awaits_model)
                if is_due or not follower.is_settled(collection.generation):  # thousands may be unchanged
                    with suppress(NotFoundError):
                        self.lookups.run(partial(follower.read, collection.generation, again=is_due))

    def _in_use(self) -> set[int]:
        latest = sorted(((it.used_at, key) for key, it in list(self._followers.items())), reverse=True)[:_MOST_OPEN]
        return {key for used_at, key in latest if used_at > time.monotonic() - _IDLE_SECONDS}

    def _require_lease(self, cause: UnavailableError, allow_stale: bool) -> None:
        if not (allow_stale or self.lease.holds()):
            raise UnavailableError(
                f"{cause}; this replica may have missed a delete, so it answers only with `allow_stale`"
            ) from None

    def _find(self, name: str) -> Follower:
        with self._storage.catalog.read() as db:
            collection = collections.find(db, name)
        follower = self._follower(collection.id)
        follower.read(collection.generation)
        return follower

    def _follower(self, collection_id: int) -> Follower:
        if known := self._followers.get(collection_id):
            return known
        return self._followers.setdefault(collection_id, Follower(self._storage, collection_id, self._group))


def _directory(db: Connection) -> tuple[list[collections.Collection], dict[str, int], set[int]]:
    """The collections, their ids by name and alias, and the ids of those that have a next model."""
    current = collections.list_all(db)
    by_alias = dict(db.execute(select(aliases.c.name, aliases.c.collection_id)).all())
    rebuilding = set(db.scalars(select(models.c.collection_id).where(~models.c.serving)))
    return current, by_alias | {it.name: it.id for it in current}, rebuilding
