"""A segment's whole-image features: a column each with a row per image, and graphs for the large added ones."""

from collections.abc import Sequence

import numpy as np

from coloseek.types.feature_specs import Spec, parse_spec
from coloseek_engine.arrays import Array, Arrays, Floats, group, nest
from coloseek_engine.channels.features.measures import MEASURES
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.graph import Graph, build_graph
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
            arrays |= nest(f"graphs/{spec}", _build_outline_graph(outlines(feature_model, spec, codes)))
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

    @property
    def vectors(self) -> Array:
        """(rows, dimensions) int8: the default vectors."""
        return self.columns["vector"]

    def row(self, number: int) -> Arrays:
        """What `FeatureModel.encode` gave for that image."""
        return {name: column[number] for name, column in self.columns.items()}

    def shortlist(self, spec: Spec, sought: Floats, allowed: Array, count: int) -> Array:
        """A mask of at least `count` allowed rows near the `outlines` that are sought: all, where that is as quick."""
        arrays = group(f"graphs/{spec}", self._arrays)
        if not arrays or count * len(allowed) >= _MOST_VISITED * np.count_nonzero(allowed) ** 2:
            return allowed
        points, owners = arrays["points"], arrays["owners"]
        open_points = np.bincount(owners[allowed], minlength=len(points)) > 0
        near = Graph(arrays, points).search(sought @ arrays["axes"], count, open_points)[0]
        return np.isin(owners, near) & allowed


def _build_outline_graph(points: Floats) -> Arrays:
    """A graph over the leading principal components of (n, dimensions) points."""
    # Copies share a point, so that they fill neither the sample nor a shortlist.
    numbers: dict[bytes, int] = {}
    owners = np.array([numbers.setdefault(point.tobytes(), len(numbers)) for point in points], np.uint32)
    points = points[np.unique(owners, return_index=True)[1]]
    sample = np.random.default_rng(0).choice(points, _SAMPLE)
    centered = sample - sample.mean(axis=0)
    axes = (principal_axes(centered @ centered.T, min(_DIMENSIONS, points.shape[1]))[1] @ centered).T
    axes /= np.linalg.norm(axes, axis=0) + 1e-9
    projected = (points @ axes).astype(np.float32)
    return {"axes": axes, "points": projected, "owners": owners} | build_graph(projected, "l2", _LINKS, _BUILD_EFFORT)
