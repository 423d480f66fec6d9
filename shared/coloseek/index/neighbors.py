"""Finding the stored windows that are most similar to an example's windows, the probes."""

import numpy as np

from coloseek.arrays import Array, Floats, Pixels, frozen
from coloseek.index.lists import Lists
from coloseek.index.segment import RowMask, Segment, WindowTable, windows_of
from coloseek.model.codes import CODE_LENGTH, best_matches, closest_codes, cosine_of, number_of, unpack_probe
from coloseek.simd import LANES, inlined, kernel, load, prefetch, total

NEIGHBOR = np.dtype([("probe", np.int32), ("row", np.int32), ("place", np.uint32), ("cosine", np.float32)])
_ROWS_PER_LIST = 5  # scanning this many rows directly costs as much as one more list for each probe


class Neighbors:
    """Collects, over any number of segments, each probe's best `most` neighbors above its floor."""

    def __init__(self, kind: str, vectors: Floats, blocks: Array, floors: Floats, most: int) -> None:
        self._kind, self._vectors, self._blocks = kind, vectors, blocks
        self._heaps = np.empty((len(vectors), most), NEIGHBOR), np.zeros(len(vectors), np.int64), floors.copy()

    def scan(self, segment: Segment, first_row: int, allowed: RowMask, reads: int) -> None:
        """Read `reads` lists for each probe, and more as fewer rows are allowed. Few rows are scanned directly."""
        rows, table, lists = np.flatnonzero(allowed), segment.tables[self._kind], segment.lists.get(self._kind)
        if not len(rows) or not len(self._vectors):
            return
        reads = round(reads * len(allowed) / len(rows))
        if (
            lists is None
            or len(rows) <= _ROWS_PER_LIST * reads
            or 4 * reads > len(lists.cells)
            or (routes := self._route(lists, reads)) is None
        ):
            _scan_rows(table, rows, first_row, self._blocks, *self._heaps)
        else:
            _scan_lists(
                table, routes, lists.starts, lists.cells, frozen(allowed), first_row, self._blocks, *self._heaps
            )

    def by_row(self, rows: int) -> tuple[Array, Array]:
        """The neighbors sorted by row and then by probe, and where each of `rows` rows starts among them."""
        return _sort_by_row(*self._heaps[:2], rows)

    def _route(self, lists: Lists, count: int) -> Array | None:
        if lists.graph:
            return lists.graph.nearest(self._vectors, count)
        return closest_codes(lists.cells, lists.centers, self._blocks, count)


@kernel
def image_neighbors(table: WindowTable, row: int, blocks: Array, floors: Floats) -> tuple[Array, Floats]:
    """Up to three neighbors above the floor for each probe in one image, in their order; and each one's best cosine."""
    cells, codes, slots = windows_of(table, row)
    matches = best_matches(cells, codes, blocks)
    neighbors, best, count = np.empty(3 * len(floors), NEIGHBOR), np.empty(len(floors), np.float32), 0
    for probe in range(len(floors)):
        best[probe] = cosine_of(matches[0, probe])
        for rank in range(3):
            # Written before the test and kept after it, since a branch here cannot be predicted.
            entry = neighbors[count]
            entry.probe, entry.place, entry.cosine = (
                probe,
                number_of(matches[rank, probe]),
                cosine_of(matches[rank, probe]),
            )
            count += entry.cosine > floors[probe]
    for entry in neighbors[:count]:
        entry.row, entry.place = row, table.places[slots[entry.place]]
    return neighbors[:count], best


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
        for found in image_neighbors(table, row, blocks, floors)[0]:
            if found.cosine > floors[found.probe]:
                _offer(kept, counts, floors, found.probe, first_row + row, found.place, found.cosine)


@kernel
def _scan_lists(
    table: WindowTable,
    routes: Array,
    starts: Array,
    cells: Pixels,
    allowed: RowMask,
    first_row: int,
    blocks: Array,
    kept: Array,
    counts: Array,
    floors: Floats,
) -> None:
    codes, rows, places, reads = table.codes, table.rows, table.places, routes.shape[1]
    weights, cosines, slots = np.empty(CODE_LENGTH, np.float32), np.empty(256, np.float32), np.empty(256, np.int64)
    chosen = routes.reshape(-1)[: len(floors) * reads]
    for turn, number in enumerate(chosen):
        probe, ahead = turn // reads, starts[chosen[min(turn + 1, len(chosen) - 1)]] - starts[number]
        unpack_probe(blocks, probe, cells[number], weights)
        low, high = load(weights, 0), load(weights, LANES)
        prefetch(rows, starts[number] + ahead)
        for first in range(starts[number], starts[number + 1], len(slots)):
            count, least = 0, floors[probe]
            for slot in range(first, min(first + len(slots), starts[number + 1])):
                prefetch(codes, (slot + ahead) * CODE_LENGTH)  # the next list
                cosine = total(low * load(codes, slot * CODE_LENGTH) + high * load(codes, slot * CODE_LENGTH + LANES))
                cosines[np.uint64(count)], slots[np.uint64(count)] = cosine, slot
                count += cosine > least
            for at in range(count):
                # An image's windows lie together in a list. Only the best counts, or one pattern could fill the heap.
                row = rows[slots[at]]
                if at + 1 < count and rows[slots[at + 1]] == row:
                    if cosines[at] > cosines[at + 1]:
                        cosines[at + 1], slots[at + 1] = cosines[at], slots[at]
                elif cosines[at] > floors[probe] and allowed[row]:
                    _offer(kept, counts, floors, probe, first_row + row, places[slots[at]], cosines[at])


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
