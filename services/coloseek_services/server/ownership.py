"""The server's side of `coloseek.client.local`: locking a data folder and listening for its owner's commands."""

import errno
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coloseek.client.local import ADDRESS_FILE, SERVER_LOCK, starting, try_lock
from coloseek.errors import PreconditionError

_SOCKET_PREFIX = "coloseek-socket-"
_LEAVING_SECONDS = 3  # for the server that the last command started


@contextmanager
def owner_address(data: Path) -> Iterator[str | None]:
    """Takes the folder and announces an address to listen on. Yields None if another server has the folder.

    The socket lies in a temporary folder that only this user can enter: a data folder's path may be too long for
    one, or its file system unable to hold it.
    """
    with (data / SERVER_LOCK).open("a") as lock:
        if not try_lock(lock):
            yield None
            return
        _remove_stale_socket(data)
        with tempfile.TemporaryDirectory(prefix=_SOCKET_PREFIX, ignore_cleanup_errors=True) as folder:
            address = f"unix:{folder}/grpc"
            (data / ADDRESS_FILE).write_text(address)
            yield address


@contextmanager
def alone_with(data: Path) -> Iterator[None]:
    """Keeps servers off the folder. Commands that want it wait."""
    with starting(data), (data / SERVER_LOCK).open("a") as lock:
        deadline = time.monotonic() + _LEAVING_SECONDS
        while not try_lock(lock):
            if time.monotonic() > deadline:
                raise PreconditionError(
                    f"a server or a command is working on {data}: stop it, so that no write is missed"
                )
            time.sleep(0.05)
        yield


def _remove_stale_socket(data: Path) -> None:
    """What a killed server left. A copied data folder names another's socket, which is left alone while it answers."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        path = Path((data / ADDRESS_FILE).read_text().removeprefix("unix:"))
        if path.parent.name.startswith(_SOCKET_PREFIX) and probe.connect_ex(str(path)) == errno.ECONNREFUSED:
            path.unlink()
            path.parent.rmdir()
