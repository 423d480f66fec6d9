"""A segment's whole-image features: a column each with a row per image, and graphs for the large added ones."""

from collections.abc import Sequence

import numpy as np

from coloseek.types.feature_specs import Spec, parse_spec
from coloseek_engine.arrays import Array, Arrays, Floats, group, nest
from coloseek_engine.channels.features.graph import Graph, build_graph
from coloseek_engine.channels.features.measures import MEASURES
from coloseek_engine.channels.features.model import FeatureModel

# Below either size a scan is about as quick. The default set is narrow, and always scanned.
LEAST_GRAPH_ROWS, _LEAST_GRAPH_NUMBERS = 2048, 1_000_000
_MOST_VISITED = 1 / 6  # of the rows; to visit more costs as much as a scan


def build_feature_table(feature_model: FeatureModel, rows: Sequence[Arrays]) -> Arrays:
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    arrays = nest("columns", columns)
    for spec in map(parse_spec, feature_model.specs):
        codes = columns[spec.column]
        if len(codes) >= LEAST_GRAPH_ROWS and codes.size >= _LEAST_GRAPH_NUMBERS and MEASURES[spec.measure].outline:
            arrays |= nest(f"graphs/{spec}", build_graph(outlines(feature_model, spec, codes)))
    return arrays


def outlines(feature_model: FeatureModel, spec: Spec, codes: Array) -> Floats:
    """Stored rows as a graph takes them."""
    if MEASURES[spec.measure].outline == "points":
        return feature_model.columns[spec.column].placing(spec.measure)(codes)
    return codes.astype(np.float32)


class FeatureTable:
    def __init__(self, arrays: Arrays) -> None:
        self.columns = group("columns", arrays)
        self._arrays = arrays
        self._graphs: dict[Spec, Graph | None] = {}  # each is loaded when a search first needs it

    @property
    def vectors(self) -> Array:
        """(rows, dimensions) int8: the default vectors."""
        return self.columns["vector"]

    def row(self, number: int) -> Arrays:
        """What `FeatureModel.encode` gave for that image."""
        return {name: column[number] for name, column in self.columns.items()}

    def shortlist(self, spec: Spec, sought: Floats, allowed: Array, count: int) -> Array:
        """A mask of at least `count` allowed rows near the `outlines` that are sought: all, where that is as quick."""
        if spec not in self._graphs:
            arrays = group(f"graphs/{spec}", self._arrays)
            self._graphs[spec] = Graph(arrays) if arrays else None
        graph, open_rows = self._graphs[spec], int(np.count_nonzero(allowed))
        visited = count * len(allowed) // max(1, open_rows) * 9 // 8
        while graph and visited < _MOST_VISITED * open_rows and (near := graph.near(sought, visited)) is not None:
            if np.count_nonzero(near & allowed) >= count:
                return near & allowed
            visited *= 2
        return allowed
