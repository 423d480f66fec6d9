"""What a search returns. protos/coloseek/v1 describes the same fields."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING, Self

from coloseek.errors import ColoSeekError
from coloseek.types.boxes import Box
from coloseek.types.feedback import Learned
from coloseek.types.images import Metadata, Thumbnail

if TYPE_CHECKING:
    from coloseek.query.tree import Query

SURE_SCORE = 0.5  # from here on, a hit means "it is there"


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
    metadata: Metadata = field(default_factory=dict, hash=False)  # this and `location`: after `with_metadata`
    location: str = ""  # the path or URL of the original, if an import recorded it

    def to_records(self, occurrences: bool = False) -> list[dict[str, object]]:
        """One flat dictionary, or one for each occurrence, which also has its `leaf` and its `occurrence` from 1."""
        places: list[tuple[Hit | Occurrence, dict[str, int]]] = [
            (place, {"leaf": leaf, "occurrence": number})
            for leaf, match in enumerate(self.leaves if occurrences else (), 1)
            for number, place in enumerate(match.occurrences, 1)
        ]
        facts = {"location": self.location} if self.location else {}
        metadata = {f"metadata.{key}": value for key, value in self.metadata.items()}
        return [
            {"image_id": self.image_id, "score": it.score, **asdict(it.box), "mirrored": it.mirrored}
            | {**numbers, **facts, **metadata}
            for it, numbers in places or [(self, {})]
        ]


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
    expanded_query: "Query | None" = field(default=None, repr=False)  # after `expand`: for later pages and `score`

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, number: int) -> Hit:
        return self.hits[number]

    def to_records(self, occurrences: bool = False) -> list[dict[str, object]]:
        """A flat dictionary for each hit, or for each occurrence, as `pandas.DataFrame` takes them."""
        return [record for hit in self.hits for record in hit.to_records(occurrences)]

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
