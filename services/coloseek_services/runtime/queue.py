"""Job queues.

The promise: a job is delivered at least once while the queue lives, and may be delivered twice. A job that is
already queued, running or recently buried is not queued again. A queue may be lost whole; the catalog finds the
work again.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

DEAD_LETTERS_KEPT = 1_000


@dataclass(frozen=True, slots=True)
class Delivery:
    job: bytes
    receipt: str
    attempt: int  # from 1


class Queue(Protocol):
    """Every call raises UnavailableError while the queue cannot be reached."""

    name: str
    lease: float  # seconds without a heartbeat after which a job is given to another worker

    def put(self, jobs: Sequence[bytes]) -> None: ...

    def take(self, timeout: float) -> Delivery | None: ...

    def heartbeat(self, delivery: Delivery) -> None: ...

    def acknowledge(self, delivery: Delivery) -> None: ...

    def hand_back(self, delivery: Delivery, delay: float) -> None:
        """Has the job delivered again after `delay` seconds, which is at most one lease."""

    def bury(self, delivery: Delivery, cause: str) -> None:
        """Moves the job to the dead letters, and refuses it for one lease."""

    def dead_letters(self) -> list[tuple[bytes, str]]: ...

    def depth(self) -> int:
        """Jobs queued or running."""

    def wake(self) -> None:
        """Ends the waits in `take` early, if that can be done cheaply."""


@dataclass(slots=True)
class _Entry:
    due: float = 0.0
    attempts: int = 0


class MemoryQueue:
    """The queue of a single process."""

    def __init__(self, name: str, lease: float) -> None:
        self.name, self.lease = name, lease
        self._changed = threading.Condition()
        self._entries: dict[bytes, _Entry] = {}  # oldest first
        self._refused_until: dict[bytes, float] = {}
        self._dead: deque[tuple[bytes, str]] = deque(maxlen=DEAD_LETTERS_KEPT)

    def put(self, jobs: Sequence[bytes]) -> None:
        with self._changed:
            now = time.monotonic()
            self._refused_until = {job: until for job, until in self._refused_until.items() if until > now}
            for job in jobs:
                if job not in self._entries and job not in self._refused_until:
                    self._entries[job] = _Entry()
                    self._changed.notify()

    def take(self, timeout: float) -> Delivery | None:
        with self._changed:
            if delivery := self._take_due():
                return delivery
            self._changed.wait(min([timeout, *(entry.due - time.monotonic() for entry in self._entries.values())]))
            return self._take_due()

    def heartbeat(self, delivery: Delivery) -> None:
        self._postpone(delivery, self.lease)

    def acknowledge(self, delivery: Delivery) -> None:
        with self._changed:
            self._entries.pop(delivery.job, None)

    def hand_back(self, delivery: Delivery, delay: float) -> None:
        self._postpone(delivery, min(delay, self.lease))
        self.wake()

    def bury(self, delivery: Delivery, cause: str) -> None:
        with self._changed:
            self._entries.pop(delivery.job, None)
            self._refused_until[delivery.job] = time.monotonic() + self.lease
            self._dead.append((delivery.job, cause))

    def dead_letters(self) -> list[tuple[bytes, str]]:
        with self._changed:
            return list(self._dead)

    def depth(self) -> int:
        return len(self._entries)

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _take_due(self) -> Delivery | None:
        now = time.monotonic()
        for job, entry in self._entries.items():
            if entry.due <= now:
                entry.due, entry.attempts = now + self.lease, entry.attempts + 1
                return Delivery(job, "", entry.attempts)
        return None

    def _postpone(self, delivery: Delivery, delay: float) -> None:
        with self._changed:
            if entry := self._entries.get(delivery.job):
                entry.due = time.monotonic() + delay
