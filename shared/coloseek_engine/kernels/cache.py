"""Where compiled kernels are kept between runs, and what makes one stale.

numba checks only a kernel's own file, although a kernel holds the code and the constants of all that it calls. Here a
kernel is filed under a digest of its module and of every module of ColoSeek that this imports, however indirectly.
"""

import fcntl
import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from numba.core import caching
from numba.core.runtime.nrt import rtsys

_IMPORT = re.compile(r"^from (coloseek[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def keep_compiled(dispatcher: Any) -> None:
    if _cache_folder():
        dispatcher._cache = _Cache(dispatcher.py_func)  # type: ignore[no-untyped-call]


def is_compiled(dispatcher: Any) -> bool:
    """Whether the cache holds it, for any types."""
    return isinstance(kept := dispatcher._cache, _Cache) and bool(cast(Any, kept)._cache_file._load_index())


@contextmanager
def turn_to_compile(function: Any) -> Iterator[None]:
    """Processes that need the same kernel wait for the first, and then find it in the cache."""
    if not (folder := _cache_folder()):
        yield
        return
    lock = os.open(folder / f"{function.__module__}.{function.__name__}.lock", os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


@cache
def source_digest(module: str) -> str:
    sources, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A hash of a module's text, and the modules that it imports."""
    file = _file_of(module)
    text = file.read_text("utf-8") if file else ""
    imported = []
    for parent, names in _IMPORT.findall(text):
        imported += [parent, *filter(_file_of, (f"{parent}.{name}" for name in re.findall(r"\w+", names)))]
    return hashlib.sha256(text.encode()).digest(), imported


@cache
def _file_of(module: str) -> Path | None:
    """Found without importing anything."""
    package, *below = module.split(".")
    if not (spec := find_spec(package)) or not spec.origin:
        return None
    place = Path(spec.origin).parent.joinpath(*below)
    return next((file for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file()), None)


def _possible_folders() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "coloseek")
    yield Path(__file__).with_name("__pycache__")
    yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "coloseek")


@cache
def _cache_folder() -> Path | None:
    with suppress(RuntimeError):  # from a user who has no home
        for folder in _possible_folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    logging.getLogger(__name__).warning("Every start compiles anew; set NUMBA_CACHE_DIR to a folder that is writable.")
    return None


class _Locator(caching._CacheLocator):
    def __init__(self, function: Any, file: str) -> None:
        self._py_file = file
        self._digest = source_digest(function.__module__)

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(_cache_folder())

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return self._digest  # in the file's name, so that two versions can share a folder


class _Results(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012

    def reduce(self, result: Any) -> Any:
        """Without the namespaces of its parts. No kernel looks at them, and loading them would import SciPy."""
        return *super().reduce(result)[:-1], ()  # type: ignore[no-untyped-call]


class _Cache(caching.FunctionCache):
    _impl_class = _Results

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Without importing all that numba can compile, which takes longer than a search."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)  # type: ignore[no-untyped-call]
