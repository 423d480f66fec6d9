"""The paper's search (Heidemann §4.2): the stored window nearest to the weighted mean of the query's, in one cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.codebook import PatternCodebook, as_pictures
from coloseek_engine.channels.pattern.table import FAR, PatternTable, nearest_windows
from coloseek_engine.channels.pattern.windows import GLOBAL_SHARE, PATTERN_SIDE, middle_window, reduced
from coloseek_engine.matcher import Candidates, Matcher, Matches, best_rows
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

# A window scores 0.5 at a distance of this share of the pattern's contrast, to which a few gray levels are added.
_SURE_SHARE, _LEAST_CONTRAST = 0.6, 10


@dataclass(frozen=True)
class Prototype:
    """The mean of the query's windows that lie in one cell."""

    cell: int
    projection: Floats
    members: tuple[int, ...]  # the windows' numbers

    def picture(self, codebook: PatternCodebook) -> Pixels:
        """What is being searched for, as (32, 32, 3) sRGB."""
        return as_pictures(codebook.back_project(self.cell, self.projection), codebook.training.space)


def query_window(pixels: Pixels, is_whole_image: bool) -> Pixels:
    """The middle square of a box, or a whole image's global window."""
    return middle_window(reduced(pixels), GLOBAL_SHARE if is_whole_image else 1)


def prototypes(
    codebook: PatternCodebook, windows: Sequence[Pixels], weights: Sequence[float], each: bool = False
) -> list[Prototype]:
    """One for each cell that the windows fall in, or for `each` window. A window of weight zero takes no part.

    The cell with the most windows comes first (eq. 15); a tie goes to the greater weight, then to the earlier window.
    """
    cells, projections = codebook.project(np.array(windows))
    shares = np.array(weights) / max(weights)
    groups: dict[int, list[int]] = {}
    for number in np.flatnonzero(shares).tolist():
        groups.setdefault(number if each else cells[number], []).append(number)
    return [
        Prototype(
            int(cells[members[0]]),
            np.average(projections[members], axis=0, weights=shares[members]).astype(np.float32),
            tuple(members),
        )
        for members in sorted(groups.values(), key=lambda members: (-len(members), -shares[members].sum()))
    ]


def rejected(found: Sequence[Prototype]) -> list[int]:
    """The numbers of the windows outside the majority cell."""
    return sorted(number for prototype in found[1:] for number in prototype.members)


class PatternMatcher(Matcher):
    """Several prototypes are joined by OR. An image with no window in their cells scores 0."""

    def __init__(self, codebook: PatternCodebook, sought: Sequence[Prototype], rejected: Sequence[int] = ()) -> None:
        self.sought, self.rejected = sought, rejected
        self._spreads = codebook.spreads
        self._sure = [_sure_distance(codebook, prototype) for prototype in sought]

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        scores, rows = np.zeros(len(allowed), np.float32), np.flatnonzero(allowed)
        for segment, span in snapshot.spans():
            own = rows[slice(*rows.searchsorted([span.start, span.stop]))]
            scores[own] = self.best_windows(segment[PATTERN], own - span.start)[0]
        return best_rows(scores, allowed, limit)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        scores, boxes = np.zeros(len(candidates), np.float32), np.zeros((len(candidates), 4), np.float32)
        for segment, positions, rows in snapshot.split(candidates):
            scores[positions], windows = self.best_windows(segment[PATTERN], rows)
            boxes[positions] = segment[PATTERN].boxes(windows, segment.sizes[rows])
        return Matches(scores, boxes)

    def best_windows(self, table: PatternTable, rows: Array) -> tuple[Floats, Array]:
        """Each row's score, and the window that earns it."""
        scores, windows = np.full(len(rows), -1, np.float32), np.zeros(len(rows), np.int64)
        for prototype, sure in zip(self.sought, self._sure, strict=True):
            spreads = self._spreads[prototype.cell]
            distances, nearest = nearest_windows(table, frozen(rows), prototype.cell, prototype.projection, spreads)
            own = np.where(distances < FAR, sure / (sure + distances), 0)
            scores, windows = np.maximum(scores, own), np.where(own > scores, nearest, windows)
        return scores, windows


def _sure_distance(codebook: PatternCodebook, prototype: Prototype) -> float:
    """Squared, as the distances are."""
    picture = codebook.back_project(prototype.cell, prototype.projection).reshape(PATTERN_SIDE**2, -1)
    return float(_SURE_SHARE**2 * picture.size * (picture.var(axis=0).mean() + _LEAST_CONTRAST**2))
