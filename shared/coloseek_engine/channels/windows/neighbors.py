"""Finding the stored windows that are most similar to an example's windows, the probes."""

from collections.abc import Iterable

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.channels.windows.lists import Lists
from coloseek_engine.channels.windows.table import ImageWindows, WindowTable, windows_of
from coloseek_engine.kernels.codes import UNIT, best_matches, cosine_of, number_of
from coloseek_engine.kernels.nibbles import PACKED_WORDS, aim_probe, products
from coloseek_engine.kernels.simd import LANES, above, f32, i64, inlined, kernel, lowest_bit, prefetch, splat_int, store
from coloseek_engine.segment import RowMask

NEIGHBOR = np.dtype([("probe", np.int32), ("row", np.int32), ("place", np.uint32), ("cosine", np.float32)])
_DIRECT_SHARE = 0.004  # of a table's rows, which are scanned one by one as quickly as all of them are through lists
_AHEAD = 128  # slots


def find_neighbors(
    lists: Lists, parts: Iterable[tuple[WindowTable, RowMask]], blocks: Array, floors: Floats, reads: int, most: int
) -> tuple[Array, Array]:
    """Each probe's best `most` neighbors above its floor, in `reads` lists, among the allowed rows of some tables.

    They are sorted by row and then by probe, with rows numbered through the tables. Then where each row starts.
    """
    heaps = np.empty((len(floors), most), NEIGHBOR), np.zeros(len(floors), np.int64), floors.copy()
    routes, first_row = _by_list(lists.route(blocks, min(reads, len(lists)))[: len(floors)]), 0
    for table, allowed in parts:
        if np.count_nonzero(allowed) <= _DIRECT_SHARE * len(allowed):
            _scan_rows(table, np.flatnonzero(allowed), first_row, blocks, *heaps)
        else:
            _scan_lists(table, routes, lists.cells, frozen(allowed), first_row, blocks, *heaps)
        first_row += len(allowed)
    return _sort_by_row(*heaps[:2], first_row)


def _by_list(routes: Array) -> Array:
    """Pairs of a probe and a list. Half of them name a list again, which in this order is still in the cache."""
    order = routes.reshape(-1).argsort(kind="stable")
    return np.column_stack([order // routes.shape[1], routes.reshape(-1)[order]])


@kernel
def image_neighbors(windows: ImageWindows, row: int, blocks: Array, floors: Floats) -> tuple[Array, Array]:
    """Up to three neighbors above the floor for each probe in one image, in their order; then `best_matches`."""
    matches, neighbors, count = (
        best_matches(windows.cells, windows.codes, blocks),
        np.empty(3 * len(floors), NEIGHBOR),
        0,
    )
    for probe in range(len(floors)):
        for rank in range(3):
            # Written before the test and kept after it, since a branch here cannot be predicted.
            entry, match = neighbors[count], matches[rank, probe]
            entry.probe, entry.place, entry.cosine = probe, number_of(match), cosine_of(match)
            count += entry.cosine > floors[probe]
    for entry in neighbors[:count]:
        entry.row, entry.place = row, windows.places[entry.place]
    return neighbors[:count], matches


@inlined
def _offer(kept: Array, counts: Array, floors: Floats, probe: int, row: int, place: int, cosine: float) -> None:
    """Add to a probe's neighbors, a heap with the worst on top. Once it is full, that one is the floor."""
    size, room = counts[probe], kept.shape[1]
    if size < room:
        counts[probe], at = size + 1, size
        while at and kept[probe, (at - 1) // 2].cosine > cosine:
            kept[probe, at], at = kept[probe, (at - 1) // 2], (at - 1) // 2
    else:
        at = 0
        while 2 * at + 1 < room:
            child = 2 * at + 1
            child += kept[probe, min(child + 1, room - 1)].cosine < kept[probe, child].cosine
            if kept[probe, child].cosine >= cosine:
                break
            kept[probe, at], at = kept[probe, child], child
    entry = kept[probe, at]
    entry.probe, entry.row, entry.place, entry.cosine = probe, row, place, cosine
    if counts[probe] == room:
        floors[probe] = kept[probe, 0].cosine


@kernel
def _scan_rows(
    table: WindowTable, rows: Array, first_row: int, blocks: Array, kept: Array, counts: Array, floors: Floats
) -> None:
    for row in rows:
        for found in image_neighbors(windows_of(table, row), row, blocks, floors)[0]:
            if found.cosine > floors[found.probe]:
                _offer(kept, counts, floors, found.probe, first_row + row, found.place, found.cosine)


@kernel
def _scan_lists(
    table: WindowTable,
    routes: Array,
    cells: Pixels,
    allowed: RowMask,
    first_row: int,
    blocks: Array,
    kept: Array,
    counts: Array,
    floors: Floats,
) -> None:
    codes, rows, places, starts = table.codes, table.rows, table.places, table.list_starts
    scratch = np.empty(2 * LANES, np.int32)
    dots, slots = np.empty(256 + LANES, np.int32), np.empty(256 + LANES, np.int64)
    for turn in range(len(routes)):
        probe, number = routes[turn, 0], routes[turn, 1]
        start, end = i64(starts[number]), i64(starts[number + 1])
        following = i64(starts[routes[min(turn + 1, len(routes) - 1), 1]])
        aimed, lead = aim_probe(blocks, probe, cells[number], scratch), min(_AHEAD, end - start)
        while start < end:
            count, least = 0, splat_int(floors[probe] * UNIT)
            while start < end and count < 256:
                soon = start + lead if start + lead < end else following + start + lead - end
                for line in range(4):
                    prefetch(codes, soon * PACKED_WORDS + line * LANES)
                found = products(codes, start, aimed)
                close = above(found, least) & (1 << min(LANES, end - start)) - 1
                if close:
                    store(scratch, 0, found)
                    prefetch(rows, start)
                    prefetch(places, start)
                    while close:
                        lane = lowest_bit(close)
                        dots[count], slots[count] = scratch[lane], start + lane
                        count += 1
                        close &= close - 1
                start += LANES
            for at in range(count):
                # An image's windows lie together in a list. Only the best counts, or one pattern could fill the heap.
                row, cosine = rows[slots[at]], f32(dots[at]) * f32(1 / UNIT)
                if at + 1 < count and rows[slots[at + 1]] == row:
                    if dots[at] > dots[at + 1]:
                        dots[at + 1], slots[at + 1] = dots[at], slots[at]
                elif cosine > floors[probe] and allowed[row]:
                    _offer(kept, counts, floors, probe, first_row + row, places[slots[at]], cosine)


@kernel
def _sort_by_row(kept: Array, counts: Array, rows: int) -> tuple[Array, Array]:
    starts = np.zeros(rows + 2, np.int64)
    for probe, count in enumerate(counts):
        for at in range(count):
            starts[kept[probe, at].row + 2] += 1
    starts, neighbors = np.cumsum(starts), np.empty(counts.sum(), NEIGHBOR)
    for probe, count in enumerate(counts):
        for at in range(count):
            neighbors[starts[kept[probe, at].row + 1]] = kept[probe, at]
            starts[kept[probe, at].row + 1] += 1
    return neighbors, starts[:-1]
