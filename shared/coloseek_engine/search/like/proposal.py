"""Asking the index which images may show an example."""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.windows.neighbors import find_neighbors
from coloseek_engine.kernels.simd import kernel
from coloseek_engine.search.like.example import PROBING
from coloseek_engine.search.like.votes import (
    COLOR_SLACK,
    SHAPE_SLACK,
    Probes,
    best_seed,
    cast_votes,
    new_scratch,
    support,
)
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

_LOOSE_WEIGHT = 0.1  # of votes that do not agree on a pose
_READS, _PER_READ = 2, 40
_FEW_ROWS, _CROWDING = 2000, 0.3  # among more images, true neighbors rank lower, so more are kept
# For each kind of probe: how much stricter its floors are, since weak pairs add little among many images and cost the
# most; its slack; and the weight of its ranking.
_ASKING = ((0.47, SHAPE_SLACK, 1.0), (0.47, SHAPE_SLACK, 0.4), (0.45, COLOR_SLACK, 0.8))


def promise(all_probes: tuple[Probes, ...], snapshot: Snapshot, allowed: RowMask, limit: int) -> Floats:
    """For each row, a number that is higher the sooner it should be examined. The effort grows with `limit`."""
    result = np.zeros(len(allowed), np.float32)
    crowding = max(1, np.count_nonzero(allowed) / _FEW_ROWS) ** _CROWDING
    reads, most = _READS + limit // _PER_READ, int((4 + limit // 4) * crowding)
    for kind, probes, (stricter, slack, weight) in zip(PROBING, all_probes, _ASKING, strict=True):
        parts = [(segment[kind.channel], allowed[span]) for segment, span in snapshot.spans()]
        floors = probes.floors + stricter * (1 - probes.floors)
        found, starts = find_neighbors(snapshot.model[kind.channel].lists, parts, probes.blocks, floors, reads, most)
        rows, sums, supports = _tally(found, starts, probes, snapshot.working_sizes, slack, 3 * limit)
        # The kinds' votes are not on one scale, so their ranks are added up.
        order = np.argsort(-supports - _LOOSE_WEIGHT * sums, kind="stable")
        result[rows[order]] += weight / (5 + np.arange(len(order)))
    return result


@kernel
def _tally(
    neighbors: Array, starts: Array, probes: Probes, sizes: Array, slack: Floats, wanted: int
) -> tuple[Array, Floats, Floats]:
    """The `wanted` rows with the closest neighbors, the support of all their votes, and that of their best seed."""
    margins, floors, gains = np.zeros(len(starts) - 1, np.float32), probes.floors, probes.gains
    for neighbor in neighbors:
        margins[neighbor.row] += (
            gains[neighbor.probe] * (neighbor.cosine - floors[neighbor.probe]) / (1 - floors[neighbor.probe])
        )
    rows = np.flatnonzero(margins)
    if len(rows) > wanted:
        rows = rows[np.argpartition(-margins[rows], wanted)[:wanted]]
    sums, supports, scratch = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32), new_scratch()
    everyone = np.ones(len(neighbors), np.float32)
    for number, row in enumerate(rows):
        votes = cast_votes(
            neighbors[starts[row] : starts[row + 1]], probes, floors, complex(sizes[row, 0], sizes[row, 1])
        )
        sums[number] = support(votes, everyone[: len(votes.side)], scratch)[0]
        supports[number] = best_seed(votes, slack, 3, scratch)[1]
    return rows, sums, supports
