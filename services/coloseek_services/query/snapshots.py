"""Keeping each collection's newest generation open. A new one reuses the segments that it shares with the last."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from coloseek.index.segment import RowMask, Segment
from coloseek.model.model import Model
from coloseek.search.snapshot import Snapshot
from coloseek_services.catalog import collections, segments
from coloseek_services.catalog.loading import load_model, load_segment
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.state import read_indexes
from coloseek_services.catalog.storage import Storage
from coloseek_services.query.filtering import Filter, MetadataIndex
from coloseek_services.query.paging import id_hashes


@dataclass(frozen=True)
class _Ids:
    """A segment's ids, as they were when it was opened."""

    by_row: list[str]
    rows: dict[str, int]

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return id_hashes(self.by_row)


@dataclass(frozen=True, slots=True)
class _OpenSegment:
    entry: SegmentEntry
    segment: Segment
    ids: _Ids
    sizes: NDArray[np.int32]
    live: RowMask
    metadata: MetadataIndex | None = None  # read when a filter first needs it


@dataclass(frozen=True, slots=True)
class Generation:
    number: int
    model_id: int = 0
    model: Model | None = None
    snapshot: Snapshot | None = None  # None while no image is searchable
    parts: dict[int, _OpenSegment] = field(default_factory=dict)

    @property
    def has_metadata(self) -> bool:
        return all(part.metadata for part in self.parts.values())

    def rows_of(self, image_ids: Iterable[str]) -> dict[str, int]:
        """The row of each of these images that is searchable."""
        wanted, found, start = set(image_ids), {}, 0
        for part in self.parts.values():
            for image_id in part.ids.rows.keys() & wanted:
                if part.live[row := part.ids.rows[image_id]]:
                    found[image_id] = start + row
            start += part.entry.rows
        return found

    def with_ids(self, image_ids: Iterable[str]) -> RowMask:
        mask = np.zeros(sum(part.entry.rows for part in self.parts.values()), bool)
        mask[list(self.rows_of(image_ids).values())] = True
        return mask

    def with_hashes(self, hashes: NDArray[np.uint64]) -> RowMask:
        return np.isin(np.concatenate([part.ids.hashes for part in self.parts.values()]), hashes)

    def passing(self, filters: Sequence[Filter]) -> RowMask:
        """Needs `has_metadata`."""
        return np.concatenate([part.metadata.passing(filters) for part in self.parts.values() if part.metadata])


class Snapshots:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._open: dict[int, Generation] = {}
        self._opening: dict[int, threading.Lock] = {}

    def newest(self, name: str, *, metadata: bool = False) -> Generation:
        """Asks the catalog every time, so that a search sees every write that was acknowledged before it."""
        with self._storage.catalog.read() as db:
            collection = collections.find(db, name)

        def serves(known: Generation) -> bool:
            return known.number >= collection.generation and (not metadata or known.has_metadata)

        if (known := self._open.get(collection.id)) and serves(known):
            return known
        with self._opening.setdefault(collection.id, threading.Lock()):
            known = self._open.get(collection.id) or Generation(-1)
            if not serves(known):
                with self._storage.catalog.read() as db:
                    known = self._advance(db, collection.id, known)
                    known = self._open[collection.id] = _with_metadata(db, known) if metadata else known
            return known

    def close_stale(self) -> None:
        """Lets go of dropped collections and replaced segments, whose disk space is not free while they are mapped."""
        with self._storage.catalog.read() as db:
            current = {collection.id: collection for collection in collections.list_all(db)}
        for collection_id in list(self._open):
            if collection_id in current:
                self.newest(current[collection_id].name)
            else:
                self._open.pop(collection_id, None)
                self._opening.pop(collection_id, None)

    def _advance(self, db: Connection, collection_id: int, last: Generation) -> Generation:
        number = collections.get(db, collection_id).generation
        indexes = read_indexes(db, collection_id)
        if not indexes or not indexes[0].segments:
            return Generation(number, indexes[0].model.id if indexes else 0)
        entry = indexes[0].model
        model = last.model if last.model and last.model_id == entry.id else load_model(self._storage, entry.file)
        parts = {it.id: self._open_segment(db, it, last.parts.get(it.id)) for it in indexes[0].segments}
        snapshot = Snapshot(
            model,
            [part.segment for part in parts.values()],
            list(chain.from_iterable(part.ids.by_row for part in parts.values())),
            np.concatenate([part.sizes for part in parts.values()]),
            np.concatenate([part.live for part in parts.values()]),
        )
        return Generation(number, entry.id, model, snapshot, parts)

    def _open_segment(self, db: Connection, entry: SegmentEntry, last: _OpenSegment | None) -> _OpenSegment:
        if last and last.entry == entry:
            return last
        live = np.zeros(entry.rows, bool)
        if last:
            live[list(segments.placed(db, entry.id))] = True
            return replace(
                last, entry=entry, live=live, metadata=last.metadata if last.entry.edits == entry.edits else None
            )
        rows, image_ids, widths, heights = map(list, zip(*segments.placed_images(db, entry.id), strict=True))
        ids, sizes = np.full(entry.rows, "", object), np.ones((entry.rows, 2), np.int32)
        ids[rows], sizes[rows], live[rows] = image_ids, np.column_stack([widths, heights]), True
        segment = load_segment(self._storage, entry.file)
        return _OpenSegment(entry, segment, _Ids(ids.tolist(), dict(zip(image_ids, rows, strict=True))), sizes, live)


def _with_metadata(db: Connection, generation: Generation) -> Generation:
    """In the transaction that the generation was read in, so that the two agree."""
    parts = {
        key: replace(part, metadata=part.metadata or MetadataIndex(part.entry.rows, segments.placed_metadata(db, key)))
        for key, part in generation.parts.items()
    }
    return replace(generation, parts=parts)
