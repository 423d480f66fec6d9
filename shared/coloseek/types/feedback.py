"""What a Client takes and returns in a dialogue. protos/coloseek/v1/feedback.proto describes the same fields."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal

from coloseek.errors import InvalidInputError
from coloseek.types.boxes import Box

Goal = Literal["object", "category", "target", "associative"]


@dataclass(frozen=True, slots=True)
class Judgement:
    image_id: str
    level: int  # from -2, quite wrong, to 2, just right
    box: Box | tuple[float, float, float, float] | None = None


Judgements = Mapping[str, int] | Iterable[Judgement]


@dataclass(frozen=True, slots=True)
class Choice:
    """The image that was picked from a screen. In target search, None says only that the target was not on it."""

    shown: Sequence[str]
    closest: str | None = None


@dataclass(frozen=True, slots=True)
class Pair:
    """Two images that were dragged together, or apart."""

    first: str
    second: str
    apart: bool = False


@dataclass(frozen=True, slots=True)
class Statistics:
    relevant: int
    irrelevant: int
    choices: int
    pairs: int
    seen: int
    sure: int


@dataclass(frozen=True, slots=True)
class Learned:
    goal: Goal
    summary: str
    statistics: Statistics = Statistics(0, 0, 0, 0, 0, 0)
    missing_ids: list[str] = field(default_factory=list)  # named in the feedback, but not searchable
    examples: list[Judgement] = field(default_factory=list)  # object: the boxes that were used
    weights: dict[str, float] = field(default_factory=dict)  # of the feature's parts; they average 1
    agreement: float | None = None  # category: the share of judgements that the others predict
    best_id: str = ""  # target: the most probable image
    best_probability: float = 0.0
    candidates: float = 0.0  # target: how many equally likely images would leave as much doubt


@dataclass(frozen=True, slots=True)
class Group:
    image_id: str
    size: int
    sample_ids: list[str]
    zoom: tuple[Choice, ...] = ()  # pass it to `overview` or `map_images` to see this group alone


@dataclass(frozen=True, slots=True)
class Overview:
    groups: list[Group]
    images: int
    exact: bool  # false if the counts are estimated from a sample


@dataclass(frozen=True, slots=True)
class MapPoint:
    image_id: str
    x: float
    y: float
    labels: dict[str, float]


@dataclass(frozen=True, slots=True)
class MapLink:
    first: str
    second: str
    similarity: float


@dataclass(frozen=True, slots=True)
class ImageMap:
    points: list[MapPoint]
    links: list[MapLink]
    weights: dict[str, float]


@dataclass(frozen=True, slots=True)
class Suggestion:
    image_id: str
    label: str
    probability: float


@dataclass(frozen=True, slots=True)
class DictionaryEntry:
    label: str
    images: int
    typical_ids: list[str]


def check_level(image_id: str, level: object) -> None:
    if not isinstance(level, Real) or level not in range(-2, 3):
        raise InvalidInputError(f"the judgement of {image_id!r} is a whole number from -2 to 2, not {level!r}")
