"""How far stored images are from some examples: by a view of the default vector, or by a space, feature and measure."""

from collections.abc import Sequence

import numpy as np

from coloseek.types.feature_specs import Spec
from coloseek_engine.arrays import Array, Arrays, Floats
from coloseek_engine.channels.features.measures import MEASURES
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.features.table import FeatureTable, outlines
from coloseek_engine.channels.features.vectors import vector_distances, view_weights

_BLOCK = 1 << 16  # numbers compared at a time, to stay in the cache
_SPARE_SHARE, _SPARE_ROWS = 4, 100  # a graph knows only outlines, so it is asked for more rows than are wanted


class ByVector:
    def __init__(self, model: FeatureModel, view: str, examples: Sequence[Arrays]) -> None:
        self.calibration = model.views[view]
        self._queries, self._weights = np.array([row["vector"] for row in examples]), view_weights(view)

    def distances(self, table: FeatureTable, rows: Array) -> Floats:
        """(examples, rows)"""
        return vector_distances(self._queries, table.vectors, rows, self._weights)

    def shortlist(self, table: FeatureTable, positive: Array, allowed: Array, limit: int) -> Array:
        return allowed


class ByColumn:
    def __init__(self, model: FeatureModel, spec: Spec, examples: Sequence[Arrays]) -> None:
        column, codes = model.columns[spec.column], np.array([row[spec.column] for row in examples])
        self.calibration = column.calibrations[spec.measure]
        self._spec, self._place = spec, column.placing(spec.measure)
        self._queries = self._place(codes)
        self._outlines = np.multiply.outer(MEASURES[spec.measure].reaches, outlines(model, spec, codes))

    def distances(self, table: FeatureTable, rows: Array) -> Floats:
        codes, distance = table.columns[self._spec.column], MEASURES[self._spec.measure].distance
        distances, step = np.empty((len(self._queries), len(rows)), np.float32), _BLOCK // codes.shape[1]
        for start in range(0, len(rows), step):
            points = self._place(codes.take(rows[start : start + step], axis=0))
            distances[:, start : start + step] = [distance(query, points) for query in self._queries]
        return distances

    def shortlist(self, table: FeatureTable, positive: Array, allowed: Array, limit: int) -> Array:
        sought = np.concatenate(self._outlines[:, positive])
        return table.shortlist(self._spec, sought, allowed, _SPARE_SHARE * limit + _SPARE_ROWS)
