"""Keeping each collection's newest generation open. A new one reuses the segments that it shares with the last."""

import threading
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from coloseek_services.catalog import collections, segments
from coloseek_services.catalog.loading import load_model, load_segment
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.state import read_indexes
from coloseek_services.catalog.storage import Storage
from coloseek_services.query.generation import Generation, Images, Notes, OpenSegment


class Snapshots:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._open: dict[int, Generation] = {}
        self._opening: dict[int, threading.Lock] = {}

    def newest(self, name: str) -> Generation:
        """Asks the catalog every time, so that a search sees every write that was acknowledged before it."""
        with self._storage.catalog.read() as db:
            collection = collections.find(db, name)
        if (known := self._open.get(collection.id)) and known.number >= collection.generation:
            return known
        with self._opening.setdefault(collection.id, threading.Lock()):
            known = self._open.get(collection.id) or Generation(collection, -1)
            if known.number < collection.generation:
                with self._storage.catalog.read() as db:
                    known = self._open[collection.id] = self._advance(db, known)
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

    def _advance(self, db: Connection, last: Generation) -> Generation:
        collection = collections.get(db, last.collection.id)
        indexes = read_indexes(db, collection.id)
        if not indexes or not indexes[0].segments:
            return Generation(collection, collection.generation, indexes[0].model.id if indexes else 0)
        entry, old = indexes[0].model, {part.entry.id: part for part in last.parts}
        model = last.model if last.model and last.model_id == entry.id else load_model(self._storage, entry.file)
        parts = [self._open_segment(db, it, old.get(it.id)) for it in indexes[0].segments]
        return Generation(collection, collection.generation, entry.id, model, parts)

    def _open_segment(self, db: Connection, entry: SegmentEntry, last: OpenSegment | None) -> OpenSegment:
        if last and last.entry == entry:
            return last
        live = np.zeros(entry.rows, bool)
        same = last and last.entry.edits == entry.edits
        notes = last.notes if last and same else Notes([it for it in segments.placed_metadata(db, entry.id) if it[1]])
        if last:
            live[list(segments.placed(db, entry.id))] = True
            return replace(last, entry=entry, live=live, notes=notes)
        rows, image_ids, widths, heights = map(list, zip(*segments.placed_images(db, entry.id), strict=True))
        ids, sizes = np.full(entry.rows, "", object), np.ones((entry.rows, 2), np.int32)
        ids[rows], sizes[rows], live[rows] = image_ids, np.column_stack([widths, heights]), True
        images = Images(ids.tolist(), dict(zip(image_ids, rows, strict=True)), sizes)
        return OpenSegment(entry, load_segment(self._storage, entry.file), images, notes, live)
