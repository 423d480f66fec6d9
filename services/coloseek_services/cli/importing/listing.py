"""What a source holds at one moment, and the fingerprints by which the next import knows its files again."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import xxhash

from coloseek.errors import InvalidInputError, UnreadableImageError
from coloseek.types.files import read_image
from coloseek.types.images import MetadataValue
from coloseek_engine.imaging.files import SIGNATURE_BYTES, sniff_format
from coloseek_services.cli.render.output import name_as_text
from coloseek_services.runtime.budget import Budget
from coloseek_services.runtime.sandbox import CrashError, Sandbox

_Result = TypeVar("_Result")
Decoder = Callable[[Callable[[bytes], Any], bytes], Any]
_DECODE_SECONDS, _DECODE_BYTES = 120, 2**32
_IMAGE_SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".heif")
) | {".pdf"}
# These pass for TIFF, but would yield only a thumbnail.
_CAMERA_RAW_SUFFIXES = frozenset((".arw", ".cr2", ".dng", ".nef", ".nrw", ".pef", ".srw"))
_SYSTEM_NAMES = frozenset(
    ("thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found")
)


@dataclass(frozen=True, slots=True)
class Entry:
    """One file."""

    id: str
    size: int
    stamp: str  # cheap to get, and different whenever the content is
    read: Callable[[], bytes]
    metadata: Mapping[str, MetadataValue | None]  # None removes a key
    location: str  # its path or URL
    modified: float = 0.0  # of a local file, in seconds since 1970
    has_own_id: bool = False  # a list names it, so the id does not tell where the file lies


@dataclass
class Listing:
    source: str
    prefix: str = ""  # of every id
    parallel_reads: int = 1
    entries: dict[str, Entry] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # id of a file or folder -> cause
    ignored: dict[str, str] = field(default_factory=dict)
    empty_folders: list[str] = field(default_factory=list)
    vectors: dict[str, dict[str, Sequence[float] | None]] = field(default_factory=dict)  # by id and name

    def offer(self, entry: Entry, read_head: Callable[[int], bytes]) -> None:
        """Take a file that is, or by its name claims to be, an image."""
        suffix = posixpath.splitext(entry.id)[1].lower()
        if entry.id in self.entries:
            self.unreadable[entry.id] = "two file names give this id; rename one"
        elif suffix in _CAMERA_RAW_SUFFIXES:
            self.ignored[entry.id] = "camera raw files are not supported"
        elif suffix in _IMAGE_SUFFIXES or (entry.size and sniff_format(read_head(SIGNATURE_BYTES))):
            self.entries[entry.id] = entry
        else:
            self.ignored[entry.id] = "not an image in a supported format" if entry.size else "the file is empty"

    def each(self, read: Callable[[Entry], _Result], entries: Sequence[Entry]) -> Iterator[_Result]:
        """In order, and no further ahead than the source needs."""
        if self.parallel_reads == 1:
            yield from map(read, entries)
            return
        with ThreadPoolExecutor(self.parallel_reads) as pool:
            for start in range(0, len(entries), self.parallel_reads):
                yield from pool.map(read, entries[start : start + self.parallel_reads])

    def may_hide(self, file: str) -> bool:
        """A file that cannot be read, or lies in a folder that cannot, may well still be there."""
        while file and file not in self.unreadable:
            file = file.rpartition("/")[0]
        return bool(file)


class Fingerprint(NamedTuple):
    pages: int
    size: int
    digest: str  # of the content
    stamp: str  # while this is the same, the file need not be read

    def __str__(self) -> str:
        return " ".join(map(str, self))


def parse_fingerprint(text: str) -> Fingerprint | None:
    try:
        pages, size, digest, stamp = text.split(" ", 3)
        return Fingerprint(int(pages), int(size), digest, stamp)
    except ValueError:  # written by some other program
        return None


def content_digest(data: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(data)


@contextmanager
def decoder() -> Iterator[Decoder]:
    """Applies functions to files in another process, started when first needed, since a file may kill it."""

    def decode(function: Callable[[bytes], _Result], data: bytes) -> _Result:
        try:
            with sandbox.child() as child:
                return child.call(function, data)
        except CrashError as crash:
            raise UnreadableImageError(f"its decoder {crash}") from None

    with closing(Sandbox(1, _DECODE_SECONDS, partial(callable, sniff_format), Budget(_DECODE_BYTES))) as sandbox:
        yield decode


def local_entry(image_id: str, path: Path, metadata: Mapping[str, MetadataValue | None]) -> Entry:
    if not path.is_file():
        path.stat()  # raises the cause, if there is nothing at all
        raise InvalidInputError("not a regular file")
    status = path.stat()
    # Tools that edit a photo often put its modification time back; they cannot put back ctime.
    stamp = f"{status.st_mtime_ns}.{status.st_ctime_ns}"
    read = partial(read_image, path)
    location = name_as_text(str(path))
    return Entry(image_id, status.st_size, stamp, read, metadata, location, status.st_mtime)


def folder_metadata(image_id: str) -> dict[str, MetadataValue | None]:
    return {"folder": posixpath.dirname(image_id)}


def is_passed_over(name: str) -> bool:
    """Hidden files and folders, and those that operating systems leave behind."""
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES
