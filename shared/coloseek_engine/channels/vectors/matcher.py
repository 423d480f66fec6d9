"""The matcher for `nearest`. Coded vectors bound every image's score, so the few that can reach a page are exact."""

from collections.abc import Callable, Sequence

import numpy as np

from coloseek.types.vectors import Measure
from coloseek_engine.arrays import Array
from coloseek_engine.channels.vectors.column import VectorColumn
from coloseek_engine.channels.vectors.graphs import graph_of
from coloseek_engine.matcher import ScanningMatcher
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

# From a stored vector's length along the query's, and its norm, both in units of the query's norm. So the size of the
# caller's numbers does not matter, and unrelated vectors score about 0.5, where they leave an AND to its other leaves.
_SCORES: dict[Measure, Callable[[Array, Array], Array]] = {
    "cosine": lambda along, norms: np.clip((1 + along / norms) / 2, 0, 1),
    "dot": lambda along, _: (1 + along / (1 + abs(along))) / 2,
    "euclidean": lambda along, norms: 1 / (1 + np.maximum(1 - 2 * along + norms**2, 0) / 2),
}
_EFFORT, _MOST_WALKED_TOP, _LEAST_WALKED_SHARE = 96, 32, 0.4  # past these two, a scan is quicker


class NearestMatcher(ScanningMatcher):
    """`columns` has one for each segment, or None where no image has the vector. Scores keep double precision."""

    is_bounded = True

    def __init__(self, vector: Sequence[float], measure: Measure, columns: Sequence[VectorColumn | None]) -> None:
        query = np.array(vector, np.float64)
        self._norm = np.sqrt(query @ query)
        self._direction, self._measure, self._columns = query / self._norm, measure, columns

    def scan(self, snapshot: Snapshot, rows: Array) -> Array:
        return self._scores(snapshot, rows, VectorColumn.products)

    def bounds(self, snapshot: Snapshot, rows: Array) -> Array:
        return self._scores(snapshot, rows, VectorColumn.highest_products)

    def owners(self, snapshot: Snapshot) -> RowMask:
        """The rows whose images have the vector."""
        owns = np.zeros(len(snapshot.live), bool)
        for (_, span), column in zip(snapshot.spans(), self._columns, strict=True):
            owns[span] = column is not None and column.entry_of >= 0
        return owns

    def shortlist(self, snapshot: Snapshot, allowed: RowMask, top: int) -> RowMask:
        """The allowed rows that may be among the best: all of them, except where a graph finds those sooner."""
        if self._measure != "cosine" or top > _MOST_WALKED_TOP:
            return allowed
        listed = allowed.copy()
        for (_, span), column in zip(snapshot.spans(), self._columns, strict=True):
            if column and listed[span].mean() >= _LEAST_WALKED_SHARE and (graph := graph_of(column)):
                rows = span.start + column.rows
                (near,), _ = graph.search(self._direction[None], _EFFORT, allowed[rows], _EFFORT)
                listed[span] = False
                listed[rows[near[near >= 0]]] = True
        return listed

    def _scores(
        self, snapshot: Snapshot, rows: Array, products: Callable[[VectorColumn, Array, Array], Array]
    ) -> Array:
        scores = np.zeros(len(rows))
        columns = dict(zip(snapshot.segments, self._columns, strict=True))
        for segment, positions, own in snapshot.split(rows):
            if column := columns[segment]:
                has = (entries := column.entry_of[own]) >= 0
                along = products(column, self._direction, entries := entries[has])
                scores[positions[has]] = _SCORES[self._measure](along / self._norm, column.norms[entries] / self._norm)
        return scores
