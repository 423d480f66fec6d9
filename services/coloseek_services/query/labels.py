"""The labels of a generation's images: the `has_label` leaf, and the counts of the hierarchy."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from coloseek.query.leaves.has_label import HasLabel
from coloseek.types.labels import lineage
from coloseek.types.values import SURE_SCORE
from coloseek.v1.image_pb2 import Image, LabelCount
from coloseek_engine.arrays import Array
from coloseek_engine.matcher import Candidates, Matches, ScanningMatcher, best_rows
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot
from coloseek_services.query.snapshots.generation import Generation

_ENTRY = np.dtype([("row", np.intp), ("probability", float), ("spread", bool), ("corners", float, 4)])
_EVERYWHERE = 0, 0, np.inf, np.inf
_JUST_SHORT = np.nextafter(np.float32(SURE_SCORE), np.float32(0))


def _entries_by_name(_: int, stored: Iterable[tuple[int, bytes]]) -> dict[str, Array]:
    """One segment's labels, each under its own name and under every name above it."""
    entries = defaultdict(list)
    for row, data in stored:
        for label in Image.FromString(data).labels:
            box = label.box
            corners = (box.x, box.y, box.x + box.width, box.y + box.height) if label.HasField("box") else _EVERYWHERE
            for name in lineage(label.name):
                entries[name].append((row, label.probability, label.spread, corners))
    return {name: np.array(found, _ENTRY) for name, found in entries.items()}


def count_labels(generation: Generation) -> list[LabelCount]:
    images, given = Counter[str](), Counter[str]()
    for part, by_name in zip(generation.parts, generation.columns(_entries_by_name), strict=True):
        for name, entries in by_name.items():
            if len(live := entries[part.live[entries["row"]]]):
                sure = live[live["probability"] >= SURE_SCORE]
                images[name] += len(np.unique(sure["row"]))
                given[name] += len(np.unique(sure["row"][~sure["spread"]]))
    return [LabelCount(name=name, images=count, spread=count - given[name]) for name, count in images.items()]


@dataclass(frozen=True)
class LabelMatcher(ScanningMatcher):
    """Scores keep double precision, so that a probability of 0.7 passes a `min_score` of 0.7."""

    rows: Array  # of each label, ascending, and an image's best first
    label_scores: Array
    corners: Array  # in pixels of the originals
    image_scores: Array  # for every row of the snapshot

    @classmethod
    def of(cls, leaf: HasLabel, generation: Generation) -> "LabelMatcher":
        starts = np.cumsum([0] + [part.entry.rows for part in generation.parts])
        found = [by_name.get(leaf.name, np.empty(0, _ENTRY)) for by_name in generation.columns(_entries_by_name)]
        entries = np.concatenate([np.empty(0, _ENTRY), *found])
        rows = entries["row"] + starts[:-1].repeat([len(some) for some in found])
        scores = _scores(entries["probability"], leaf.min_probability)
        order, best = np.lexsort((-scores, rows)), np.zeros(starts[-1])
        np.maximum.at(best, rows, scores)
        return cls(rows[order], scores[order], entries["corners"][order], best)

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        return best_rows(self.image_scores, allowed, limit)

    def scan(self, snapshot: Snapshot, rows: Array) -> Array:
        return self.image_scores[rows]

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        scores = self.image_scores[candidates]
        corners = np.tile(_EVERYWHERE, (len(candidates), 1))
        corners[scores > 0] = self.corners[self.rows.searchsorted(candidates[scores > 0])]
        return Matches(scores, _as_shares(corners, snapshot.sizes[candidates]))

    def repeats(self, snapshot: Snapshot, rows: Array) -> RowMask:
        return np.asarray(self.rows.searchsorted(rows + 1) - self.rows.searchsorted(rows) > 1)

    def occurrences(self, snapshot: Snapshot, row: int, cut: float = SURE_SCORE) -> Matches:
        own = np.arange(*self.rows.searchsorted([row, row + 1]))
        sure = own[self.label_scores[own] >= cut]
        return Matches(self.label_scores[sure], _as_shares(self.corners[sure], snapshot.sizes[row]))


def _scores(probabilities: Array, least: float | None) -> Array:
    """They keep their order, and pass 0.5 where the probability passes `least`."""
    if least is None:
        return probabilities
    enough = 1 - 0.5 * (1 - probabilities) / ((1 - least) or 1)
    too_little = np.minimum(0.5 * probabilities / (least or 1), _JUST_SHORT)
    return np.where(probabilities >= least, enough, too_little)


def _as_shares(corners: Array, sizes: Array) -> Array:
    """A box that was given with an upload could not be checked against its size."""
    return np.asarray(np.clip(corners / np.tile(sizes, 2), 0, 1))
