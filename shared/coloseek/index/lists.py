"""Lists of similar windows in a segment, and the graph over their centers that routes a window to them."""

from collections.abc import Iterator

import numpy as np

from coloseek.arrays import Array, Arrays, Floats, Pixels, group, nest
from coloseek.index.graph import Graph, build_graph
from coloseek.model.clustering import means, nearest, quantize
from coloseek.model.codebook import Codebook, unit

LIST_SIZE = 128
LEAST_FOR_GRAPH = 30_000  # fewer centers are compared with a probe more quickly than a graph is walked
_MOST_BRANCHES = 384  # more lists than this are made in two steps, which keeps the cost per window nearly flat
_SAMPLE_PER_LIST = 20


class Lists:
    """List l holds the slots from `starts[l]` to `starts[l + 1]`, all of the cell `cells[l]`, around `centers[l]`."""

    def __init__(self, arrays: Arrays) -> None:
        self.starts, self.cells, self.centers = arrays["starts"], arrays["cells"], arrays["centers"]
        graph = group("graph", arrays)
        self.graph = Graph(graph) if graph else None


def build_lists(codebook: Codebook, cells: Pixels, codes: Array) -> tuple[Array, Arrays]:
    """The window that goes in each slot, and the arrays of `Lists`."""
    rng = np.random.default_rng(0)
    members, sizes, owners, centers, nodes = [], [], [], [], []
    for cell in np.flatnonzero(np.bincount(cells)):
        windows, steps = np.flatnonzero(cells == cell).astype(np.uint32), codebook.steps[cell]
        for chosen, counts, middles in _split(windows, codes, steps, rng):
            members.append(chosen)
            sizes.append(counts)
            owners.append(np.full(len(counts), cell, np.uint8))
            centers.append(np.clip(np.rint(unit(middles) / steps), -127, 127).astype(np.int8))
            nodes.append(unit(middles) @ codebook.bases[cell])
    arrays = {"starts": np.cumsum(np.concatenate([[0], *sizes]))}
    arrays |= {"cells": np.concatenate(owners), "centers": np.concatenate(centers)}
    if len(arrays["cells"]) >= LEAST_FOR_GRAPH:
        arrays |= nest("graph", build_graph(np.concatenate(nodes)))
    return np.concatenate(members), arrays


def _split(
    windows: Array, codes: Array, steps: Floats, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, Floats]]:
    """Runs of lists: their members in order, their sizes and their means."""
    wanted = max(1, round(len(windows) / LIST_SIZE))
    count = wanted if wanted <= _MOST_BRANCHES else -(-2 * wanted // _MOST_BRANCHES)
    vectors = codes[windows] * steps
    sample = vectors[rng.choice(len(vectors), min(len(vectors), max(4000, _SAMPLE_PER_LIST * count)), replace=False)]
    winners = nearest(vectors, quantize(sample, count, rng, rounds=4))
    middles, sizes = means(vectors, winners, count)
    ordered, used = windows[np.argsort(winners.astype(np.uint16), kind="stable")], sizes > 0
    if count == wanted or used.sum() == 1:  # equal windows cannot be parted
        yield ordered, sizes[used], middles[used]
    else:
        for part in np.split(ordered, np.cumsum(sizes[used])[:-1]):
            yield from _split(part, codes, steps, rng)
