"""What a Client learns about a collection. protos/coloseek/v1 describes the same fields."""

from dataclasses import dataclass, field
from datetime import datetime

from coloseek.types.pattern_training import PatternTraining
from coloseek.types.vectors import VectorSpace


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
class StoredFeature:
    name: str  # a word such as "appearance", or space, feature and measure, such as "hsv/correlogram/cosine"
    ready: bool  # false while it is being filled in
    added: bool  # false for those that every collection has


@dataclass(frozen=True, slots=True)
class Features:
    stored: list[StoredFeature]
    spaces: list[str]  # these three are the parts of a feature's name
    summaries: list[str]
    measures: list[str]


@dataclass(frozen=True, slots=True)
class Advice:
    feature: str  # the best that the collection stores, which `similar` takes
    reasons: list[str]
    missing: str | None  # a better one, for `add_feature`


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
    network: str | None = None
    network_ready: bool = False  # whether searches use it yet
    vectors: list[VectorSpace] = field(default_factory=list)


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
