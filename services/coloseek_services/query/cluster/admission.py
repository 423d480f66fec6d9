"""Shedding searches that the server has no time for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from grpc import ServicerContext

from coloseek.errors import ServerBusyError
from coloseek_engine.deadline import Deadline
from coloseek_services.runtime import metrics

_LONGEST_WAIT = 1.0  # seconds
_BUSY = "the server is busy with other searches; try again shortly"


def deadline_of(call: ServicerContext) -> Deadline:
    return Deadline.after(call.time_remaining(), call.is_active)


class Admission:
    """Lets `running` searches run. A burst may wait briefly, up to `admitted` in all; the others are refused.

    No thread holds a turn while it waits for another replica, so replicas that ask each other cannot deadlock.
    """

    def __init__(self, running: int, admitted: int) -> None:
        self._turns, self._places = threading.Semaphore(running), threading.Semaphore(admitted)
        self._thread = threading.local()

    @contextmanager
    def turn(self, deadline: Deadline) -> Iterator[None]:
        """For a host's call."""
        if not self._places.acquire(blocking=False):
            raise ServerBusyError(_BUSY)
        try:
            with self.working(deadline.within(_LONGEST_WAIT)):
                yield
        finally:
            self._places.release()

    @contextmanager
    def working(self, deadline: Deadline) -> Iterator[None]:
        """For a part of a call that some replica has admitted. It waits its turn, unless the thread has one."""
        if getattr(self._thread, "has_turn", False):
            yield
            return
        with metrics.search_stage("wait"):
            if not deadline.wait(lambda seconds: self._turns.acquire(timeout=seconds)):
                raise ServerBusyError(_BUSY)
        self._thread.has_turn = True
        try:
            yield
        finally:
            self.step_aside()

    def step_aside(self) -> None:
        """Gives up this thread's turn, if it has one."""
        if getattr(self._thread, "has_turn", False):
            self._thread.has_turn = False
            self._turns.release()
