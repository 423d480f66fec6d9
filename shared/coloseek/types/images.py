"""Images as a Client adds, changes and reads them. protos/coloseek/v1 describes the same fields."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from coloseek.errors import ColoSeekError
from coloseek.types.files import ImageFile
from coloseek.types.labels import Label
from coloseek.types.vectors import VectorLike, Vectors

MetadataValue = str | int | float | bool | datetime | Sequence[str]  # a datetime without a zone counts as UTC
Metadata = Mapping[str, MetadataValue]
Labels = Label | str | Iterable[Label | str] | Mapping[str, float]  # a name is a sure label on the whole image
ImageState = Literal["pending", "searchable", "failed", "removed"]


@dataclass(frozen=True, slots=True)
class Origin:
    """Where an import took an image from, and what the file was like then."""

    source: str = ""
    fingerprint: str = ""
    location: str = ""  # the file's path or URL, which hits can carry


@dataclass(frozen=True, slots=True)
class NewImage:
    """With `imported`, an id keeps its labels, metadata and vectors, or takes those of the image that `restore` names.

    Imported metadata replace those imported before, but never a value that a caller has set or removed since.
    """

    id: str
    file: ImageFile = field(repr=False)
    metadata: Metadata = field(default_factory=dict)
    origin: Origin = Origin()
    labels: Labels = ()
    imported: Metadata | None = None
    restore: Mapping[str, int] = field(default_factory=dict)  # a removed image's version, by this id or a page's
    vectors: Vectors = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class ImageUpdate:
    """A change that needs no extraction. A metadata value of None removes its key; keys not named stay.

    `remove_labels` go first, each with the labels below it. A label then replaces the one of its name and box.
    """

    id: str
    metadata: Mapping[str, MetadataValue | None] = field(default_factory=dict)
    origin: Origin | None = None
    labels: Labels = ()
    remove_labels: str | Iterable[str] = ()
    imported: Metadata | None = None  # as in NewImage
    new_id: str = ""  # moves the image
    version: int = 0  # if set, the change fails unless the id still has this version
    vectors: Mapping[str, VectorLike | None] = field(default_factory=dict, repr=False)  # None removes one


@dataclass(frozen=True, slots=True)
class ItemResult:
    id: str
    error: ColoSeekError | None = None
    version: int = 0
    existed: bool = False


@dataclass(frozen=True, slots=True)
class WriteResult:
    items: list[ItemResult]
    generation: int  # pass it to `search` as `min_generation` to be sure of seeing this write

    @property
    def failures(self) -> dict[str, ColoSeekError]:
        return {item.id: item.error for item in self.items if item.error}


@dataclass(frozen=True, slots=True)
class StoredImage:
    id: str
    version: int
    state: ImageState  # of the newest write under this id
    error: ColoSeekError | None
    searchable: bool  # stays true while a replacement is pending or has failed
    width: int
    height: int
    metadata: Metadata
    origin: Origin
    added_at: datetime
    working_copy: bytes = field(repr=False)
    labels: Sequence[Label] = ()
    imported: Metadata | None = None
    damaged: bool = False  # what was stored of the file is lost
    improvable: bool = False  # its original would give another working copy now
    vectors: Mapping[str, Sequence[float]] = field(default_factory=dict, repr=False)  # only on request


@dataclass(frozen=True, slots=True)
class Thumbnail:
    jpeg: bytes = field(repr=False)
    width: int  # of the original, which boxes refer to
    height: int
    version: int
