"""Calls in child processes, so that native code that crashes or hangs takes nothing else with it."""

import gc
import os
import pickle
import queue
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from typing import Any, TypeVar

from coloseek.errors import ColoSeekError, UnavailableError
from coloseek.limits import MIB

T = TypeVar("T")
# Work is spread over threads and processes, so libraries must not start pools of their own.
SINGLE_THREADED = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
# By default glibc returns each image's buffers to the system, and faulting them in again takes a tenth of the time.
_KEEP_BUFFERS = {"MALLOC_MMAP_THRESHOLD_": str(32 * MIB), "MALLOC_TRIM_THRESHOLD_": str(64 * MIB)}
_BACKGROUND_NICENESS = 10
_BROKEN = (EOFError, OSError, pickle.UnpicklingError)


class CrashError(Exception):
    """The child died, hung or raised something unforeseen."""


class Child:
    """One child process. Functions travel by name, so it imports only what they need."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._socket, theirs = socket.socketpair()
        self._stream = self._socket.makefile("rwb")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import main; main()", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=os.environ | SINGLE_THREADED | _KEEP_BUFFERS,
                process_group=0,  # Ctrl-C must not look like a crash; in a session of its own, niceness would not count
            )

    def call(self, function: Callable[..., T], *arguments: Any, patient: bool = False) -> T:
        try:
            self._socket.settimeout(None if patient else self._timeout)
            _send(self._stream, (function, arguments))
            result: T | ColoSeekError | CrashError = pickle.load(self._stream)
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

    def __init__(self, size: int, timeout: float, prepare: Callable[[], object]) -> None:
        self._timeout, self._prepare = timeout, prepare
        self._idle: queue.LifoQueue[Child | None] = queue.LifoQueue()
        for _ in range(size):
            self._idle.put(None)

    @contextmanager
    def child(self) -> Iterator[Child]:
        """A child that is up, so that a crash inside the block is the call's doing."""
        child = self._idle.get()
        try:
            if child is None or not child.is_alive():
                child = self._start()
            yield child
        finally:
            self._idle.put(child)

    def close(self) -> None:
        """Ends the idle children. A busy one ends by itself when this process has gone."""
        for child in list(self._idle.queue):
            if child:
                child.close()

    def _start(self) -> Child:
        child = Child(self._timeout)
        try:
            child.call(self._prepare, patient=True)  # it may have kernels to compile
        except CrashError as error:
            child.close()
            raise UnavailableError(f"a decoder process did not start: it {error}") from None
        return child


def give_way() -> None:
    """For a child that does background work, so that searches on the same machine come first."""
    os.nice(_BACKGROUND_NICENESS)


def collect_garbage_seldom() -> None:
    """By default the collector takes a fifth of the time that loading the libraries does, and finds next to nothing."""
    gc.set_threshold(50_000)


def _send(stream: BufferedIOBase, value: object) -> None:
    pickle.dump(value, stream, protocol=5)  # straight to and from the socket, large results are not copied
    stream.flush()


def _serve(stream: BufferedIOBase) -> None:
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
    collect_garbage_seldom()
    with suppress(*_BROKEN):  # the parent has gone
        _serve(socket.socket(fileno=int(sys.argv[1])).makefile("rwb"))
