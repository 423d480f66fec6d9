"""Finding the server of a data folder, and starting one if there is none.

A server listens for its owner on a Unix socket in a private folder, and leaves the address in the data folder.
Only the successor of a killed server gets the same address, so a stale one never leads to another folder's server.
"""

import errno
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from coloseek.errors import NotFoundError, PreconditionError

ADDRESS_FILE = "server.address"
SERVER_LOCK = "server.lock"  # held by the server for as long as it lives
START_LOCK = "start.lock"  # held while a server is looked for or started
USERS_LOCK = "users.lock"  # shared by the clients; a server that one of them started stops when the last has left
LOG_FILE = "server.log"
_STOP_SECONDS = 60
_LOOK_SECONDS, _MOST_REVIVALS = 0.5, 5
_CALL_IT = 'call a server with Client("HOST:50051")'


@contextmanager
def local_server(data: Path, create: bool = True) -> Iterator[str]:
    """The gRPC address of the server on `data`. It needs no token and no TLS."""
    if not find_spec("fcntl"):
        raise PreconditionError(f"data folders need Linux; run `coloseek serve` there, and {_CALL_IT}")
    if not find_spec("coloseek_services"):
        raise PreconditionError(
            f"data folders need the full install, and this is coloseek-client; install coloseek, or {_CALL_IT}"
        )
    if not create and not (data / SERVER_LOCK).exists():
        raise NotFoundError(f"{data} holds no ColoSeek data")
    try:
        data.mkdir(0o700, parents=True, exist_ok=True)
        users = (data / USERS_LOCK).open("a")
    except OSError as error:
        raise PreconditionError(f"cannot use {data} as a data folder: {error.strerror}") from None
    process, leaving = None, threading.Event()
    try:
        _lock(users, shared=True)
        with starting(data) as start_lock:
            if not _is_served(data):
                process = _start(data, start_lock)
                _await_ready(process)
            address = (data / ADDRESS_FILE).read_text()
        threading.Thread(target=_revive, args=[data.resolve(), address, leaving], name="revival", daemon=True).start()
        yield address
    finally:
        leaving.set()
        last_user = try_lock(users)
        users.close()
        if process and last_user:
            with suppress(subprocess.TimeoutExpired):  # a newcomer may have joined just now
                process.wait(_STOP_SECONDS)


@contextmanager
def starting(data: Path) -> Iterator[int]:
    """Keeps others from looking for a server while it holds its lock but has no address yet."""
    with (data / START_LOCK).open("a") as lock:
        _lock(lock)
        yield lock.fileno()


def try_lock(file: IO[str]) -> bool:
    """Takes the file's exclusive lock, unless someone else holds a lock on it."""
    try:
        _lock(file, wait=False)
    except BlockingIOError:
        return False
    return True


def _lock(file: IO[str], *, shared: bool = False, wait: bool = True) -> None:
    import fcntl  # which Windows lacks

    fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))


def _revive(data: Path, address: str, leaving: threading.Event) -> None:
    """Starts another server if this one is killed, as by a mapped file that shrinks. The client retries meanwhile."""
    with suppress(OSError, PreconditionError):  # the client reports that it cannot reach the server
        for _ in range(_MOST_REVIVALS):
            while not (leaving.wait(_LOOK_SECONDS) or _is_deserted(address)):
                pass
            if leaving.is_set():
                return
            with starting(data) as start_lock:
                if not _is_served(data) and _is_deserted(address):
                    _await_ready(_start(data, start_lock))


def _is_deserted(address: str) -> bool:
    """A server that stops in order removes its socket."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(_LOOK_SECONDS)
        return probe.connect_ex(address.removeprefix("unix:")) == errno.ECONNREFUSED


def _is_served(data: Path) -> bool:
    with (data / SERVER_LOCK).open("a") as lock:
        return not try_lock(lock)


def _start(data: Path, start_lock: int) -> "subprocess.Popen[str]":
    """The server shares the start lock until it is ready, in case this process is interrupted first."""
    with (data / LOG_FILE).open("w") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "coloseek_services.server", data.resolve(), str(start_lock)],
            pass_fds=[start_lock],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,  # Ctrl-C is for the client; the server may have other users
        )


def _await_ready(process: "subprocess.Popen[str]") -> None:
    assert process.stdout
    with process.stdout as output:
        line = output.readline().strip()
    if line != "ready":
        raise PreconditionError(line or f"the server did not start; see {LOG_FILE} in the data folder")
