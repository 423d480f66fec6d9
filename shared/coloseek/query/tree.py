"""The kinds of query. Each has a builder in `builders`, a message in query.proto and a matcher in `coloseek.search`."""

from dataclasses import dataclass, field

from coloseek.imaging.boxes import Box


@dataclass(frozen=True, slots=True)
class Example:
    data: bytes = field(repr=False)
    box: Box | None = None
    weight: float = 1.0
    page: int = 0  # of a multi-page TIFF, from 0


@dataclass(frozen=True, slots=True)
class Like:
    examples: tuple[Example, ...]


Query = Like
