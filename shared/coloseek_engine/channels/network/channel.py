"""The network channel: a global vector and a grid of patches for each image. Its settings come from `weights.pin`.

Nothing here is fitted, so a row is all that `describe` gave, and a new model never runs the network again.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, group, nest
from coloseek_engine.channel import Channel
from coloseek_engine.channels.network.inference import run_network
from coloseek_engine.graph import Graph, build_graph
from coloseek_engine.imaging.picture import Picture

DIMENSIONS = 384  # of every vector; a patch keeps one bit of each
LENGTH = 120  # of a global vector, as int8
_STORED_PATCHES, _EXAMPLE_PATCHES = 208, 144
_LEAST_GRAPH_ROWS = 1024  # a scan of fewer is as quick


class NetworkTable(NamedTuple):
    vector: Array  # (rows, DIMENSIONS) int8
    patches: Array  # (rows, _STORED_PATCHES, DIMENSIONS / 8): each grid row after row, then padding
    grid: Array  # (rows, 2): its height and width
    graph: Graph | None

    def nearest(self, vector: Array, allowed: Array, count: int) -> tuple[Array, Floats]:
        """Allowed rows, among them the `count` nearest to a global vector, and their cosines with it."""
        if self.graph:
            (rows,), (distances,) = self.graph.search(vector[None], count, allowed)
            return rows[rows >= 0], -distances[rows >= 0] / LENGTH**2
        rows = np.flatnonzero(allowed)
        return rows, self.cosines(vector, rows)

    def cosines(self, vector: Array, rows: Array) -> Floats:
        return self.vector[rows].astype(np.float32) @ vector.astype(np.float32) / LENGTH**2


class NetworkChannel(Channel[Arrays, NetworkTable]):
    name = "network"
    version = 1
    is_optional = True

    def describe(self, picture: Picture, settings: str) -> Arrays:
        return _describe(settings, picture, _STORED_PATCHES)

    def build(self, fitted: Arrays, rows: Sequence[Arrays]) -> Arrays:
        columns = super().build(fitted, rows)
        return columns | nest("graph", build_graph(columns["vector"], "ip") if len(rows) >= _LEAST_GRAPH_ROWS else {})

    def open_table(self, arrays: Arrays) -> NetworkTable:
        graph = Graph(links, arrays["vector"], "ip") if (links := group("graph", arrays)) else None
        return NetworkTable(arrays["vector"], arrays["patches"], arrays["grid"], graph)

    def row(self, table: NetworkTable, number: int) -> Arrays:
        return {"vector": table.vector[number], "patches": table.patches[number], "grid": table.grid[number]}


def describe_example(settings: str, picture: Picture) -> Arrays:
    """An example in the form of a row. It needs no model, so one replica can work it out for all."""
    return _describe(settings, picture, _EXAMPLE_PATCHES)


def patch_signs(patches: Array, grid: Array) -> Floats:
    """A row's patches as (height × width, DIMENSIONS) numbers, each 1 or -1."""
    return _SIGNS.take(patches[: int(grid[0]) * int(grid[1])], axis=0).reshape(-1, DIMENSIONS)


def _describe(settings: str, picture: Picture, count: int) -> Arrays:
    vector, patches = run_network(settings, picture.pixels, count)
    rotation = _rotation(len(vector))
    bits = np.zeros((count, DIMENSIONS // 8), np.uint8)
    vector = vector @ rotation
    signs = patches.reshape(-1, len(rotation)) @ rotation > 0
    bits[: len(signs)] = np.packbits(signs, axis=1)
    return {
        "vector": np.rint(vector * (LENGTH / np.linalg.norm(vector))).astype(np.int8),
        "patches": bits,
        "grid": np.array(patches.shape[:2], np.uint8),
    }


@cache
def _rotation(dimensions: int) -> Floats:
    """Spreads a vector evenly over its numbers, so that their signs keep its direction: a scrambled Hartley transform.

    It is a formula, since a random generator may change between releases of numpy.
    """
    numbers = np.arange(dimensions)
    angles = 2 * np.pi / dimensions * np.outer(numbers, numbers[:DIMENSIONS])
    flips = 1 - 2 * (numbers**3 % 1009 % 2)
    return (flips[:, None] * (np.cos(angles) + np.sin(angles))).astype(np.float32)


_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * np.float32(2) - 1
NETWORK = NetworkChannel()
