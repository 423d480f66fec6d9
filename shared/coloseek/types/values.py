"""What a Client takes and returns. protos/coloseek/v1 describes the same fields on the wire."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Literal, Self

from coloseek.errors import ColoSeekError
from coloseek.types.boxes import Box
from coloseek.types.features import StoredFeature
from coloseek.types.feedback import Learned
from coloseek.types.files import ImageFile
from coloseek.types.labels import Label
from coloseek.types.pattern_training import PatternTraining

MetadataValue = str | int | float | bool | datetime | Sequence[str]  # a datetime without a zone counts as UTC
Metadata = Mapping[str, MetadataValue]
Labels = Label | str | Iterable[Label | str] | Mapping[str, float]  # a name is a sure label on the whole image
ImageState = Literal["pending", "searchable", "failed", "removed"]

SURE_SCORE = 0.5  # from here on, a hit means "it is there"


@dataclass(frozen=True, slots=True)
class Origin:
    """Where an import took an image from, and what the file was like then."""

    source: str = ""
    fingerprint: str = ""


@dataclass(frozen=True, slots=True)
class NewImage:
    """With `imported`, an id keeps its labels and metadata, or takes those of the removed image that `restore` names.

    Imported metadata replace those imported before, but never a value that a caller has set or removed since.
    """

    id: str
    file: ImageFile = field(repr=False)
    metadata: Metadata = field(default_factory=dict)
    origin: Origin = Origin()
    labels: Labels = ()
    imported: Metadata | None = None
    restore: Mapping[str, int] = field(default_factory=dict)  # a removed image's version, by this id or a page's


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


@dataclass(frozen=True, slots=True)
class Thumbnail:
    jpeg: bytes = field(repr=False)
    width: int  # of the original, which boxes refer to
    height: int
    version: int


@dataclass(frozen=True, slots=True)
class CollectionStatus:
    images: int
    pending: int
    extracted: int
    failed: int
    index_bytes: int
    segments: int
    generation: int
    version: int
    model: int
    model_images: int
    rebuilding: bool
    rebuilt: int
    problems: list[str]
    upgrading: bool = False


@dataclass(frozen=True, slots=True)
class Collection:
    name: str
    detail: int | None  # None if automatic
    created_at: datetime
    status: CollectionStatus
    pattern_training: PatternTraining
    shards: int
    features: list[StoredFeature]
    aliases: list[str]


@dataclass(frozen=True, slots=True)
class Occurrence:
    score: float
    box: Box
    mirrored: bool = False


@dataclass(frozen=True, slots=True)
class LeafMatch:
    score: float  # the leaf's own, before any NOT
    box: Box
    mirrored: bool = False
    occurrences: Sequence[Occurrence] = ()  # on request


@dataclass(frozen=True, slots=True)
class Hit:
    image_id: str
    score: float
    box: Box  # this and `mirrored`: of the best `like` or `pattern` that is found, or else the best leaf not negated
    mirrored: bool = False
    leaves: Sequence[LeafMatch] = ()  # in the order in which the query names them


@dataclass(frozen=True)
class SearchResult:
    """It iterates over its hits, and shows them with their boxes in a notebook."""

    hits: list[Hit]
    complete: bool  # false if the search stopped early to meet its deadline
    generation: int
    model: int
    next_page_token: str = field(default="", repr=False)  # empty on the last page
    rejected: dict[int, list[int]] = field(default_factory=dict)  # by leaf: the examples that a pattern left out
    missing_shards: list[int] = field(default_factory=list)  # after `allow_partial`: those that did not answer
    unknown_keys: list[str] = field(default_factory=list)  # those of `where` that no image has
    notes: list[str] = field(default_factory=list)  # sentences for the user
    learned: Learned | None = None  # after feedback
    unknown_labels: dict[str, str] = field(default_factory=dict)  # those that no image has, each with the nearest

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, number: int) -> Hit:
        return self.hits[number]

    def to_records(self) -> list[dict[str, object]]:
        """A flat dictionary for each hit, as `pandas.DataFrame` takes them."""
        return [
            {"image_id": it.image_id, "score": it.score, **asdict(it.box), "mirrored": it.mirrored} for it in self.hits
        ]

    def pictured_by(self, thumbnails: Callable[[list[str]], Mapping[str, Thumbnail]]) -> Self:
        """Says where a notebook gets the pictures. That is no part of the value, and is not copied or pickled."""
        vars(self)["_thumbnails"] = thumbnails
        return self

    def __getstate__(self) -> dict[str, object]:
        return {it.name: getattr(self, it.name) for it in fields(self)}

    def _repr_html_(self) -> str:
        from coloseek.types.notebook import SHOWN_HITS, result_html

        thumbnails = {}
        with suppress(KeyError, ValueError, ColoSeekError):  # it has no client, or one that is closed
            thumbnails = vars(self)["_thumbnails"]([hit.image_id for hit in self.hits[:SHOWN_HITS]])
        return result_html(self, thumbnails)


@dataclass(frozen=True, slots=True)
class ScoreResult:
    """Each id that was asked for is a key of either `hits` or `failures`."""

    hits: dict[str, Hit]
    failures: dict[str, ColoSeekError]
    complete: bool
    generation: int
    model: int


@dataclass(frozen=True, slots=True)
class Damage:
    file: str
    cause: str
    image_ids: list[str]  # the images to add again; none if a rebuild repairs it


@dataclass(frozen=True, slots=True)
class Verification:
    files: int
    bytes: int
    damage: list[Damage]
    upgrading: bool = False
