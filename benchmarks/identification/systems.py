"""ColoSeek's library and the SIFT peer, each as a function from a photo to what it shows, best first."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from benchmarks.in_process import index_suite, seen_by
from benchmarks.peers import sift
from benchmarks.suite import Suite
from coloseek.query.examples import Example
from coloseek.types.boxes import Box
from coloseek.types.identification import Identified
from coloseek_engine.imaging.decode import make_working_copy, read_photo
from coloseek_engine.search.identify.competition import winners
from coloseek_engine.search.identify.sighting import sight
from coloseek_engine.segment import Segment, merge_segments
from coloseek_engine.snapshot import Snapshot

_serial = itertools.count()


@dataclass(frozen=True)
class Library:
    snapshot: Snapshot
    copies: Mapping[str, bytes]
    remembers: bool = True  # the stored images that it prepared for earlier photos

    @classmethod
    def of(cls, catalog: Mapping[str, Path], network: str = "") -> Self:
        copies = {name: make_working_copy(path.read_bytes()).data for name, path in catalog.items()}
        return cls(index_suite(Suite(Path(), catalog, ()), network), copies)

    def grown(self, first_repeated: int, size: int) -> Self:
        """With its later rows stored again and again. They cost a search what others would, and nothing to make."""
        old = self.snapshot
        rows = np.arange(len(self.snapshot.ids))
        again = np.resize(rows[first_repeated:], size - len(rows))
        parts = np.split(again, range(len(rows) - first_repeated, len(again), len(rows) - first_repeated))
        merged = merge_segments(old.model, [(old.segments[0], np.isin(rows, part)) for part in (rows, *parts)])
        order = np.concatenate([rows, again])
        ids = [old.ids[row] for row in order]
        return replace(self, snapshot=Snapshot(old.model, [Segment(merged)], ids, old.sizes[order], old.live[order]))

    def __call__(self, photo: bytes) -> Sequence[Identified]:
        shown = read_photo(Example(photo))
        seen = seen_by(self.snapshot.model, shown.picture)
        found = sight(self.snapshot, shown, self._working_copy, self.snapshot.live, seen=seen)
        return winners(found.hits, {}, None)

    def _working_copy(self, image_id: str) -> bytes:
        return self.copies[image_id] + (b"" if self.remembers else b"%d" % next(_serial))


class Sift:
    def __init__(self, catalog: Mapping[str, Path]) -> None:
        pictures = [np.asarray(cv2.imread(str(path)), np.uint8) for path in catalog.values()]
        self._peer = sift.create()
        self._ids = list(catalog)
        self._sizes = [it.shape[1::-1] for it in pictures]
        self._peer.index(pictures)

    def __call__(self, photo: bytes) -> Sequence[Identified]:
        picture = np.asarray(cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR), np.uint8)
        answer, found = self._peer.search(picture), []
        for number, around in answer.boxes.items():  # the photo's box in a stored picture, which is turned round here
            zoom = picture.shape[1] / max(around.width, 1e-3)
            box = Box(-around.x, -around.y, *self._sizes[number]).scaled(zoom, zoom)
            found.append(Identified(self._ids[number], float(answer.scores[number]), box))
        return sorted(found, key=lambda hit: -hit.score)
