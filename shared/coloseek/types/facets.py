"""What the metadata of a collection hold: each key's values, with counts."""

from dataclasses import dataclass
from datetime import datetime

FacetScalar = str | int | float | bool | datetime


@dataclass(frozen=True, slots=True)
class FacetValue:
    value: FacetScalar
    images: int


@dataclass(frozen=True, slots=True)
class Facet:
    """The values of one type under one key."""

    key: str
    type: str  # "text", "number", "flag" or "time"
    images: int  # that have such a value
    values: list[FacetValue]  # the most frequent first; times have none
    more: bool  # whether there are further values
    lowest: FacetScalar | None = None  # of numbers and times
    highest: FacetScalar | None = None


@dataclass(frozen=True, slots=True)
class Facets:
    images: int  # that pass the whole filter
    facets: list[Facet]  # by key
