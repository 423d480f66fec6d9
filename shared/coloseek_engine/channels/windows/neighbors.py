"""Finding the stored windows that are most similar to an example's windows, the probes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.channels.windows.lists import Lists
from coloseek_engine.channels.windows.table import ImageWindows, WindowTable, windows_of
from coloseek_engine.kernels.codes import UNIT, best_matches, cosine_of, number_of
from coloseek_engine.kernels.nibbles import PACKED_WORDS, aim_probe, products
from coloseek_engine.kernels.simd import (
    LANES,
    above,
    f32,
    i32,
    i64,
    kernel,
    load,
    lowest_bit,
    prefetch,
    splat_int,
    store,
)
from coloseek_engine.segment import RowMask

NEIGHBOR = np.dtype([("probe", np.int32), ("row", np.int32), ("place", np.uint32), ("cosine", np.float32)])
NEIGHBORS_EACH = 2  # the most that one probe has in one image
_DIRECT_SHARE = 0.004  # of a table's rows, which are scanned one by one as quickly as all of them are through lists
_AHEAD = 4  # routes, whose codes are asked for while one is read
_BATCH = 256  # close windows that are gathered while their rows and places come from memory


class _Kept(NamedTuple):
    """Each probe's best neighbors so far, in no order. When they fill their room, the worse half is dropped."""

    dots: Array  # (probes, room)
    spots: Array  # the row above the place
    counts: Array
    floors: Array  # the dot product that a further one must beat


class _Routes(NamedTuple):
    """Pairs of a probe and a list. Half of them name a list again, which in their order is still in the cache."""

    probes: Array
    lists: Array
    aims: Array  # the probes as `aim_probe` gives them


def find_neighbors(
    lists: Lists, parts: Iterable[tuple[WindowTable, RowMask]], blocks: Array, floors: Floats, reads: int, most: int
) -> tuple[Array, Array]:
    """Each probe's best `most` neighbors above its floor, among the allowed rows of some tables.

    `reads` counts lists as a small collection has them.
    The neighbors are sorted by row and then by probe, with rows numbered through the tables. Then each row's start.
    """
    room = len(floors), 2 * most
    least = np.floor(floors * UNIT).astype(np.int32)
    kept = _Kept(np.empty(room, np.int32), np.empty(room, np.int64), np.zeros(len(floors), np.int64), least)
    routes = _routes(lists, blocks, len(floors), reads)
    first_row = 0
    for table, allowed in parts:
        if np.count_nonzero(allowed) <= _DIRECT_SHARE * len(allowed):
            _scan_rows(table, np.flatnonzero(allowed), first_row, blocks, floors, kept)
        else:
            _scan_lists(table, routes, frozen(allowed), first_row, kept)
        first_row += len(allowed)
    return _sort_by_row(kept, first_row)


def _routes(lists: Lists, blocks: Array, probes: int, reads: int) -> _Routes:
    chosen = lists.route(blocks, round(reads * lists.reads))[:probes]
    keys = np.sort((chosen.astype(np.int64) << 32 | np.arange(probes)[:, None])[chosen >= 0])
    owners, numbers = keys & 0xFFFFFFFF, keys >> 32
    return _Routes(owners, numbers, _aims(blocks, owners, lists.cells[numbers]))


@kernel
def _aims(blocks: Array, probes: Array, cells: Pixels) -> Array:
    aims, scratch = np.empty(3 * LANES * len(probes), np.int32), np.empty(2 * LANES, np.int32)
    for turn in range(len(probes)):
        for part, vector in enumerate(aim_probe(blocks, probes[turn], cells[turn], scratch)):
            store(aims, (3 * turn + part) * LANES, vector)
    return aims


@kernel
def image_neighbors(
    windows: ImageWindows, row: int, blocks: Array, floors: Floats, skipped: Array | None = None
) -> tuple[Array, Array]:
    """Each probe's neighbors above its floor in one image, in their order; then `best_matches`."""
    matches = best_matches(windows.cells, windows.codes, blocks, skipped)
    neighbors = np.empty(NEIGHBORS_EACH * len(floors), NEIGHBOR)
    count = 0
    for probe in range(len(floors)):
        for rank in range(NEIGHBORS_EACH):
            # Written before the test and kept after it, since a branch here cannot be predicted.
            entry, match = neighbors[count], matches[rank, probe]
            entry.probe = probe
            entry.place = number_of(match)
            entry.cosine = cosine_of(match)
            count += entry.cosine > floors[probe]
    for entry in neighbors[:count]:
        entry.row, entry.place = row, windows.places[entry.place]
    return neighbors[:count], matches


