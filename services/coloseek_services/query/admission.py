"""Shedding searches that the server has no time for."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from coloseek.errors import ServerBusyError

_LONGEST_WAIT = 1.0  # seconds


class Admission:
    """Lets `running` searches run. A burst may wait briefly, up to `admitted` in all; the others are refused."""

    def __init__(self, running: int, admitted: int) -> None:
        self._turns, self._places = threading.Semaphore(running), threading.Semaphore(admitted)

    @contextmanager
    def turn(self, deadline: float) -> Iterator[None]:
        with _holding(self._places, 0), _holding(self._turns, min(_LONGEST_WAIT, deadline - time.monotonic())):
            yield


@contextmanager
def _holding(semaphore: threading.Semaphore, seconds: float) -> Iterator[None]:
    if not semaphore.acquire(timeout=max(seconds, 0)):
        raise ServerBusyError("the server is busy with other searches; try again shortly")
    try:
        yield
    finally:
        semaphore.release()
