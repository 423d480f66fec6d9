"""The server's side of `coloseek.client.local`: locking a data folder and listening for its owner's commands."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coloseek.client.local import ADDRESS_FILE, SERVER_LOCK, starting, try_lock
from coloseek.errors import PreconditionError

_SOCKET_PREFIX = "coloseek-socket-"
_OWNER_FILE = "data-folder"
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
        folder = _inherited_folder(data) or Path(tempfile.mkdtemp(prefix=_SOCKET_PREFIX))
        try:
            (folder / _OWNER_FILE).write_bytes(bytes(data.resolve()))
            (data / ADDRESS_FILE).write_text(address := f"unix:{folder}/grpc")
            yield address
        finally:
            shutil.rmtree(folder, ignore_errors=True)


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


def _inherited_folder(data: Path) -> Path | None:
    """That of a killed server, whose clients are still calling. A copied data folder names another's, and leaves it."""
    with suppress(OSError):
        folder = Path((data / ADDRESS_FILE).read_text().removeprefix("unix:")).parent
        is_private = folder.name.startswith(_SOCKET_PREFIX) and folder.lstat().st_uid == os.getuid()
        if is_private and (folder / _OWNER_FILE).read_bytes() == bytes(data.resolve()):
            return folder
    return None
