"""What a source holds at one moment."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from coloseek.errors import InvalidInputError
from coloseek.types.files import read_image
from coloseek.types.values import MetadataValue
from coloseek_engine.imaging.files import SIGNATURE_BYTES, sniff_format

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


@dataclass
class Listing:
    source: str
    prefix: str = ""  # of every id
    parallel_reads: int = 1
    entries: dict[str, Entry] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # id of a file or folder -> cause
    ignored: dict[str, str] = field(default_factory=dict)
    empty_folders: list[str] = field(default_factory=list)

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


def local_entry(image_id: str, path: Path, metadata: Mapping[str, MetadataValue | None]) -> Entry:
    if not path.is_file():
        path.stat()  # raises the cause, if there is nothing at all
        raise InvalidInputError("not a regular file")
    status = path.stat()
    # Tools that edit a photo often put its modification time back; they cannot put back ctime.
    return Entry(
        image_id, status.st_size, f"{status.st_mtime_ns}.{status.st_ctime_ns}", lambda: read_image(path), metadata
    )


def folder_metadata(image_id: str) -> dict[str, MetadataValue | None]:
    return {"folder": posixpath.dirname(image_id)}


def is_passed_over(name: str) -> bool:
    """Hidden files and folders, and those that operating systems leave behind."""
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES
