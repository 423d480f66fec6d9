"""How a cancelled asyncio task stops the blocking call that runs for it on a thread."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar


class Cancellation:
    """Once cancelled, it interrupts the step that is running and refuses every later one."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._interrupt: Callable[[], object] | None = None

    def cancel(self) -> None:
        self._cancelled.set()
        if interrupt := self._interrupt:
            interrupt()

    def sleep(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise CancelledError

    def check(self) -> None:
        self.sleep(0)

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        self._interrupt = interrupt
        if self._cancelled.is_set():  # it came while the step was being started
            interrupt()
        try:
            yield
        finally:
            self._interrupt = None


current_cancellation: ContextVar[Cancellation | None] = ContextVar("current_cancellation", default=None)
