"""A segment's whole-image features: a column each with a row per image, and graphs for the large added ones."""

import json
from collections.abc import Sequence

import hnswlib
import numpy as np

from coloseek.types.feature_specs import Spec, parse_spec
from coloseek_engine.arrays import Array, Arrays, Floats, group, nest
from coloseek_engine.channels.features.measures import MEASURES
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.learning.pca import principal_axes

# Below either size a scan is about as quick. The default set is narrow, and always scanned.
LEAST_GRAPH_ROWS, _LEAST_GRAPH_NUMBERS = 2048, 1_000_000
_MOST_VISITED = 1 / 6  # of the rows; to visit more costs as much as a scan

_DIMENSIONS, _SAMPLE = 32, 400
_LINKS, _BUILD_EFFORT = 8, 32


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


def build_graph(points: Floats) -> Arrays:
    """An hnswlib graph over the leading principal components of (n, dimensions) points, as plain arrays."""
    # Copies share a node: many equal nodes would link only to each other.
    numbers: dict[bytes, int] = {}
    owners = np.array([numbers.setdefault(point.tobytes(), len(numbers)) for point in points], np.uint32)
    points = points[np.unique(owners, return_index=True)[1]]
    sample = np.random.default_rng(0).choice(points, _SAMPLE)
    centered = sample - sample.mean(axis=0)
    axes = (principal_axes(centered @ centered.T, min(_DIMENSIONS, points.shape[1]))[1] @ centered).T
    axes /= np.linalg.norm(axes, axis=0) + 1e-9
    nodes = points @ axes
    index = hnswlib.Index("l2", nodes.shape[1])
    index.init_index(len(nodes), M=_LINKS, ef_construction=_BUILD_EFFORT)
    index.add_items(nodes, num_threads=1)
    # The state is numbers and arrays. Unlike `save_index`, taking it cannot fail silently.
    state = index.__getstate__()[0]
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    settings = json.dumps({name: value for name, value in state.items() if name not in arrays})
    own = {"settings": np.frombuffer(settings.encode(), np.uint8), "axes": axes, "owners": owners}
    return own | nest("state", arrays)


class Graph:
    def __init__(self, arrays: Arrays) -> None:
        self._index = hnswlib.Index(json.loads(arrays["settings"].tobytes()) | group("state", arrays))
        self._axes, self._owners = arrays["axes"], arrays["owners"]

    def near(self, points: Floats, count: int) -> Array | None:
        """A mask of the points at the `count` nodes nearest to each of these, or None if so many cannot be reached."""
        try:
            nodes = self._index.knn_query(points @ self._axes, count, num_threads=1)[0]
        except RuntimeError:
            return None
        found = np.zeros(self._index.element_count, bool)
        found[nodes] = True
        return found[self._owners]