@kernel
def _halve(kept: _Kept, probe: int) -> None:
    """Keep the best that fill half the room. The worst of them, found by bisection, is the new floor."""
    dots, spots, count, most = kept.dots[probe], kept.spots[probe], kept.counts[probe], kept.dots.shape[1] // 2
    floor, ties, size = i32(kept.floors[probe]), most, 0
    for bit in range(15, -1, -1):
        trial, reaching = i32(floor + (1 << bit)), i32(0)
        for at in range(count):
            reaching = i32(reaching + (dots[at] >= trial))
        floor, ties = (trial, ties) if reaching >= most else (floor, most - reaching)
    for at in range(count):
        dot = dots[at]
        dots[size], spots[size] = dot, spots[at]
        size += (dot > floor) | (dot == floor) & (ties > 0)
        ties -= dot == floor
    kept.counts[probe], kept.floors[probe] = size, floor


@kernel
def _scan_rows(table: WindowTable, rows: Array, first_row: int, blocks: Array, floors: Floats, kept: _Kept) -> None:
    for row in rows:
        for found in image_neighbors(windows_of(table, row), row, blocks, floors)[0]:
            probe = found.probe
            dot = i32(np.rint(found.cosine * UNIT))
            count = kept.counts[found.probe]
            kept.dots[probe, count], kept.spots[probe, count] = dot, first_row + row << 32 | found.place
            kept.counts[probe] += dot > kept.floors[probe]
            if kept.counts[probe] == kept.dots.shape[1]:
                _halve(kept, probe)


@kernel
def _scan_lists(table: WindowTable, routes: _Routes, allowed: RowMask, first_row: int, kept: _Kept) -> None:
    codes, rows, places, (probes, lists, aims) = table.codes, table.rows, table.places, routes
    starts = np.empty(len(lists), np.int64)
    ends = np.empty(len(lists), np.int64)
    longest = 0
    for turn, number in enumerate(lists):
        starts[turn], ends[turn] = table.list_starts[number], table.list_starts[number + 1]
        longest = max(longest, ends[turn] - starts[turn])
    close, scratch = np.empty((_BATCH + longest + 1, 3), np.int64), np.empty(LANES, np.int32)
    count, last, floors = 0, len(lists) - 1, kept.floors
    for turn in range(len(lists)):
        start = starts[turn]
        end = ends[turn]
        least = splat_int(floors[probes[turn]])
        at = 3 * LANES * turn
        aimed = load(aims, at), load(aims, at + LANES), load(aims, at + 2 * LANES)
        lead = starts[min(turn + _AHEAD, last)] - start
        prefetch(codes, starts[min(turn + 3 * _AHEAD, last)] * PACKED_WORDS)
        while start < end:
            for line in range(4):
                prefetch(codes, (start + lead) * PACKED_WORDS + line * LANES)
            found = products(codes, start, aimed)
            lanes = above(found, least) & (1 << min(LANES, end - start)) - 1
            if lanes:
                store(scratch, 0, found)
                prefetch(rows, start)
                prefetch(places, start)
                while lanes:
                    lane = lowest_bit(lanes)
                    close[count, 0], close[count, 1], close[count, 2] = turn, start + lane, scratch[lane]
                    count += 1
                    lanes &= lanes - 1
            start += LANES
        if count >= _BATCH or turn == last:
            _take(close[:count], table, probes, allowed, first_row, kept)
            count = 0


@kernel
def _take(close: Array, table: WindowTable, probes: Array, allowed: RowMask, first_row: int, kept: _Kept) -> None:
    """`close` has a route, a slot and a dot product for each window."""
    rows, places, (dots, spots, counts, floors) = table.rows, table.places, kept
    for at in range(len(close)):
        turn, slot, dot = close[at, 0], close[at, 1], close[at, 2]
        row, probe = i64(rows[slot]), probes[turn]
        # An image's windows lie together in a list. Only the best counts, or one pattern could fill the room.
        if at + 1 < len(close) and rows[close[at + 1, 1]] == row and close[at + 1, 0] == turn:
            if dot > close[at + 1, 2]:
                close[at + 1, 1], close[at + 1, 2] = slot, dot
        else:
            count = counts[probe]
            dots[probe, count], spots[probe, count] = dot, first_row + row << 32 | places[slot]
            counts[probe] = count = count + ((dot > floors[probe]) & allowed[row])
            if count == dots.shape[1]:
                _halve(kept, probe)


@kernel
def _sort_by_row(kept: _Kept, rows: int) -> tuple[Array, Array]:
    starts = np.zeros(rows + 2, np.int32)
    dots, spots, counts, _ = kept
    for probe in range(len(counts)):
        if 2 * counts[probe] > dots.shape[1]:
            _halve(kept, probe)
        for at in range(counts[probe]):
            starts[(spots[probe, at] >> 32) + 2] += 1
    total = 0
    for row in range(rows + 2):
        total += starts[row]
        starts[row] = total
    neighbors = np.empty(total, NEIGHBOR)
    for probe in range(len(counts)):
        for at in range(counts[probe]):
            row = spots[probe, at] >> 32
            entry = neighbors[starts[row + 1]]
            entry.probe, entry.row, entry.place = probe, row, spots[probe, at] & 0xFFFFFFFF
            entry.cosine = f32(dots[probe, at]) * f32(1 / UNIT)
            starts[row + 1] += 1
    return neighbors, starts[:-1]
