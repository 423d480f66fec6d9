"""Nearest neighbors through a graph that hnswlib builds.

Only its links are stored, as plain numbers, and they are walked in place. So a graph opens at once, works on any
processor and with any later hnswlib, and shares its points with whoever stores them.
"""

from typing import Literal, NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, frozen
from coloseek_engine.kernels.simd import f32, inlined, kernel, prefetch

Space = Literal["l2", "ip"]  # the distance is the squared Euclidean one, or minus the inner product

_STEP_COST = 20  # a node that a walk keeps costs about as much as this many in a scan


class _Layers(NamedTuple):
    """Nodes are numbered from the top layer down, so each layer has the first so many of them."""

    links: Array  # (entries, most links), padded with -1
    layer_starts: Array  # node n's links in a layer, counted from the top, are at layer_starts[layer] + n
    rows: Array  # node n stands for the equal points rows[row_starts[n] : row_starts[n + 1]]
    row_starts: Array


def build_graph(points: Array, space: Space = "l2", links: int = 16, effort: int = 100) -> Arrays:
    """The graph of one or more points, as (n, dimensions). The same points give the same graph."""
    import hnswlib  # only writers need it

    # Copies share a node: many equal nodes would link only to each other.
    numbers: dict[bytes, int] = {}
    owners = np.array([numbers.setdefault(point.tobytes(), len(numbers)) for point in points])
    index = hnswlib.Index(space, points.shape[1])
    index.init_index(len(numbers), M=links, ef_construction=effort)
    index.add_items(points[np.unique(owners, return_index=True)[1]], num_threads=1)
    # hnswlib shows its links nowhere else. Each record is a count and then the links; one thread keeps the order.
    state = index.__getstate__()[0]
    levels = state["element_levels"]
    bottom = state["data_level0"].view(np.int32).reshape(len(numbers), -1)
    upper = state["link_lists"].view(np.int32).reshape(-1, links + 1)
    upper_starts = np.cumsum(levels) - levels
    order = np.argsort(-levels, kind="stable")
    renumbered = np.argsort(order).astype(np.int32)
    layers = []
    for level in range(levels.max(), -1, -1):
        nodes = order[levels[order] >= level]
        records = np.pad(upper[upper_starts[nodes] + level - 1], ((0, 0), (0, links))) if level else bottom[nodes]
        is_link = np.arange(2 * links) < records[:, :1]
        layers.append(np.where(is_link, renumbered[records[:, 1 : 2 * links + 1] * is_link], np.int32(-1)))
    owners = renumbered[owners]
    return _Layers(
        np.concatenate(layers),
        np.cumsum([0, *map(len, layers[:-1])], dtype=np.int32),
        np.argsort(owners, kind="stable").astype(np.int32),
        np.cumsum(np.append(0, np.bincount(owners)), dtype=np.int32),
    )._asdict()


class Graph:
    """What `build_graph` gave, with the same points (float32 or int8) and space. Threads may share it."""

    def __init__(self, arrays: Arrays, points: Array, space: Space = "l2") -> None:
        self._layers = _Layers(*(frozen(arrays[name]) for name in _Layers._fields))
        self._points = frozen(points)
        self._is_inner = space == "ip"

    def search(
        self, queries: Floats, count: int, allowed: Array | None = None, effort: int = 64
    ) -> tuple[Array, Floats]:
        """The `count` nearest allowed rows of each query and their distances, as (queries, count), nearest first.

        A walk keeps `effort` nodes, or `count` if that is more. It gives way to an exact scan where that is quicker,
        or where it finds too few. So -1 and infinity pad the answer only if fewer rows are allowed.
        """
        allowed = np.ones(len(self._points), bool) if allowed is None else allowed
        if queries.shape[1:] != self._points.shape[1:] or len(allowed) != len(self._points):
            raise ValueError("the queries or the mask do not fit the graph's points")
        queries = frozen(queries.astype(np.float32))
        open_rows = int(np.count_nonzero(allowed))
        rows = np.full((len(queries), count), -1)
        distances = np.full((len(queries), count), np.inf, np.float32)
        if count and open_rows:
            effort = min(max(effort, count), open_rows)
            budget = open_rows if _STEP_COST * effort * len(allowed) < open_rows**2 else 0
            _search(
                self._layers, self._points, self._is_inner, queries, frozen(allowed), effort, budget, rows, distances
            )
        return rows, distances


