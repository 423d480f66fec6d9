"""The vector by which whole images are alike: their appearance and, in a collection with a network, mostly its view."""

from collections.abc import Sequence

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats
from coloseek_engine.channels.features.calibration import Calibration
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.channels.features.matcher import Group
from coloseek_engine.channels.features.vectors import LENGTH, vector_distances
from coloseek_engine.channels.network.channel import NETWORK
from coloseek_engine.matcher import ScanningMatcher
from coloseek_engine.segment import Segment
from coloseek_engine.snapshot import Snapshot

_APPEARANCE = 1 / 3  # of its own length. With the network's part, the vector is then as long as without
# The network's cosines mean the same in any collection. Pictures of one kind mostly reach 0.3, and unrelated ones 0.
_CALIBRATION = Calibration(sure=1.18, steepness=12.0)


def whole_image_columns(segment: Segment) -> Arrays:
    """Every stored feature of a segment's images, with the network's global vectors if it has them."""
    has_network = NETWORK.name in segment.recipe.settings
    return segment[FEATURES].columns | ({NETWORK.name: segment[NETWORK].vector} if has_network else {})


def default_vectors(columns: Arrays, rows: Array | slice = slice(None)) -> Array:
    """int8, from some rows of `whole_image_columns`, or from one row."""
    if NETWORK.name not in columns:
        return columns["vector"][rows]
    appearance = np.rint(columns["vector"][rows] * np.float32(_APPEARANCE)).astype(np.int8)
    return np.concatenate([appearance, columns[NETWORK.name][rows]], axis=-1)


class KindMatcher(ScanningMatcher):
    """`similar` by default in a collection with a network. `rows` and `weights` are as for `SimilarMatcher`."""

    def __init__(self, rows: Sequence[Arrays], weights: Sequence[float]) -> None:
        self._group = Group(rows, weights)
        self._queries = {it: np.array([row[it] for row in self._group.rows]) for it in ("vector", NETWORK.name)}

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        scores = np.empty(len(rows), np.float32)
        for segment, positions, own in snapshot.split(rows):
            columns, parts = whole_image_columns(segment), []
            for (name, queries), share in zip(self._queries.items(), (_APPEARANCE, 1), strict=True):
                weights = np.full(queries.shape[1], (share / LENGTH) ** 2, np.float32)
                parts.append(vector_distances(queries, columns[name], own, weights))
            scores[positions] = self._group.scores(np.hypot(*parts), _CALIBRATION)
        return scores
