"""Asking the index which images may show an example."""

from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Floats, frozen
from coloseek_engine.channels.windows.channel import WindowChannel
from coloseek_engine.channels.windows.neighbors import NEIGHBOR, NEIGHBORS_EACH, find_neighbors, image_neighbors
from coloseek_engine.channels.windows.table import WindowTable, windows_of
from coloseek_engine.kernels.codes import PROBE_BLOCK
from coloseek_engine.kernels.simd import kernel
from coloseek_engine.matcher import best_rows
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
_FEW_ROWS = 2000
# In a crowd the index finds few of a true image's pairs, whatever is spent on it. So it is asked for several
# times more rows, and a glance at the rows' own windows orders them.
CROWD, _GLANCED = 16_000, 4
_GLANCE_STRICTER, _INDEX_WEIGHT = 0.15, 0.7


class _Asking(NamedTuple):
    """How one kind of probe asks."""

    channel: WindowChannel
    stricter: float  # than its floors, since weak pairs add little among many images and cost the most
    slack: Floats
    weight: float  # of its ranking
    crowding: float  # among more images true neighbors rank lower, so more are kept: this power of their number
    glances: int  # in a crowd, one of so many probes glances, or none


_ASKING = (
    _Asking(PROBING[0].channel, 0.47, SHAPE_SLACK, 1.0, 0.3, 7),
    _Asking(PROBING[1].channel, 0.47, SHAPE_SLACK, 0.4, 0.15, 0),
    _Asking(PROBING[2].channel, 0.45, COLOR_SLACK, 0.8, 0.6, 1),
)


def promise(
    all_probes: tuple[Probes, ...], snapshot: Snapshot, allowed: RowMask, limit: int, is_dense: bool = True
) -> Floats:
    """For each row, a number that is higher the sooner it should be examined. The effort grows with `limit`.

    The probes are dense if they all lie on the thing that is sought, so that a few of them suffice for a glance.
    """
    result = np.zeros(len(allowed), np.float32)
    is_crowded = is_dense and np.count_nonzero(allowed) >= CROWD
    for probes, asking in zip(all_probes, _ASKING, strict=True):
        _add_ranks(result, *_ask_index(probes, asking, snapshot, allowed, limit), asking.weight)
    return by_glance(all_probes, snapshot, result, _GLANCED * limit) if is_crowded else result


def by_glance(all_probes: tuple[Probes, ...], snapshot: Snapshot, by_index: Floats, count: int) -> Floats:
    """The promise of the `count` rows that the index thinks most of, after a glance at their own windows."""
    rows = best_rows(by_index, by_index > 0, count)
    result = np.zeros_like(by_index)
    _add_ranks(result, rows, by_index[rows], _INDEX_WEIGHT)
    for probes, asking in zip(all_probes, _ASKING, strict=True):
        if asking.glances:
            _add_ranks(result, rows, _glance(_thinned(probes, asking.glances), asking, snapshot, rows), asking.weight)
    return result


def _add_ranks(result: Floats, rows: Array, supports: Floats, weight: float) -> None:
    """The kinds' votes are not on one scale, so their ranks are added up."""
    order = np.argsort(-supports, kind="stable")[: np.count_nonzero(supports)]
    result[rows[order]] += weight / (5 + np.arange(len(order)))


def _ask_index(
    probes: Probes, asking: _Asking, snapshot: Snapshot, allowed: RowMask, limit: int
) -> tuple[Array, Floats]:
    """The rows with the closest neighbors, and their supports."""
    size = max(1, int(np.count_nonzero(allowed)) / _FEW_ROWS)
    floors = _raised(probes.floors, asking.stricter)
    reads = _READS + limit // _PER_READ
    most = int((4 + limit // 4) * size**asking.crowding)
    parts = [(segment[asking.channel], allowed[span]) for segment, span in snapshot.spans()]
    found, starts = find_neighbors(snapshot.model[asking.channel].lists, parts, probes.blocks, floors, reads, most)
    rows, margins = _margins(found, probes)
    if len(rows) > 3 * limit:
        rows = rows[np.argpartition(-margins, 3 * limit)[: 3 * limit]]
    return rows, _supports(found, starts, rows, probes, snapshot.working_sizes, asking.slack)


def _glance(probes: Probes, asking: _Asking, snapshot: Snapshot, rows: Array) -> Floats:
    """The rows' supports by all their own windows."""
    supports = np.zeros(len(rows), np.float32)
    floors = _raised(probes.floors, _GLANCE_STRICTER)
    for segment, positions, numbers in snapshot.split(rows):
        found, starts = _own_neighbors(segment[asking.channel], numbers, probes.blocks, floors)
        sizes = frozen(segment.sizes[numbers])
        supports[positions] = _supports(found, starts, np.arange(len(numbers)), probes, sizes, asking.slack)
    return supports


def _raised(floors: Floats, share: float) -> Floats:
    return floors + np.float32(share) * (1 - floors)


def _thinned(probes: Probes, every: int) -> Probes:
    if every == 1:
        return probes
    chosen = np.arange(0, len(probes.floors), every)
    block, lane = np.divmod(np.resize(chosen, (-(-len(chosen) // PROBE_BLOCK), PROBE_BLOCK)), PROBE_BLOCK)
    blocks = np.ascontiguousarray(np.moveaxis(probes.blocks[block, :, :, lane], 1, -1))
    return Probes(blocks, np.zeros(blocks.shape[:2], bool), *(column[chosen] for column in probes[2:]))


@kernel
def _own_neighbors(table: WindowTable, rows: Array, blocks: Array, floors: Floats) -> tuple[Array, Array]:
    """The neighbors in each of the rows, and where each one's start."""
    neighbors = np.empty(NEIGHBORS_EACH * len(floors) * len(rows), NEIGHBOR)
    starts = np.zeros(len(rows) + 1, np.int32)
    for number, row in enumerate(rows):
        own = image_neighbors(windows_of(table, row), row, blocks, floors)[0]
        for at in range(len(own)):
            neighbors[starts[number] + at] = own[at]
        starts[number + 1] = starts[number] + len(own)
    return neighbors, starts


@kernel
def _margins(neighbors: Array, probes: Probes) -> tuple[Array, Floats]:
    """The rows that have neighbors, and by how much these pass their floors in all."""
    rows = np.empty(len(neighbors), np.int64)
    margins = np.zeros(len(neighbors), np.float32)
    floors, gains, last, row = probes.floors, probes.gains, -1, -1
    for neighbor in neighbors:
        last, row, probe = last + (neighbor.row != row), neighbor.row, neighbor.probe
        rows[last] = row
        margins[last] += gains[probe] * (neighbor.cosine - floors[probe]) / (1 - floors[probe])
    return rows[: last + 1], margins[: last + 1]


@kernel
def _supports(neighbors: Array, starts: Array, rows: Array, probes: Probes, sizes: Array, slack: Floats) -> Floats:
    """For each row, the support of its best seed, and a little for that of all its votes."""
    supports = np.empty(len(rows), np.float32)
    scratch = new_scratch()
    for number, row in enumerate(rows):
        image = complex(sizes[row, 0], sizes[row, 1])
        votes = cast_votes(neighbors[starts[row] : starts[row + 1]], probes, probes.floors, image)
        loose = support(votes, np.ones(len(votes.side), np.float32), scratch)[0]
        supports[number] = best_seed(votes, slack, 3, scratch)[1] + _LOOSE_WEIGHT * loose
    return supports
