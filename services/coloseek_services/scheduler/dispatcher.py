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
_REST_SECONDS = 0.02  # between rounds, so that a burst of changes is planned once


class Dispatcher:
    """Has a thread of its own, so that no call waits for a queue."""

    def __init__(self, catalog: Catalog, queues: Mapping[str, Queue], sweep_seconds: float, grace: float) -> None:
        self._catalog, self._queues, self._sweep_seconds, self._grace = catalog, queues, sweep_seconds, grace
        self._changed = threading.Condition()
        self._stale: set[int] = set()  # collections to plan now
        self._ripening: set[int] = set()  # collections in which a job will fall due by time alone
        self._troubled: set[int] = set()  # collections that have problems on record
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
        next_sweep, healthy = 0.0, True
        while True:
            with self._changed:
                timeout = GATHER_SECONDS if self._ripening else next_sweep - time.monotonic()
                self._changed.wait_for(lambda: self._stale or self._stopped, timeout)
                if self._stopped:
                    return
                chosen, self._stale, self._ripening = self._stale | self._ripening, set(), set()
            try:
                if time.monotonic() >= next_sweep:
                    next_sweep = time.monotonic() + self._sweep_seconds
                    chosen |= self._sweep()
                for collection_id in chosen:
                    with suppress(DroppedError):
                        self._dispatch(collection_id)
                healthy = True
            except Exception as error:  # the next sweep makes up for it
                if healthy:
                    log_failure("queueing jobs", error)
                healthy = False
            time.sleep(_REST_SECONDS)

    def _sweep(self) -> set[int]:
        with self._catalog.read() as db:
            everything = {collection.id for collection in collections.list_all(db)}
            is_due = is_cleaning_due(db, self._grace)
        self._put([Job(kind=job_pb2.JOB_KIND_CLEAN)] if is_due else [])
        return everything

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
