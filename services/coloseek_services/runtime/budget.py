"""The memory that requests and decoders may take at once. Beyond it they wait their turn."""

import ctypes
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from coloseek.errors import ServerBusyError
from coloseek.limits import MIB
from coloseek_engine.deadline import NEVER, Deadline

DEFAULT_BYTES = 1024 * MIB
FREE_BYTES = MIB // 4  # a request of this size is not counted
STALL_SECONDS = 20.0
_SLOWEST_RATE = MIB // 16  # bytes a second
_MOST_WAITING = 128  # half of the calls, so that others still get in
_SMALL_SHARE = 1 / 6
_TRIMMED_BYTES = 32 * MIB
_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "malloc_trim")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

current_deadline = ContextVar[Deadline]("current_deadline", default=NEVER)  # of the call that this thread answers


class AbandonedError(Exception):
    """The caller has gone, or its time is up. No ColoSeekError, which could be recorded as one item's failure."""


@dataclass(eq=False, slots=True)
class _Claim:
    amount: int
    granted: threading.Event = field(default_factory=threading.Event)


class Line:
    """Grants amounts in the order in which they are claimed. One that exceeds the capacity is granted alone."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._used = capacity, 0
        self._waiting = deque[_Claim]()
        self._lock = threading.Lock()

    @contextmanager
    def claim(self, amount: int) -> Iterator[threading.Event]:
        """The event is set once the amount is granted. It is given back at the end of the block."""
        claim = _Claim(amount)
        with self._lock:
            if len(self._waiting) >= _MOST_WAITING:
                raise ServerBusyError("the server is busy with other large requests; try again shortly")
            self._waiting.append(claim)
            self._grant()
        try:
            yield claim.granted
        finally:
            if amount >= _TRIMMED_BYTES and claim.granted.is_set():
                return_freed_memory()
            with self._lock:
                if claim.granted.is_set():
                    self._used -= amount
                else:
                    self._waiting.remove(claim)
                self._grant()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        """Waits for as long as the current call does."""
        with self.claim(amount) as granted:
            if not current_deadline.get().wait(granted.wait):
                raise AbandonedError
            yield

    def _grant(self) -> None:
        while self._waiting and (not self._used or self._used + self._waiting[0].amount <= self._capacity):
            claim = self._waiting.popleft()
            self._used += claim.amount
            claim.granted.set()


class Budget:
    """Small amounts have a line of their own, so that a search does not wait behind an import."""

    def __init__(self, capacity: int) -> None:
        self._small_bytes = int(capacity * _SMALL_SHARE)
        self._small, self._large = Line(self._small_bytes), Line(capacity - self._small_bytes)

    def line_for(self, amount: int) -> Line:
        return self._small if amount <= self._small_bytes // 4 else self._large


@dataclass(frozen=True, slots=True)
class Budgets:
    """A request takes from these in their order, so none waits for another that waits for it."""

    http: Budget
    grpc: Budget
    decoding: Budget

    @classmethod
    def sharing(cls, total: int = DEFAULT_BYTES) -> "Budgets":
        return cls(*(Budget(total // 3) for _ in range(3)))


def arrival_seconds(size: int) -> float:
    """How long a body of so many bytes may take."""
    return STALL_SECONDS + size / _SLOWEST_RATE


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed, so a process would stay as large as all its threads' peaks."""
    if _IS_GLIBC:
        _libc.malloc_trim(0)


def keep_no_large_buffers() -> None:
    """glibc would learn to keep freed buffers of up to 32 MiB for each thread, which no budget counts."""
    if _IS_GLIBC:
        _libc.mallopt(_M_MMAP_THRESHOLD, 8 * MIB)
        _libc.mallopt(_M_TRIM_THRESHOLD, 16 * MIB)
