"""Lists of similar windows, across the cells. Where they are many, one graph of their centers routes to them."""

from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, nest
from coloseek_engine.graph import Graph, build_graph
from coloseek_engine.learning.clustering import nearest, quantize
from coloseek_engine.learning.pca import LocalPca, wide_axes

_DIMENSIONS = 32
_PER_LIST, _MOST_LISTS = 6, 2**16  # windows of the sample; a list's number has 16 bits
_LEAST_LINKED = 3_000  # lists; fewer are scanned as quickly
_LINKS, _BUILD_EFFORT, _FILING_EFFORT = 8, 40, 8


@dataclass(frozen=True)
class PatternLists:
    maps: Floats  # (cells, 1 + components, common): each cell's mean and components in a space that all share
    centers: Floats  # (lists, common)
    links: Arrays  # of the graph, if there is one

    def file(self, cells: Array, projections: Floats) -> Array:
        """The list of each window."""
        common = _in_common(self.maps, cells, projections)
        if not self.links:
            return nearest(common, self.centers).astype(np.uint16)
        return Graph(self.links, self.centers).search(common, 1, effort=_FILING_EFFORT)[0][:, 0].astype(np.uint16)

    def near(self, cell: int, projection: Floats, count: int) -> Array:
        """The `count` lists nearest to one window."""
        common = _in_common(self.maps, np.array([cell]), projection[None])
        if not self.links:
            return ((self.centers - common) ** 2).sum(axis=1).argsort(kind="stable")[:count]
        return np.asarray(Graph(self.links, self.centers).search(common, min(count, len(self.centers)))[0][0])


def common_maps(local: LocalPca, rng: np.random.Generator) -> Floats:
    """The common space has the principal axes of all that the cells can express."""
    spans = np.concatenate([(local.means - local.means.mean(axis=0))[:, None], local.components], axis=1)
    sizes = np.sqrt(np.pad(local.eigenvalues, ((0, 0), (1, 0)), constant_values=1))
    axes = wide_axes((spans * sizes[..., None]).reshape(-1, spans.shape[2]), _DIMENSIONS, rng)[1]
    return np.asarray(spans @ axes.T, np.float32)


def place_lists(maps: Floats, cells: Array, projections: Floats, rng: np.random.Generator) -> Arrays:
    """The arrays of as many lists as these windows can place."""
    common = _in_common(maps, cells, projections)
    per_list = max(_PER_LIST, len(cells) // (_MOST_LISTS // 2))
    members = (common[cells == cell] for cell in np.unique(cells))
    centers = np.concatenate([quantize(it, max(1, len(it) // per_list), rng, rounds=3) for it in members])
    links = build_graph(centers, "l2", _LINKS, _BUILD_EFFORT) if len(centers) >= _LEAST_LINKED else {}
    return {"maps": maps, "centers": centers} | nest("links", links)


def _in_common(maps: Floats, cells: Array, projections: Floats) -> Floats:
    common = maps[cells, 0]
    for cell in set(cells.tolist()):
        common[cells == cell] += projections[cells == cell] @ maps[cell, 1:]
    return common
