"""The paper's search (Heidemann §4.2): the stored window nearest to the weighted mean of the query's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.codebook import PatternCodebook, as_pictures, as_vectors
from coloseek_engine.channels.pattern.table import FAR, Aim, PatternTable
from coloseek_engine.channels.pattern.windows import GLOBAL_SHARE, PATTERN_SIDE, middle_window, reduced
from coloseek_engine.matcher import Candidates, Matcher, Matches, best_rows
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

# A window scores 0.5 at a distance of this share of the pattern's contrast, to which a few gray levels are added.
_SURE_SHARE, _LEAST_CONTRAST = 0.6, 10
_READ, _READ_EACH = 12_000, 100  # windows, and more for each row that is wanted
_LIST_COST = 3  # windows that are compared row by row while one is through the lists


@dataclass(frozen=True)
class Prototype:
    """The mean of the query's windows that lie in one cell."""

    cell: int
    projection: Floats
    members: tuple[int, ...]  # the windows' numbers
    vector: Floats  # before projection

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
    vectors = as_vectors(np.array(windows), codebook.training)
    shares = np.array(weights) / max(weights)
    groups: dict[int, list[int]] = {}
    for number in np.flatnonzero(shares).tolist():
        groups.setdefault(number if each else cells[number], []).append(number)
    return [
        Prototype(
            int(cells[members[0]]),
            np.average(projections[members], axis=0, weights=shares[members]).astype(np.float32),
            tuple(members),
            np.average(vectors[members], axis=0, weights=shares[members]).astype(np.float32),
        )
        for members in sorted(groups.values(), key=lambda members: (-len(members), -shares[members].sum()))
    ]


def rejected(found: Sequence[Prototype]) -> list[int]:
    """The numbers of the windows outside the majority cell."""
    return sorted(number for prototype in found[1:] for number in prototype.members)


class PatternMatcher(Matcher):
    """Several prototypes are joined by OR.

    With `one_cell`, as in the paper, a prototype is compared only within its cell, and an image without a window
    there scores 0.
    """

    def __init__(
        self,
        codebook: PatternCodebook,
        sought: Sequence[Prototype],
        rejected: Sequence[int] = (),
        one_cell: bool = False,
    ) -> None:
        self.sought, self.rejected, self._lists = sought, rejected, codebook.lists
        self._aims = [(_aim(codebook, it, one_cell), _sure_distance(codebook, it)) for it in sought]

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        """Reads the nearest lists, until enough allowed windows are read; or every row, if that is as quick."""
        scores = np.zeros(len(allowed), np.float32)
        spans = list(snapshot.spans())
        windows = sum(len(it[PATTERN].cells) for it, _ in spans)
        open_share = np.count_nonzero(allowed) / len(allowed)
        read = _READ + _READ_EACH * limit
        if windows * open_share**2 <= _LIST_COST * read:
            rows = np.flatnonzero(allowed)
            for segment, positions, numbers in snapshot.split(rows):
                scores[rows[positions]] = self.best_windows(segment[PATTERN], numbers)[0]
            return best_rows(scores, allowed, limit)
        count = math.ceil(len(self._lists.centers) * read / (windows * open_share))
        for prototype, (aim, sure) in zip(self.sought, self._aims, strict=True):
            lists = self._lists.near(prototype.cell, prototype.projection, count)
            for segment, span in spans:
                rows, distances = segment[PATTERN].nearest_in_lists(lists, aim)
                np.maximum.at(scores[span], rows, sure / (sure + distances))
        found = allowed & (scores > 0)
        return best_rows(scores, found if np.count_nonzero(found) >= limit else allowed, limit)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        scores = np.zeros(len(candidates), np.float32)
        boxes = np.zeros((len(candidates), 4), np.float32)
        for segment, positions, rows in snapshot.split(candidates):
            scores[positions], windows = self.best_windows(segment[PATTERN], rows)
            boxes[positions] = segment[PATTERN].boxes(windows, segment.sizes[rows])
        return Matches(scores, boxes)

    def best_windows(self, table: PatternTable, rows: Array) -> tuple[Floats, Array]:
        """Each row's score, and the window that earns it."""
        scores = np.full(len(rows), -1, np.float32)
        windows = np.zeros(len(rows), np.int64)
        for aim, sure in self._aims:
            distances, nearest = table.nearest_in_rows(rows, aim)
            own = np.where(distances < FAR, sure / (sure + distances), 0)
            scores, windows = np.maximum(scores, own), np.where(own > scores, nearest, windows)
        return scores, windows


def _aim(codebook: PatternCodebook, prototype: Prototype, one_cell: bool) -> Aim:
    projections, residuals = codebook.project_everywhere(prototype.vector)
    surcharges = np.maximum(residuals - residuals[prototype.cell], 0)
    if one_cell:
        surcharges[np.arange(len(surcharges)) != prototype.cell] = FAR
    return Aim(projections, codebook.spreads, surcharges)


def _sure_distance(codebook: PatternCodebook, prototype: Prototype) -> float:
    """Squared, as the distances are."""
    picture = codebook.back_project(prototype.cell, prototype.projection).reshape(PATTERN_SIDE**2, -1)
    return float(_SURE_SHARE**2 * picture.size * (picture.var(axis=0).mean() + _LEAST_CONTRAST**2))
