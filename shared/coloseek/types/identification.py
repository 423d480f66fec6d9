"""What a photo was found to show. protos/coloseek/v1/identify.proto describes the same fields."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

from coloseek.types.boxes import Box
from coloseek.types.images import Metadata

DEFAULT_THINGS = 100  # a shelf holds more than a page of hits


@dataclass(frozen=True, slots=True)
class RunnerUp:
    image_id: str
    score: float


@dataclass(frozen=True, slots=True)
class Sighting:
    image_id: str
    score: float
    box: Box  # in the photo
    runner_up: RunnerUp | None = None  # the best of the other things that were seen in this place


@dataclass(frozen=True, slots=True)
class Identified:
    """A thing that the photo shows. The first four fields are those of its best occurrence."""

    image_id: str
    score: float
    box: Box
    runner_up: RunnerUp | None = None
    occurrences: Sequence[Sighting] = ()
    metadata: Metadata = field(default_factory=dict, hash=False)
    location: str = ""


@dataclass(frozen=True)
class Identification:
    """It iterates over its hits. The other fields are as in a `SearchResult`."""

    hits: list[Identified]
    complete: bool
    generation: int
    model: int
    missing_shards: list[int] = field(default_factory=list)
    unknown_keys: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Identified]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, number: int) -> Identified:
        return self.hits[number]

    def to_records(self) -> list[dict[str, object]]:
        """A flat dictionary for each occurrence, as `pandas.DataFrame` takes them."""
        return [
            {"image_id": it.image_id, "score": it.score, **asdict(it.box)}
            | {"runner_up": it.runner_up and it.runner_up.image_id}
            | {"runner_up_score": it.runner_up and it.runner_up.score, "location": hit.location}
            | {f"metadata.{key}": value for key, value in hit.metadata.items()}
            for hit in self.hits
            for it in hit.occurrences
        ]
