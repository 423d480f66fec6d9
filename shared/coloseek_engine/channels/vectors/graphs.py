"""Graphs for the columns that are searched often, by cosine. They are built in the background and never stored.

A walk is a few times quicker than a scan, but a graph costs thousands of scans, and a changed column needs a new one.
"""

import threading
from weakref import WeakKeyDictionary

import numpy as np

from coloseek_engine.channels.vectors.column import VectorColumn
from coloseek_engine.graph import Graph, build_graph

LEAST_ENTRIES = 4_096  # below this, a scan is as quick
SCANS_BEFORE = 2_000  # they have then cost about what the graph will

_graphs = WeakKeyDictionary[VectorColumn, Graph]()
_scans = WeakKeyDictionary[VectorColumn, int]()
_building = threading.Lock()


def graph_of(column: VectorColumn) -> Graph | None:
    """For a search that would walk it. Without one, the search scans, and counts towards building it."""
    if (graph := _graphs.get(column)) or len(column.values) < LEAST_ENTRIES:
        return graph
    _scans[column] = scans = _scans.get(column, 0) + 1
    if scans >= SCANS_BEFORE and _building.acquire(blocking=False):
        _scans[column] = 0
        threading.Thread(target=_build_in_turn, args=[column], name="graph", daemon=False).start()
    return None


def build(column: VectorColumn) -> None:
    directions = np.divide(column.values, column.norms[:, None], out=np.empty_like(column.values))
    points = np.rint(directions * (127 / abs(directions).max())).astype(np.int8)
    _graphs[column] = Graph(build_graph(directions, "ip"), points, "ip")


def _build_in_turn(column: VectorColumn) -> None:
    try:
        build(column)
    finally:
        _building.release()
