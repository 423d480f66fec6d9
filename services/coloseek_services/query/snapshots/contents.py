"""What the catalog says that a replica's shards hold. A new reading reuses what is unchanged in the last."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from coloseek.errors import UnavailableError, UpgradingError
from coloseek_engine.search.requests import id_hashes
from coloseek_engine.segment import RowMask
from coloseek_services.catalog import collections, segments
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.state import LATER_INDEX, CollectionState, Index, read_indexes, read_state
from coloseek_services.query.snapshots.groups import Group
from coloseek_services.query.snapshots.vectors import Columns, read_columns
from coloseek_services.runtime.records import Blob

Stored = Sequence[tuple[int, bytes]]  # rows with their metadata and labels, as an Image message


@dataclass(frozen=True)
class Images:
    """A segment's images by row, as they were when it was last edited."""

    ids: list[str]
    rows: dict[str, int]
    versions: NDArray[np.int64]
    sizes: NDArray[np.int32]
    file_bytes: NDArray[np.int64]
    generations: NDArray[np.int64]  # in which they became searchable
    copies: dict[int, Blob]  # by version: where the working copies lay, for when a remote catalog is down

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return id_hashes(self.ids)


@dataclass(frozen=True, slots=True)
class Notes:
    """The metadata and labels of a segment's images by row, and what has been made of them."""

    stored: dict[int, bytes]
    columns: dict[object, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ListedSegment:
    entry: SegmentEntry
    images: Images
    notes: Notes
    live: RowMask
    vectors: Columns


@dataclass(frozen=True, slots=True)
class Contents:
    collection: Collection
    model_id: int = 0
    model_file: str | None = None
    segments: Sequence[ListedSegment] = ()
    next_model_file: str | None = None  # of a rebuild that is under way
    next_segments: Sequence[SegmentEntry] = ()
    refusal: UnavailableError | None = None  # if the serving model is of another recipe
    networks: Sequence[str] = ()  # of the two models


def read_contents(db: Connection, collection_id: int, group: Group, last: Contents | None, copies: bool) -> Contents:
    def held(index: Index) -> list[SegmentEntry]:
        return [entry for entry in index.segments if group.holds(collection_id, entry.shard)]

    collection = collections.get(db, collection_id)
    indexes = read_indexes(db, collection_id)
    if not indexes:
        return Contents(collection)
    following = [it for it in indexes[1:] if it.model.recipe.is_current]
    coming = (following[0].model.file, held(following[0])) if following else (None, [])
    if not indexes[0].model.recipe.is_current:
        return replace(Contents(collection, 0, None, (), *coming), refusal=_refusal(read_state(db, collection_id)))
    serving = indexes[0]
    known = {it.entry.id: it for it in last.segments} if last else {}
    spaces = collection.vectors
    columns = [it.vectors for it in known.values() if it.vectors]

    def read(entry: SegmentEntry) -> ListedSegment:
        return _read(db, entry, copies, read_columns(db, entry, spaces, columns))

    listed = [_updated(db, known.get(it.id), it) or read(it) for it in held(serving)]
    networks = [it.model.network for it in (serving, *following) if it.model.network]
    return replace(Contents(collection, serving.model.id, serving.model.file, listed, *coming), networks=networks)


def _refusal(state: CollectionState) -> UnavailableError | None:
    if state.is_upgrading:
        return UpgradingError(
            f"the collection is being upgraded: {state.rebuilt:,} of {state.images:,} images are done"
        )
    return UnavailableError(LATER_INDEX) if state.images else None


def _read(db: Connection, entry: SegmentEntry, with_copies: bool, vectors: Columns) -> ListedSegment:
    columns = zip(*segments.placed_writes(db, entry.id), strict=True)
    rows, written, image_ids, widths, heights, uploaded, arrived = map(list, columns)
    ids = np.full(entry.rows, "", object)
    versions, file_bytes, generations = np.zeros((3, entry.rows), np.int64)
    file_bytes[rows], generations[rows] = uploaded, arrived
    sizes = np.ones((entry.rows, 2), np.int32)
    live = np.zeros(entry.rows, bool)
    ids[rows] = image_ids
    versions[rows] = written
    sizes[rows] = np.column_stack([widths, heights])
    live[rows] = True
    places = segments.placed_copies(db, entry.id) if with_copies else ()
    copies = {version: Blob(sys.intern(file), offset, length) for version, file, offset, length in places}
    images = Images(
        ids.tolist(), dict(zip(image_ids, rows, strict=True)), versions, sizes, file_bytes, generations, copies
    )
    return ListedSegment(entry, images, _read_notes(db, entry), live, vectors)


def _updated(db: Connection, last: ListedSegment | None, entry: SegmentEntry) -> ListedSegment | None:
    if not last or entry.edits != last.entry.edits:  # an edit may have changed ids
        return None
    live = last.live
    if entry.live_rows != last.entry.live_rows:
        live = np.zeros(entry.rows, bool)
        live[list(segments.placed(db, entry.id))] = True
    return replace(last, entry=entry, live=live)


def _read_notes(db: Connection, entry: SegmentEntry) -> Notes:
    return Notes({row: data for row, data in segments.placed_metadata(db, entry.id) if data})