@kernel
def _search(
    layers: _Layers,
    points: Array,
    is_inner: bool,
    queries: Floats,
    allowed: Array,
    effort: int,
    budget: int,
    found: Array,
    distances: Floats,
) -> None:
    """`budget` is how many nodes a walk may meet before it is given up."""
    links, layer_starts, rows, row_starts = layers
    nodes, bottom = len(row_starts) - 1, len(layer_starts) - 1
    seen = np.zeros(nodes, np.int32)
    fresh = np.empty(nodes, np.int32)
    visit = 0
    # Two heaps: the nodes to go on from with the nearest on top, and the best ones, negated, with the furthest on top.
    ahead, ahead_keys = np.empty(nodes, np.int32), np.empty(nodes, np.float32)
    best, best_keys = np.empty(effort + 1, np.int32), np.empty(effort + 1, np.float32)
    for number in range(len(queries)):
        entry, kept, spent = 0, 0, 0
        for layer in range(0 if budget else bottom + 1, bottom + 2):  # the one past the bottom is the scan
            if layer > bottom:
                if spent < budget and kept >= min(effort, found.shape[1]):
                    break
                count = 0
                for node in range(nodes):
                    fresh[count] = node
                    count += _is_open(rows, row_starts, allowed, node)
            else:
                visit += 1
                fresh[0], seen[entry], count = entry, visit, 1
            kept = 0
            waiting = 0
            room = effort if layer >= bottom else 1
            while True:
                for at in range(count):
                    node = fresh[at]
                    distance = _distance(points, rows[row_starts[node]], queries, number, is_inner)
                    if kept < room or distance < -best_keys[0]:
                        if layer <= bottom:
                            waiting = _push(ahead_keys, ahead, waiting, distance, node)
                        if layer < bottom or _is_open(rows, row_starts, allowed, node):
                            kept = _push(best_keys, best, kept, -distance, node)
                            if kept > room:
                                kept = _pop(best_keys, best, kept)
                spent += count
                if not waiting or spent >= budget or (kept == room and ahead_keys[0] > -best_keys[0]):
                    break
                record, count = layer_starts[layer] + ahead[0], 0
                waiting = _pop(ahead_keys, ahead, waiting)
                for at in range(links.shape[1]):
                    node = links[record, at]
                    if node >= 0 and seen[node] != visit:
                        seen[node], fresh[count] = visit, node
                        count += 1
                        prefetch(points, rows[row_starts[node]] * points.shape[1])
            entry = best[0]
        for size in range(kept, 0, -1):
            _pop(best_keys, best, size)
        count = 0
        for at in range(kept):
            for member in range(row_starts[best[at]], row_starts[best[at] + 1]):
                if count == found.shape[1]:
                    break
                if allowed[rows[member]]:
                    found[number, count], distances[number, count] = rows[member], -best_keys[at]
                    count += 1


@inlined
def _is_open(rows: Array, row_starts: Array, allowed: Array, node: int) -> bool:
    member, last = row_starts[node], row_starts[node + 1] - 1
    while member < last and not allowed[rows[member]]:
        member += 1
    return bool(allowed[rows[member]])


@inlined
def _distance(points: Array, row: int, queries: Floats, number: int, is_inner: bool) -> float:
    total = f32(0)
    if is_inner:
        for axis in range(points.shape[1]):
            total -= f32(points[row, axis]) * queries[number, axis]
    else:
        for axis in range(points.shape[1]):
            gap = f32(points[row, axis]) - queries[number, axis]
            total += gap * gap
    return total


@inlined
def _push(keys: Floats, nodes: Array, size: int, key: float, node: int) -> int:
    """Add to a heap with the least key on top. Gives its new size."""
    at = size
    while at and keys[(at - 1) >> 1] > key:
        keys[at], nodes[at], at = keys[(at - 1) >> 1], nodes[(at - 1) >> 1], (at - 1) >> 1
    keys[at], nodes[at] = key, node
    return size + 1


@inlined
def _pop(keys: Floats, nodes: Array, size: int) -> int:
    """Move the top of a heap to just past its new end."""
    last, at, child = size - 1, 0, 1
    key, node = keys[last], nodes[last]
    keys[last], nodes[last] = keys[0], nodes[0]
    while child < last:
        child += keys[min(child + 1, last - 1)] < keys[child]
        if keys[child] >= key:
            break
        keys[at], nodes[at], at, child = keys[child], nodes[child], child, 2 * child + 1
    keys[at], nodes[at] = key, node
    return last
