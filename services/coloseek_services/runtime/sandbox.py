"""Calls in child processes, so that native code that crashes or hangs takes nothing else with it."""

import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from io import BufferedIOBase
from typing import Any, TypeVar

from coloseek.errors import ColoSeekError, UnavailableError
from coloseek.limits import MIB
from coloseek_services.runtime.budget import AbandonedError, Budget, Budgets, current_deadline
from coloseek_services.runtime.starting import loading

T = TypeVar("T")
# By default glibc returns each image's buffers to the system, and faulting them in again takes a tenth of the time.
_KEEP_BUFFERS = {"MALLOC_MMAP_THRESHOLD_": str(32 * MIB), "MALLOC_TRIM_THRESHOLD_": str(64 * MIB)}
_BACKGROUND_NICENESS = 10
_SPARED_SECONDS = 0.2
_UNCOUNTED_BYTES = 16 * MIB
_parent = ContextVar[BufferedIOBase]("parent")
_spares: list[tuple["subprocess.Popen[bytes]", socket.socket]] = []
_BROKEN = (EOFError, OSError, pickle.UnpicklingError)


class CrashError(Exception):
    """The child died, hung or raised something unforeseen."""


@dataclass(frozen=True, slots=True)
class _Need:
    amount: int  # bytes


class Child:
    """One child process. Functions travel by name, so it imports only what they need."""

    def __init__(self, timeout: float, budget: Budget, module: str = __name__) -> None:
        self._timeout, self._budget = timeout, budget
        self.holding = ""  # for callers to note what they have left in it
        try:
            self._process, self._socket = _spares.pop()
        except IndexError:
            self._process, self._socket = _spawn(module)
        self._stream = self._socket.makefile("rwb")

    def call(self, function: Callable[..., T], *arguments: Any, patient: bool = False) -> T:
        try:
            self._socket.settimeout(None if patient else self._timeout)
            with ExitStack() as held:
                result: T | ColoSeekError | CrashError | _Need = self._exchange((function, arguments), patient)
                while isinstance(result, _Need):
                    held.close()
                    held.enter_context(self._budget.line_for(result.amount).holding(result.amount))
                    result = self._exchange("granted", patient)
        except AbandonedError:
            self.close()
            raise
        except TimeoutError:
            self.close()
            raise CrashError(f"took more than {self._timeout:g} s") from None
        except _BROKEN:
            self.close()
            code = self._process.returncode
            raise CrashError(f"died ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})") from None
        if isinstance(result, ColoSeekError | CrashError):
            raise result
        return result

    def _exchange(self, message: object, patient: bool) -> Any:
        """A child that is about to finish is not worth killing, nor is one that starts: the next call needs it."""
        _send(self._stream, message)
        deadline = current_deadline.get()
        answer = select.poll()
        answer.register(self._socket, select.POLLIN)
        if not patient:
            within = deadline.within(self._timeout - _SPARED_SECONDS)
            if not (
                answer.poll(1000 * _SPARED_SECONDS) or within.wait(lambda seconds: bool(answer.poll(1000 * seconds)))
            ):
                raise AbandonedError if deadline.has_passed() else TimeoutError
        return pickle.load(self._stream)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):  # what was left to send
            self._stream.close()
        self._socket.close()


class Sandbox:
    """Up to `size` children, started when first needed. Each runs `prepare` first, to load what it will use."""

    def __init__(self, size: int, timeout: float, prepare: Callable[[], object], budget: Budget | None = None) -> None:
        self._timeout = timeout
        self._prepare = prepare
        self._budget = budget or Budgets.sharing().decoding
        self._turns = threading.Semaphore(size)
        self._idle = list[Child | None]([None] * size)
        self._starting: set[Child] = set()

    @contextmanager
    def child(self) -> Iterator[Child]:
        """A child that is up, so that a crash inside the block is the call's doing."""
        if not current_deadline.get().wait(lambda seconds: self._turns.acquire(timeout=seconds)):
            raise AbandonedError
        child = self._idle.pop()
        try:
            if child is None or not child.is_alive():
                child = self._start()
            yield child
        finally:
            self._idle.append(child)
            self._turns.release()

    def close(self) -> None:
        """Ends the idle children, and those that still compile. A busy one ends when it finds this process gone."""
        for child in [*self._idle, *self._starting]:
            if child:
                child.close()

    def _start(self) -> Child:
        child = Child(self._timeout, self._budget, getattr(self._prepare, "__module__", __name__))
        self._starting.add(child)
        try:
            child.call(self._prepare, patient=True)  # it may have kernels to compile
        except CrashError as error:
            child.close()
            raise UnavailableError(f"a decoder process did not start: it {error}") from None
        finally:
            self._starting.discard(child)
        return child


def start_spare(module: str) -> None:
    """Has a process load a module while this one loads its own. It becomes the first child of any sandbox."""
    _spares.append(_spawn(module))


def end_spares() -> None:
    while _spares:
        process, _ = _spares.pop()
        process.kill()
        process.wait()


def _spawn(module: str) -> tuple["subprocess.Popen[bytes]", socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()", str(theirs.fileno()), module],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env=os.environ | _KEEP_BUFFERS,
            process_group=0,  # Ctrl-C must not look like a crash; in a session of its own, niceness would not count
        )
    return process, ours


def ask_for_memory(amount: int) -> None:
    """For a child that is about to take so many bytes. They are its own until it returns or asks again."""
    if amount > _UNCOUNTED_BYTES:
        _send(_parent.get(), _Need(amount))
        pickle.load(_parent.get())


def give_way() -> None:
    """For a child that does background work, so that searches on the same machine come first."""
    os.nice(_BACKGROUND_NICENESS)


def _send(stream: BufferedIOBase, value: object) -> None:
    pickle.dump(value, stream, protocol=5)  # straight to and from the socket, large results are not copied
    stream.flush()


def _serve(stream: BufferedIOBase) -> None:
    _parent.set(stream)
    while True:
        function, arguments = pickle.load(stream)
        try:
            result = function(*arguments)
        except ColoSeekError as error:
            result = error
        except Exception as error:
            result = CrashError(f"raised {error!r}")
        _send(stream, result)
        del arguments, result  # an idle child should not hold on to a large image


def main() -> None:
    with loading():
        import_module(sys.argv[2])
    with suppress(*_BROKEN):  # the parent has gone
        _serve(socket.socket(fileno=int(sys.argv[1])).makefile("rwb"))
