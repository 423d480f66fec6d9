"""Queues what `plan` finds due: after each change that this process makes, and in a regular sweep."""

import math
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from coloseek.v1 import job_pb2
from coloseek.v1.job_pb2 import Job
from coloseek_services.catalog import collections
from coloseek_services.catalog.collections import DroppedError
from coloseek_services.catalog.database import Catalog
from coloseek_services.catalog.state import read_state, set_problem
from coloseek_services.runtime.queue import Queue
from coloseek_services.runtime.worker import log_failure
from coloseek_services.scheduler.plan import GATHER_SECONDS, plan
from coloseek_services.store.cleanup import is_cleaning_due

QUEUE_NAMES = {
    job_pb2.JOB_KIND_EXTRACT: "extract",
    job_pb2.JOB_KIND_REINDEX: "extract",
    job_pb2.JOB_KIND_TRAIN: "train",
    job_pb2.JOB_KIND_INDEX: "index",
    # Apart from "index", so that new images do not wait behind long jobs.
    job_pb2.JOB_KIND_MERGE: "maintain",
    job_pb2.JOB_KIND_RESHARD: "maintain",
    job_pb2.JOB_KIND_CLEAN: "maintain",
}
_ALL = 0  # the id of no collection
_SWEPT_AT_ONCE, _SWEEP_SHARE = 32, 0.05  # of the time
_REST_SECONDS = 0.02  # between rounds, so that a burst of changes is planned once


class Dispatcher:
    """Has a thread of its own, so that no call waits for a queue."""

    def __init__(self, catalog: Catalog, queues: Mapping[str, Queue], sweep_seconds: float, grace: float) -> None:
        self._catalog, self._queues, self._sweep_seconds, self._grace = catalog, queues, sweep_seconds, grace
        self._changed = threading.Condition()
        self._stale: set[int] = set()  # collections to plan now
        self._ripening: set[int] = set()  # collections in which a job will fall due by time alone
        self._troubled: set[int] = set()  # collections that have problems on record
        self._failing: dict[int, type[Exception]] = {}  # so that a lasting fault is logged once
        self._unswept, self._next_sweep = list[int](), 0.0
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="dispatcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self._thread.join(1)

    def nudge(self, collection_id: int) -> None:
        with self._changed:
            self._stale.add(collection_id)
            self._changed.notify()

    def finished(self, job: Job, problem: str | None) -> None:
        if not job.collection_id:
            return
        self.nudge(job.collection_id)
        if problem or job.collection_id in self._troubled:
            with suppress(DroppedError), self._catalog.write() as db:
                collections.lock(db, job.collection_id)
                set_problem(db, job.collection_id, job.SerializeToString(), problem)

    def _run(self) -> None:
        while True:
            with self._changed:
                timeout = min(GATHER_SECONDS if self._ripening else math.inf, self._next_sweep - time.monotonic())
                self._changed.wait_for(lambda: self._stale or self._stopped, timeout)
                if self._stopped:
                    return
                chosen = self._stale | self._ripening
                self._stale = set()
                self._ripening = set()
            for collection_id in chosen:
                self._attempt(collection_id)
            if time.monotonic() >= self._next_sweep:
                self._sweep()
            time.sleep(_REST_SECONDS)

    def _sweep(self) -> None:
        """A few collections at a time, so that thousands neither hold up fresh changes nor take a whole core."""
        began = time.monotonic()
        if not self._unswept:
            self._attempt(_ALL)
        for collection_id in self._unswept[:_SWEPT_AT_ONCE]:
            self._attempt(collection_id)
        del self._unswept[:_SWEPT_AT_ONCE]
        pause = min((time.monotonic() - began) / _SWEEP_SHARE, self._sweep_seconds)
        self._next_sweep = began + (pause if self._unswept else self._sweep_seconds)

    def _attempt(self, collection_id: int) -> None:
        """A failure holds up no other collection, and the next sweep makes up for it."""
        try:
            with suppress(DroppedError):
                if collection_id == _ALL:
                    self._begin_sweep()
                else:
                    self._dispatch(collection_id)
            self._failing.pop(collection_id, None)
        except Exception as error:
            if type(error) not in self._failing.values():
                log_failure("queueing jobs", error)
            self._failing[collection_id] = type(error)

    def _begin_sweep(self) -> None:
        with self._catalog.read() as db:
            latest_first = sorted(collections.list_all(db), key=lambda it: -it.written_at)
            is_due = is_cleaning_due(db, self._grace)
        self._unswept = [collection.id for collection in latest_first]
        self._put([Job(kind=job_pb2.JOB_KIND_CLEAN)] if is_due else [])

    def _dispatch(self, collection_id: int) -> None:
        with self._catalog.read() as db:
            state = read_state(db, collection_id)
        (self._troubled.add if state.problems else self._troubled.discard)(collection_id)
        jobs = plan(state)
        self._put(jobs)
        if jobs != plan(replace(state, now=math.inf)):
            self._ripening.add(collection_id)

    def _put(self, jobs: list[Job]) -> None:
        for name, queue in self._queues.items():
            if own := [job.SerializeToString() for job in jobs if QUEUE_NAMES[job.kind] == name]:
                queue.put(own)
