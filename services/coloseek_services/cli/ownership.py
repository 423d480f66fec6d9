"""The server's side of `coloseek.local`: locking a data folder and listening for its owner's commands."""

import errno
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coloseek.local import ADDRESS_FILE, SERVER_LOCK, try_lock

_SOCKET_PREFIX = "coloseek-socket-"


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


def _remove_stale_socket(data: Path) -> None:
    """What a killed server left. A copied data folder names another's socket, which is left alone while it answers."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
        path = Path((data / ADDRESS_FILE).read_text().removeprefix("unix:"))
        if path.parent.name.startswith(_SOCKET_PREFIX) and probe.connect_ex(str(path)) == errno.ECONNREFUSED:
            path.unlink()
            path.parent.rmdir()
