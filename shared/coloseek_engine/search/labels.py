"""The labels of a snapshot's images: their index, the counts of their hierarchy, and the matcher for `has_label`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from coloseek.query.leaves.has_label import HasLabel
from coloseek.types.hits import SURE_SCORE
from coloseek.types.labels import Label, LabelCount, lineage
from coloseek_engine.arrays import Array
from coloseek_engine.matcher import Candidates, Matches, ScanningMatcher, best_rows
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

JUST_SHORT = float(np.nextafter(np.float32(SURE_SCORE), np.float32(0)))
_ENTRY = np.dtype([("row", np.intp), ("probability", float), ("spread", bool), ("own", bool), ("corners", float, 4)])
_EVERYWHERE = 0, 0, np.inf, np.inf


class LabelIndex:
    """One segment's labels, each under its own name and under every name above it. `live` masks its rows."""

    def __init__(self, rows: int, stored: Iterable[tuple[int, Iterable[Label]]]) -> None:
        entries = defaultdict(list)
        for row, labels in stored:
            for label in labels:
                corners = (box.x, box.y, box.right, box.bottom) if (box := label.box) else _EVERYWHERE
                for name in lineage(label.name):
                    entries[name].append((row, label.probability, label.spread, name == label.name, corners))
        self.rows = rows
        self._entries = {name: np.array(found, _ENTRY) for name, found in entries.items()}

    def entries(self, name: str, live: RowMask | None = None) -> Array:
        """Records of row, probability, whether it was spread, whether the name is its own, and corners in pixels."""
        found = self._entries.get(name, np.empty(0, _ENTRY))
        return found if live is None else found[live[found["row"]]]

    def names(self, live: RowMask) -> list[str]:
        return [name for name, found in self._entries.items() if live[found["row"]].any()]

    def counts(self, live: RowMask) -> Iterator[LabelCount]:
        for name in self.names(live):
            found = self.entries(name, live)
            sure = found[found["probability"] >= SURE_SCORE]
            images, given = len(np.unique(sure["row"])), len(np.unique(sure["row"][~sure["spread"]]))
            yield LabelCount(name, images, images - given)


@dataclass(frozen=True)
class LabelMatcher(ScanningMatcher):
    """Scores keep double precision, so that a probability of 0.7 passes a `min_score` of 0.7."""

    rows: Array  # of each label, ascending, and an image's best first
    label_scores: Array
    corners: Array  # in pixels of the originals
    image_scores: Array  # for every row of the snapshot

    @classmethod
    def of(cls, leaf: HasLabel, indexes: Sequence[LabelIndex]) -> "LabelMatcher":
        starts = np.cumsum([0] + [index.rows for index in indexes])
        found = [index.entries(leaf.name) for index in indexes]
        entries = np.concatenate([np.empty(0, _ENTRY), *found])
        rows = entries["row"] + starts[:-1].repeat([len(some) for some in found])
        scores = _scores(entries["probability"], leaf.min_probability)
        order = np.lexsort((-scores, rows))
        best = np.zeros(starts[-1])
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
    too_little = np.minimum(0.5 * probabilities / (least or 1), JUST_SHORT)
    return np.where(probabilities >= least, enough, too_little)


def _as_shares(corners: Array, sizes: Array) -> Array:
    """A box that was given with an upload could not be checked against its size."""
    return np.asarray(np.clip(corners / np.tile(sizes, 2), 0, 1))
