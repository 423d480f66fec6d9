"""One generation of a collection, as far as this replica holds it: its open segments, and masks of their rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from coloseek.index.segment import RowMask, Segment
from coloseek.model.model import Model
from coloseek.search.snapshot import Snapshot
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.query.filtering import Filter, MetadataIndex
from coloseek_services.query.paging import id_hashes

_Column = TypeVar("_Column")
Stored = Sequence[tuple[int, bytes]]  # rows with their metadata and labels, as an Image message


@dataclass(frozen=True)
class Images:
    """A segment's images, as they were when it was opened."""

    ids: list[str]
    rows: dict[str, int]
    sizes: NDArray[np.int32]

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return id_hashes(self.ids)


@dataclass(frozen=True, slots=True)
class Notes:
    """The metadata and labels of a segment's images, and what has been made of them."""

    stored: Stored
    columns: dict[object, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class OpenSegment:
    entry: SegmentEntry
    segment: Segment
    images: Images
    notes: Notes
    live: RowMask


@dataclass(frozen=True)
class Generation:
    collection: Collection
    number: int
    model_id: int = 0
    model: Model | None = None  # None while no image is searchable
    parts: Sequence[OpenSegment] = ()

    @cached_property
    def snapshot(self) -> Snapshot | None:
        if not (self.model and self.parts):
            return None
        return Snapshot(
            self.model,
            [part.segment for part in self.parts],
            list(chain.from_iterable(part.images.ids for part in self.parts)),
            np.concatenate([part.images.sizes for part in self.parts]),
            np.concatenate([part.live for part in self.parts]),
        )

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return np.concatenate([part.images.hashes for part in self.parts])

    def columns(self, make: Callable[[int, Stored], _Column]) -> list[_Column]:
        """`make(rows, stored)` for each of the snapshot's segments, kept until its images are edited.

        `stored` may hold rows that have died since.
        """
        for part in self.parts:
            if make not in part.notes.columns:
                part.notes.columns[make] = make(part.entry.rows, part.notes.stored)
        return [part.notes.columns[make] for part in self.parts]

    def rows_of(self, image_ids: Iterable[str]) -> dict[str, int]:
        """The row of each of these images that is searchable."""
        wanted, found, start = set(image_ids), {}, 0
        for part in self.parts:
            for image_id in part.images.rows.keys() & wanted:
                if part.live[row := part.images.rows[image_id]]:
                    found[image_id] = start + row
            start += part.entry.rows
        return found

    def with_ids(self, image_ids: Iterable[str]) -> RowMask:
        mask = np.zeros(sum(part.entry.rows for part in self.parts), bool)
        mask[list(self.rows_of(image_ids).values())] = True
        return mask

    def with_hashes(self, hashes: NDArray[np.uint64]) -> RowMask:
        return np.isin(self.hashes, hashes)

    def passing(self, filters: Sequence[Filter]) -> RowMask:
        return np.concatenate([index.passing(filters) for index in self.columns(MetadataIndex)])
