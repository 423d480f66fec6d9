"""What a formula's cheap leaves tell about every row, before a costly leaf has looked at any."""

import heapq
from collections.abc import Callable

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.matcher import Candidates, best_rows
from coloseek_engine.search.algebra import Formula, Leaf, all_leaves, best_case
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

_CHUNK = 16_384  # rows between two looks at the clock
_FIRST_SETTLED = 512


class Screen:
    """A leaf that can bound its scores is scanned exactly only on the rows that may reach the page."""

    def __init__(self, snapshot: Snapshot, formula: Formula, allowed: RowMask, is_late: Callable[[], bool]) -> None:
        self._snapshot, self._formula, self._is_late = snapshot, formula, is_late
        self._scanners = {leaf: leaf.matcher for leaf in all_leaves(formula) if leaf.matcher.is_cheap}
        self._bounded = {leaf: one for leaf, one in self._scanners.items() if one.is_bounded}
        self._highs: dict[Leaf, Floats] = {}
        self._settled = np.full(len(allowed), not self._bounded)
        self.allowed, self.complete = allowed.copy(), True  # without the rows that there was no time for
        rows = np.flatnonzero(allowed) if self._scanners else np.empty(0, np.intp)
        for start in range(0, len(rows), _CHUNK):
            if start and is_late():
                self.allowed[rows[start:]], self.complete = False, False
                break
            chunk = rows[start : start + _CHUNK]
            for leaf, matcher in self._scanners.items():
                scores = matcher.bounds(snapshot, chunk)
                if not start:
                    self._highs[leaf] = np.zeros(len(allowed), scores.dtype)
                self._highs[leaf][chunk] = scores

    def __contains__(self, leaf: Leaf) -> bool:
        return leaf in self._scanners

    def hopes(self, ceiling: Callable[[Leaf], float]) -> Array:
        """The most that each row can score if each wanted costly leaf reaches its ceiling. One number if all alike."""

        def extreme(leaf: Leaf, wanted: bool) -> Array | float:
            if leaf not in self._highs:
                return ceiling(leaf) if wanted else 0.0
            return self._highs[leaf] * self._settled if leaf in self._bounded and not wanted else self._highs[leaf]

        return best_case(self._formula, extreme)

    def best(self, unseen: RowMask, limit: int) -> tuple[Candidates, Floats]:
        """The rows that score highest while no costly leaf is found, and those scores. Ties go by id."""
        batch = max(_FIRST_SETTLED, 2 * limit)
        while True:
            hopes = np.broadcast_to(self.hopes(lambda _: 0.0), unseen.shape)
            known = best_rows(hopes, unseen & self._settled, limit)
            least = hopes[known[-1]] if len(known) == limit else -1
            doubtful = unseen & ~self._settled & (hopes >= least)
            if not doubtful.any():
                break
            if len(known) and self._is_late():
                self.complete = False
                break
            self._settle(np.sort(best_rows(hopes, doubtful, batch)))
            batch = min(4 * batch, 2 * _CHUNK)
        if len(known) == limit:
            above = known[hopes[known] > least]
            tied = np.flatnonzero(unseen & self._settled & (hopes == least))
            first = heapq.nsmallest(limit - len(above), tied.tolist(), key=self._snapshot.ids.__getitem__)
            known = np.concatenate([above, first])
        return known, hopes[known]

    def _settle(self, rows: Array) -> None:
        for leaf in self._bounded:
            self._highs[leaf][rows] = self._scanners[leaf].scan(self._snapshot, rows)
        self._settled[rows] = True
