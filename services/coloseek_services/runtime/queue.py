"""Job queues.

The promise: a job is delivered at least once while the queue lives, and may be delivered twice. A job that is
already queued, running or recently buried is not queued again. A queue may be lost whole; the catalog finds the
work again.
"""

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
