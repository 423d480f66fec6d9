"""The file store in an S3 bucket, reached with the usual AWS_* variables."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from obstore.exceptions import BaseError
from obstore.store import S3Store

from coloseek.errors import DataLossError, InvalidInputError, UnavailableError
from coloseek.limits import MIB
from coloseek_services.runtime.disk_cache import DiskCache
from coloseek_services.runtime.files import Bytes

if TYPE_CHECKING:
    from obstore import GetResult

_URL = re.compile(r"s3://([\w.-]+)((?:/[^/?#@]+)*)/*")
# S3 answers 404 for a missing bucket or a mistyped prefix too. A file is lost only if this one is there.
_MARKER = "coloseek-store"
_PART, _PARTS_AT_ONCE = 8 * MIB, 4
# Seconds of silence after which a request is given up: a search's read, a write, and all else.
_QUICK_SECONDS, _WRITE_SECONDS, _PATIENT_SECONDS = 2, 8, 60
# obstore counts the time of sending as silence, so a write also gets the time that its size takes at this rate.
_SLOWEST_RATE = MIB // 32  # bytes a second
_WRITE_SIZES = (MIB // 16, MIB, _PART, _PARTS_AT_ONCE * _PART)


class BucketStore:
    def __init__(self, url: str, cache: DiskCache) -> None:
        if not (parts := _URL.fullmatch(url)):
            raise InvalidInputError("a bucket's URL must look like s3://BUCKET/PREFIX; keys go in the AWS_* variables")
        self._url, self._cache = url, cache
        try:
            self._quick = _connect(parts[1], parts[2], _QUICK_SECONDS)
            self._writers = {
                it: _connect(parts[1], parts[2], _WRITE_SECONDS + it / _SLOWEST_RATE) for it in _WRITE_SIZES
            }
            self._patient = _connect(parts[1], parts[2], _PATIENT_SECONDS)
        except (BaseError, ValueError) as error:
            raise InvalidInputError(f"cannot use {url}: {cause_of(error)}") from None

    def __str__(self) -> str:
        return self._url

    def write(self, name: str, chunks: Iterable[Bytes]) -> None:
        whole = [memoryview(chunk) for chunk in chunks]
        size = sum(map(len, whole))
        writer = self._writers[next((it for it in _WRITE_SIZES if it >= size), _WRITE_SIZES[-1])]
        with self._errors(name):
            if size <= _PART:
                writer.put(name, b"".join(whole), use_multipart=False)
            else:  # piece by piece, so that a segment is not held twice
                pieces = (bytes(it[start : start + _PART]) for it in whole for start in range(0, len(it), _PART))
                writer.put(name, pieces, chunk_size=_PART, max_concurrency=_PARTS_AT_ONCE)

    def read(self, name: str, offset: int, length: int, patient: bool = False) -> bytes:
        with self._errors(name):
            return bytes((self._patient if patient else self._quick).get_range(name, start=offset, length=length))

    def map(self, name: str) -> memoryview:
        if (cached := self._cache.get(name)) is not None:
            return cached
        with self._errors(name):
            found = self._patient.get(name)
        return self._cache.put(name, found.meta["size"], self._chunks(name, found))

    def map_original(self, name: str) -> memoryview:
        with self._errors(name):
            found = self._patient.get(name)
        return self._cache.spool(self._chunks(name, found))

    def evict(self, name: str) -> bool:
        return self._cache.evict(name)

    def exists(self) -> bool:
        with self._errors(_MARKER), suppress(FileNotFoundError):
            self._writers[_WRITE_SIZES[0]].get(_MARKER).bytes()  # unlike HEAD, it says why it is refused
            return True
        return False

    def create(self) -> None:
        self.write(_MARKER, [b"ColoSeek keeps its files here. Copy this one with them.\n"])

    def names(self) -> Iterator[str]:
        with self._errors(_MARKER):
            yield from (found["path"] for page in self._patient.list() for found in page)

    def delete(self, name: str) -> None:
        with self._errors(name), suppress(FileNotFoundError):
            self._patient.delete(name)
        self._cache.evict(name)

    def require_room(self, size: int) -> None:
        """A bucket does not say how full it is."""

    def _chunks(self, name: str, found: "GetResult") -> Iterator[Bytes]:
        with self._errors(name):
            yield from (memoryview(chunk) for chunk in found.stream(_PART))

    @contextmanager
    def _errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            if name != _MARKER and self.exists():
                raise DataLossError(f"stored file {name} is missing") from None
            raise UnavailableError(f"{self._url} is not there") from None
        except (BaseError, OSError) as error:
            if "416 Range Not Satisfiable" in str(error):
                raise DataLossError(f"stored file {name} is cut short") from None
            raise UnavailableError(f"{self._url} is unavailable: {cause_of(error)}") from None


def cause_of(error: Exception) -> str:
    """S3's own message, without the XML around it, which may quote the request's credentials."""
    said = re.search(r"<Message>(.*?)</Message>", str(error))
    return said[1] if said else re.sub(r"//[^/ ]*@", "//", str(error).partition("\n")[0])


def endpoint() -> str:
    """Empty for Amazon's own."""
    url = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
    if url and not re.fullmatch(r"https?://\S+", url):
        raise InvalidInputError("AWS_ENDPOINT_URL must begin with https:// or http://")
    return url


def _connect(bucket: str, prefix: str, seconds: float) -> S3Store:
    """obstore's own defaults would go on trying for three minutes. Jobs and callers retry anyway."""
    return S3Store(
        bucket,
        prefix=prefix.strip("/") or None,
        disable_bulk_delete=True,  # which some providers lack
        client_options={
            "allow_http": endpoint().startswith("http://"),
            "connect_timeout": timedelta(seconds=_QUICK_SECONDS),
            "read_timeout": timedelta(seconds=seconds),
            "timeout": timedelta(hours=1),
        },
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=_QUICK_SECONDS)},
    )
