"""Finding the stored windows that are most similar to an example's windows."""

import numpy as np

from coloseek.arrays import Array, Floats, Pixels
from coloseek.index.segment import RowMask, WindowTable
from coloseek.model.codebook import CODE_LENGTH, PROBE_BLOCK, similarities
from coloseek.simd import LANES, above, inlined, kernel, load, lowest_bit, prefetch, total

# A neighbor of an example's window (the probe): its row, its packed place there, and their cosine.
NEIGHBOR = np.dtype([("probe", np.int32), ("row", np.int32), ("place", np.uint32), ("cosine", np.float32)])
_ROWS_PER_LIST = 4  # scanning this many rows directly costs as much as one more list for each probe
_AHEAD = 12


def find_neighbors(
    table: WindowTable, vectors: Floats, probes: Floats, floors: Floats, allowed: RowMask, lists: int, most: int
) -> Array:
    """Windows of allowed rows whose cosine with a probe is above its floor: the best `most` of those seen.

    `lists` lists are read for each probe, and more as fewer rows are allowed. Few rows are scanned directly.
    """
    rows = np.flatnonzero(allowed)
    if not len(rows) or not len(vectors):
        return np.empty(0, NEIGHBOR)
    lists = round(lists * len(allowed) / len(rows))
    if table.lists and len(rows) > _ROWS_PER_LIST * lists and lists < len(table.lists.cells) // 2:
        routes = table.lists.graph.nearest(vectors, lists)
        if routes is not None:
            members = table.lists.starts, table.lists.members, table.lists.cells
            return _scan_lists(routes, *members, table.starts, table.codes, table.places, probes, floors, allowed, most)
    return scan_rows(rows, table.starts, table.cells, table.codes, table.places, probes, floors, most)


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
            child += child + 1 < room and kept[probe, child + 1].cosine < kept[probe, child].cosine
            if kept[probe, child].cosine >= cosine:
                break
            kept[probe, at], at = kept[probe, child], child
    entry = kept[probe, at]
    entry.probe, entry.row, entry.place, entry.cosine = probe, row, place, cosine
    if counts[probe] == room:
        floors[probe] = kept[probe, 0].cosine


@kernel
def _gathered(kept: Array, counts: Array) -> Array:
    neighbors, at = np.empty(counts.sum(), NEIGHBOR), 0
    for probe, count in enumerate(counts):
        for slot in range(count):
            neighbors[at] = kept[probe, slot]
            at += 1
    return neighbors


@kernel
def scan_rows(
    rows: Array, starts: Array, cells: Pixels, codes: Array, places: Array, probes: Floats, floors: Floats, most: int
) -> Array:
    """Exactly the best `most` neighbors of each probe in these rows, in the order of the probes."""
    kept, counts, floors = np.empty((len(floors), most), NEIGHBOR), np.zeros(len(floors), np.int64), floors.copy()
    for row in rows:
        first, last = starts[row], starts[row + 1]
        cosines = similarities(cells[first:last], codes[first:last], probes)
        for lane in range(0, len(floors), LANES):
            block, offset = lane // PROBE_BLOCK, lane % PROBE_BLOCK
            for window in range(last - first):
                at = (block * cosines.shape[1] + window) * PROBE_BLOCK + offset
                bits = above(load(cosines, at), load(floors, lane))
                while bits:
                    step = lowest_bit(bits)
                    bits &= bits - 1
                    _offer(
                        kept,
                        counts,
                        floors,
                        lane + step,
                        row,
                        places[first + window],
                        cosines[block, window, offset + step],
                    )
    return _gathered(kept, counts)


@kernel
def _scan_lists(
    routes: Array,
    list_starts: Array,
    members: Array,
    list_cells: Pixels,
    starts: Array,
    codes: Array,
    places: Array,
    probes: Floats,
    floors: Floats,
    allowed: RowMask,
    most: int,
) -> Array:
    # Here `place` holds the window's number until the end, so that only the survivors' places are fetched.
    kept, counts, floors = np.empty((len(routes), most), NEIGHBOR), np.zeros(len(routes), np.int64), floors.copy()
    weights, everything = np.empty(CODE_LENGTH, np.float32), allowed.all()
    for probe in range(len(routes)):
        for chosen in routes[probe]:
            for axis in range(CODE_LENGTH):
                weights[axis] = probes[probe // PROBE_BLOCK, list_cells[chosen], axis, probe % PROBE_BLOCK]
            low, high = load(weights, 0), load(weights, LANES)
            first, last = list_starts[chosen], list_starts[chosen + 1]
            for at in range(first, min(first + _AHEAD, last)):
                prefetch(codes, members[at] * CODE_LENGTH)
            for at in range(first, last):
                prefetch(codes, members[min(at + _AHEAD, last - 1)] * CODE_LENGTH)
                window = members[at]
                cosine = total(
                    low * load(codes, window * CODE_LENGTH) + high * load(codes, window * CODE_LENGTH + LANES)
                )
                if cosine > floors[probe] and (everything or allowed[_owner(starts, window)]):
                    _offer(kept, counts, floors, probe, 0, window, cosine)
    neighbors = _gathered(kept, counts)
    for neighbor in neighbors:
        neighbor.row, neighbor.place = _owner(starts, neighbor.place), places[neighbor.place]
    return neighbors


@kernel
def _owner(starts: Array, window: int) -> int:
    low, span = 0, len(starts) - 1
    while span > 1:
        half = span // 2
        low += half if starts[low + half] <= window else 0
        span -= half
    return low
