"""Groups of copies of one picture."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Difference = Literal[
    "resized", "recompressed", "cropped", "extended", "framed", "captioned", "recolored", "turned", "mirrored"
]


@dataclass(frozen=True, slots=True)
class Duplicate:
    image_id: str
    width: int
    height: int
    file_bytes: int
    differences: tuple[Difference, ...] = ()  # from the best copy, or from the new image that was checked


@dataclass(frozen=True, slots=True)
class DuplicateGroup:
    copies: tuple[Duplicate, ...]  # the best first

    @property
    def images(self) -> list[str]:
        return [copy.image_id for copy in self.copies]


@dataclass(frozen=True)
class Duplicates:
    """Iterating gives the groups."""

    groups: list[DuplicateGroup]
    checked: int
    total: int  # of the images that were to be checked
    generation: int  # the `since` for the next run
    next_page_token: str = ""  # with which to go on, if the time ran out
    missing_shards: list[int] = field(default_factory=list)
    unknown_keys: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not self.next_page_token

    def __iter__(self) -> Iterator[DuplicateGroup]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, position: int) -> DuplicateGroup:
        return self.groups[position]
