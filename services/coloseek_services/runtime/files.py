"""The file store: immutable files under unique names."""

import ctypes
import errno
import mmap
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol

from coloseek.errors import DataLossError, OverloadedError, UnavailableError
from coloseek.limits import MIB

Bytes = bytes | memoryview
_MAP_FIXED = 0x10  # on Linux, macOS and the BSDs
_mmap = ctypes.CDLL(None, use_errno=True).mmap
_mmap.restype, _mmap.argtypes = ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]


class FileStore(Protocol):
    """A missing file raises DataLossError, a full disk OverloadedError, and any other fault UnavailableError."""

    def write(self, name: str, chunks: Iterable[Bytes]) -> None:
        """Returns once the file would survive a power cut."""

    def read(self, name: str, offset: int, length: int, patient: bool = False) -> bytes:
        """Unless it is `patient`, a store that is slow counts as down."""

    def map(self, name: str) -> memoryview:
        """The whole file. It stays readable after the file is deleted."""

    def map_original(self, name: str) -> memoryview:
        """Like `map`, but past any cache."""

    def evict(self, name: str) -> bool:
        """Drops a cached copy, and says whether there was one."""

    def exists(self) -> bool:
        """Whether `create` has been called for this place."""

    def create(self) -> None: ...

    def names(self) -> Iterator[str]:
        """Of all the files in this place, a stranger's too."""

    def delete(self, name: str) -> None:
        """Does nothing if there is no such file."""

    def require_room(self, size: int) -> None:
        """Raises OverloadedError unless this many bytes are free."""


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def __str__(self) -> str:
        return str(self.root)

    def write(self, name: str, chunks: Iterable[Bytes]) -> None:
        path = self._path(name)
        with self._errors(name):
            if not path.parent.exists():
                path.parent.mkdir(exist_ok=True)
                sync_folder(self.root)
            try:
                with path.open("xb") as file:
                    file.writelines(chunks)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError:
                path.unlink(missing_ok=True)  # on a full disk, the catalog needs the room back at once
                raise
            sync_folder(path.parent)

    def read(self, name: str, offset: int, length: int, patient: bool = False) -> bytes:
        with self._errors(name), self._path(name).open("rb") as file:
            file.seek(offset)
            return file.read(length)

    def map(self, name: str) -> memoryview:
        with self._errors(name), self._path(name).open("rb") as file:
            return map_file(file)

    def map_original(self, name: str) -> memoryview:
        return self.map(name)

    def evict(self, name: str) -> bool:
        return False

    def exists(self) -> bool:
        return self.root.is_dir()

    def create(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        sync_folder(self.root.parent)

    def names(self) -> Iterator[str]:
        return (path.name for path in self.root.glob("??/*"))

    def delete(self, name: str) -> None:
        with self._errors(name):
            self._path(name).unlink(missing_ok=True)

    def require_room(self, size: int) -> None:
        with self._errors("the folder"):
            free = shutil.disk_usage(self.root).free
        if free < size:
            raise OverloadedError(f"the disk is nearly full: {free // MIB:,} MiB free, {size // MIB:,} MiB needed")

    def _path(self, name: str) -> Path:
        return self.root / name[:2] / name

    @contextmanager
    def _errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OverloadedError("the disk is full") from error
            if error.errno == errno.ENOENT and self.exists():  # without the root, the volume is not mounted
                raise DataLossError(f"stored file {name} is missing") from error
            raise UnavailableError(f"the file store cannot reach {name}: {error.strerror}") from error


def map_file(file: IO[bytes]) -> memoryview:
    """Before Python 3.13, `mmap` keeps a descriptor for each file. So the file is laid over an anonymous mapping."""
    import numpy as np

    if not (size := os.fstat(file.fileno()).st_size):  # which mmap refuses
        return memoryview(b"")
    mapping = mmap.mmap(-1, size, mmap.MAP_PRIVATE, mmap.PROT_READ)
    address = np.frombuffer(mapping, np.uint8).ctypes.data
    if _mmap(address, size, mmap.PROT_READ, mmap.MAP_SHARED | _MAP_FIXED, file.fileno(), 0) != address:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return memoryview(mapping)


def sync_folder(folder: Path) -> None:
    """Makes the names in a folder survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
