"""One generation of a collection, as far as this replica holds it: its open segments, and masks of their rows."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from coloseek.types.labels import Label
from coloseek.v1.image_pb2 import Image
from coloseek.wire.values import label_from_wire, metadata_from_wire
from coloseek_engine.channels.thumbnail.channel import THUMBNAIL
from coloseek_engine.model import Model
from coloseek_engine.search.duplicates.prints import Print
from coloseek_engine.search.filters import MetadataIndex
from coloseek_engine.search.labels import LabelIndex
from coloseek_engine.segment import RowMask, Segment
from coloseek_engine.snapshot import Snapshot
from coloseek_services.catalog.collections import Collection
from coloseek_services.query.snapshots.contents import ListedSegment, Stored

_Column = TypeVar("_Column")


@dataclass(frozen=True, slots=True)
class OpenSegment(ListedSegment):
    segment: Segment


@dataclass(frozen=True)
class Generation:
    """It reflects the deletes and edits up to `collection.generation`, and holds all images up to `number`.

    The two differ only while the files of newer images are being fetched.
    """

    collection: Collection
    number: int
    model_id: int = 0
    model: Model | None = None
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
        return np.concatenate([np.empty(0, np.uint64), *(part.images.hashes for part in self.parts)])

    @cached_property
    def arrivals(self) -> NDArray[np.int64]:
        """The generation in which each row's image became searchable."""
        return np.concatenate([part.images.generations for part in self.parts])

    def print_of(self, row: int) -> Print:
        assert self.snapshot
        at = int(self.snapshot.starts.searchsorted(row, side="right")) - 1
        part, number = self.parts[at], row - self.snapshot.starts[at]
        images = part.images
        thumbnail = THUMBNAIL.row(part.segment[THUMBNAIL], number)["bytes"].tobytes()
        width, height = images.sizes[number].tolist()
        return Print(
            images.ids[number], width, height, int(images.file_bytes[number]), thumbnail, int(self.arrivals[row])
        )

    def metadata_indexes(self) -> list[MetadataIndex]:
        return self._columns(_metadata_index)

    def label_indexes(self) -> list[LabelIndex]:
        return self._columns(_label_index)

    def _columns(self, make: Callable[[int, Stored], _Column]) -> list[_Column]:
        """`make(rows, stored)` for each of the snapshot's segments, kept until its images are edited.

        `stored` may hold rows that have died since.
        """
        for part in self.parts:
            if make not in part.notes.columns:
                part.notes.columns[make] = make(part.entry.rows, list(part.notes.stored.items()))
        return [part.notes.columns[make] for part in self.parts]

    def locate(self, image_ids: Iterable[str]) -> list[dict[str, int]]:
        """For each part, the rows in it of those of these images that are searchable."""
        wanted = set(image_ids)
        return [
            {it: row for it in part.images.rows.keys() & wanted if part.live[row := part.images.rows[it]]}
            for part in self.parts
        ]

    def rows_of(self, image_ids: Iterable[str]) -> dict[str, int]:
        """The row of each of these images that is searchable."""
        found, start = dict[str, int](), 0
        for part, rows in zip(self.parts, self.locate(image_ids), strict=True):
            found |= {image_id: start + row for image_id, row in rows.items()}
            start += part.entry.rows
        return found

    def in_shards(self, shards: Container[int]) -> RowMask | None:
        """None if all rows are."""
        wanted = [part.entry.shard in shards for part in self.parts]
        return None if all(wanted) else np.repeat(wanted, [part.entry.rows for part in self.parts])


def stored_labels(data: bytes) -> list[Label]:
    return [label_from_wire(label) for label in Image.FromString(data).labels]


def _label_index(rows: int, stored: Stored) -> LabelIndex:
    return LabelIndex(rows, ((row, stored_labels(data)) for row, data in stored))


def _metadata_index(rows: int, stored: Stored) -> MetadataIndex:
    return MetadataIndex(rows, ((row, metadata_from_wire(Image.FromString(data).metadata)) for row, data in stored))
