"""A search: its query, its conditions on metadata, and its other options."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime
from typing import Literal

from coloseek.errors import InvalidInputError
from coloseek.query.tree import Query
from coloseek.types.feedback import Choice, Goal, Judgements, Pair

Scalar = str | int | float | bool | datetime | date  # a date is all of its day; without a zone, a time is in UTC
Test = Literal["equals", "one_of", "at_least", "above", "at_most", "below", "prefix", "under"]


@dataclass(frozen=True, slots=True)
class Condition:
    key: str
    test: Test
    values: tuple[Scalar, ...]  # one, except for "one_of" and "under"

    def __post_init__(self) -> None:
        if self.test == "under" and not all(isinstance(it, str) for it in self.values):
            raise InvalidInputError(f"the paths for {self.key!r:.80} must be text")


@dataclass(frozen=True, slots=True, kw_only=True)
class Range:
    at_least: Scalar | None = None
    above: Scalar | None = None
    at_most: Scalar | None = None
    below: Scalar | None = None


@dataclass(frozen=True, slots=True)
class Prefix:
    text: str


@dataclass(frozen=True, slots=True, init=False)
class Under:
    """Any of these paths, such as folders, or one below them."""

    paths: tuple[str, ...]

    def __init__(self, *paths: str) -> None:
        object.__setattr__(self, "paths", paths)


Wanted = Scalar | Sequence[Scalar] | Set[Scalar] | Range | Prefix | Under
Where = Mapping[str, Wanted] | str  # {"year": Range(at_least=2020), "tag": ["a", "b"]}, or the same as text


@dataclass(frozen=True)
class Search:
    """One search of a batch. `Client.search` takes the same arguments."""

    query: Query | str | None = None
    top: int = 10
    _: KW_ONLY
    where: Where | None = None
    only: Iterable[str] | None = None
    exclude: Iterable[str] = ()
    min_score: float = 0.0
    page_token: str = ""
    occurrences: bool = False
    with_metadata: bool = False
    expand: bool = False
    min_generation: int = 0
    allow_partial: bool = False
    allow_stale: bool = False
    goal: Goal | None = None
    judgements: Judgements | None = None
    choices: Iterable[Choice] = ()
    pairs: Iterable[Pair] = ()
    finish: bool = False


def conditions_on(key: str, wanted: Wanted) -> list[Condition]:
    match wanted:
        case Range():
            tests: tuple[Test, ...] = ("at_least", "above", "at_most", "below")
            found = [Condition(key, test, (bound,)) for test in tests if (bound := getattr(wanted, test)) is not None]
            if not found:
                raise InvalidInputError(f"the range for {key!r} has no bound")
            return found
        case Prefix():
            return [Condition(key, "prefix", (wanted.text,))]
        case Under():
            return [Condition(key, "under", wanted.paths)]
        case Sequence() | Set() if not isinstance(wanted, str):
            return [Condition(key, "one_of", tuple(wanted))]
    return [Condition(key, "equals", (wanted,))]
