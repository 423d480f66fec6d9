"""Threads that take jobs from a queue, keep their leases alive, and retry or bury the ones that fail."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from coloseek.errors import ColoSeekError, UnavailableError
from coloseek.v1.job_pb2 import Job, JobKind
from coloseek_services.runtime import logs, metrics
from coloseek_services.runtime.budget import return_freed_memory
from coloseek_services.runtime.queue import Delivery, Queue

T = TypeVar("T")
MAX_ATTEMPTS = 5
_RETRY_SECONDS = 1.0
_LONG_JOB_SECONDS = 0.5
_log = logging.getLogger(__name__)


class StoppingError(UnavailableError):
    """The process is stopping, and leaves the job or the call to another."""


class Stopping(threading.Event):
    """Set when the process drains. Long jobs call `check` between images."""

    def check(self) -> None:
        if self.is_set():
            raise StoppingError("the server is stopping")

    def checked(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            self.check()
            yield item


class Worker:
    """Calls `handle` for each job, then `finished` with None, or with the cause if the job was buried."""

    def __init__(
        self,
        queue: Queue,
        handle: Callable[[Job], None],
        finished: Callable[[Job, str | None], None],
        threads: int,
        stopping: Stopping,
    ) -> None:
        self._queue, self._handle, self._finished, self._stopping = queue, handle, finished, stopping
        self._running: set[Delivery] = set()
        self._stopped = threading.Event()
        self._threads = [threading.Thread(target=self._work, name=queue.name, daemon=True) for _ in range(threads)]

    def start(self) -> None:
        threading.Thread(target=self._beat, name=f"{self._queue.name}-heartbeat", daemon=True).start()
        for thread in self._threads:
            thread.start()

    def join(self, deadline: float) -> None:
        """After `stopping` is set, waits for the running jobs until a time.monotonic() deadline."""
        self._queue.wake()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(0, deadline - time.monotonic()))
        self._stopped.set()

    def _work(self) -> None:
        reachable = True
        while not self._stopping.is_set():
            try:
                if delivery := self._queue.take(timeout=min(1, self._queue.lease)):
                    self._deliver(delivery)
                reachable = True
            except Exception as error:  # whatever happens, a worker that silently ends is worse
                if reachable:
                    log_failure(f"the {self._queue.name} queue", error)
                reachable = False
                self._stopping.wait(_RETRY_SECONDS)

    def _deliver(self, delivery: Delivery) -> None:
        logs.working_for([])
        if delivery.attempt > MAX_ATTEMPTS:
            self._bury(delivery, "its worker keeps dying")
            return
        started = time.monotonic()
        try:
            job = self._run(delivery)
        except StoppingError:
            self._queue.hand_back(delivery, 0)
        except Exception as error:
            log_failure(f"attempt {delivery.attempt} of a job in the {self._queue.name} queue", error)
            if delivery.attempt < MAX_ATTEMPTS:
                self._record(delivery, "retried")
                self._queue.hand_back(delivery, _RETRY_SECONDS)
            else:
                self._bury(delivery, str(error) if isinstance(error, ColoSeekError) else repr(error))
        else:
            seconds = time.monotonic() - started
            self._record(delivery, "done", kind=kind_name(job), seconds=round(seconds, 4))
            metrics.JOB_SECONDS.labels(kind_name(job)).observe(seconds)
            if seconds > _LONG_JOB_SECONDS:
                return_freed_memory()
            self._queue.acknowledge(delivery)  # first, so that the same job can be queued again
            self._finished(job, None)

    def _run(self, delivery: Delivery) -> Job:
        self._stopping.check()
        job = Job.FromString(delivery.job)
        self._running.add(delivery)
        try:
            self._handle(job)
        finally:
            self._running.discard(delivery)
        return job

    def _bury(self, delivery: Delivery, cause: str) -> None:
        self._record(delivery, "buried", cause=cause)
        self._queue.bury(delivery, cause)
        self._finished(Job.FromString(delivery.job), cause)

    def _record(self, delivery: Delivery, outcome: str, **fields: object) -> None:
        queue = self._queue.name
        metrics.JOBS.labels(queue, outcome).inc()
        logs.trail(f"{queue} job: {outcome}", queue=queue, outcome=outcome, attempt=delivery.attempt, **fields)

    def _beat(self) -> None:
        while not self._stopped.wait(self._queue.lease / 4):
            with suppress(UnavailableError):
                for delivery in self._running.copy():
                    self._queue.heartbeat(delivery)


def kind_name(job: Job) -> str:
    return JobKind.Name(job.kind).removeprefix("JOB_KIND_").lower()


def log_failure(what: str, error: Exception) -> None:
    """One line for an error that was foreseen, and a traceback for any other."""
    _log.warning("%s failed: %s", what, error, exc_info=None if isinstance(error, ColoSeekError) else error)
