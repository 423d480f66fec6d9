"""Local copies of stored files, for mapping. Those unused for longest make room for new ones.

A copy is not synced: whoever maps it checks its checksums, and evicts it if they fail.
"""

import errno
import mmap
import os
import re
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from weakref import WeakValueDictionary

from coloseek.errors import OverloadedError, UnavailableError
from coloseek_services.runtime.files import Bytes, map_file

_OWN_NAME = re.compile(r"[0-9a-f]{32}\..+")  # the folder may hold others' files too
_MAX_IDLE_SECONDS = 24 * 3600  # so that deleted images do not linger in a cache that never fills


class DiskCache:
    """Mapped files count against the limit but stay, since removing them would free nothing."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._mapped: WeakValueDictionary[str, mmap.mmap] = WeakValueDictionary()
        self._evicting = threading.Lock()

    def get(self, name: str) -> memoryview | None:
        if (mapping := self._mapped.get(name)) is not None:
            return memoryview(mapping)
        with suppress(OSError), (self._folder / name).open("rb") as file:
            os.utime(file.fileno())
            return self._remembered(name, map_file(file))
        return None

    def put(self, name: str, size: int, chunks: Iterable[Bytes]) -> memoryview:
        with self._errors():
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with self._evicting:
                self._make_room(size)
                descriptor, draft = tempfile.mkstemp(prefix=f"{name}.", dir=self._folder)
                os.ftruncate(descriptor, size)  # so that a download beside this one counts it
            try:
                with os.fdopen(descriptor, "r+b") as file:
                    content = self._remembered(name, _filled(file, chunks))
                with suppress(FileNotFoundError):  # evicted already, and readable all the same
                    Path(draft).replace(self._folder / name)
            finally:
                Path(draft).unlink(missing_ok=True)
            return content

    def spool(self, chunks: Iterable[Bytes]) -> memoryview:
        """Maps these bytes without keeping them."""
        with self._errors():
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._folder) as file:
                return _filled(file, chunks)

    def evict(self, name: str) -> bool:
        was_mapped = self._mapped.pop(name, None) is not None
        with suppress(OSError):
            (self._folder / name).unlink()
            return True
        return was_mapped

    def _remembered(self, name: str, content: memoryview) -> memoryview:
        if isinstance(content.obj, mmap.mmap):
            self._mapped[name] = content.obj
        return content

    def _make_room(self, size: int) -> None:
        found = {}
        for path in self._folder.iterdir():
            if _OWN_NAME.fullmatch(path.name):
                with suppress(FileNotFoundError):  # processes may share the folder
                    found[path.name] = path.stat()
        excess = sum(status.st_size for status in found.values()) + size - self._limit
        for name, status in sorted(found.items(), key=lambda item: item[1].st_mtime):
            if name not in self._mapped and (excess > 0 or status.st_mtime < time.time() - _MAX_IDLE_SECONDS):
                self.evict(name)
                excess -= status.st_size

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OverloadedError("the cache's disk is full: lower COLOSEEK_CACHE_BYTES, or add room") from error
            raise UnavailableError(f"the cache in {self._folder} cannot be written: {error.strerror}") from error


def _filled(file: IO[bytes], chunks: Iterable[Bytes]) -> memoryview:
    file.writelines(chunks)
    file.flush()
    return map_file(file)
