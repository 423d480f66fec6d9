"""All stored features, normalized over the collection (Worring and Gevers §5.1)."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coloseek.types.feature_specs import VIEWS, checked_specs, stored_specs
from coloseek_engine.arrays import Array, Arrays, Pixels, group, nest, pack
from coloseek_engine.channels.features.calibration import Calibration
from coloseek_engine.channels.features.columns import Column
from coloseek_engine.channels.features.registry import summarize
from coloseek_engine.channels.features.vectors import Projection, vector_distances, view_weights
from coloseek_engine.color.reduction import reduced
from coloseek_engine.imaging.synthetic import dead_leaves

# Made-up scenes fill a small sample, and show a sample of near copies what a real difference is.
_LEAST_SAMPLE, _LEAST_STAND_INS = 8, 2
_DOUBT = 0.35  # beside synthetic scenes all photos look a little alike, so a small sample asks for a nearer match


@dataclass(frozen=True)
class FeatureModel:
    specs: tuple[str, ...]  # those added to the default set
    projection: Projection
    views: dict[str, Calibration]
    columns: dict[str, Column]  # by `Spec.column`

    @classmethod
    def fit(cls, summaries: Sequence[Arrays], specs: Sequence[str] = ()) -> "FeatureModel":
        """From the results of `summarize` with the same `specs`. No label is used."""
        specs = checked_specs(specs)
        distinct = {pack(group("vector", summary)): summary for summary in summaries}.values()
        stand_ins = range(max(_LEAST_STAND_INS, _LEAST_SAMPLE - len(distinct)))
        sample = [*distinct, *(summarize(_stand_in(seed), specs) for seed in stand_ins)]
        appearances = [group("vector", summary) for summary in sample]
        projection = Projection.fit(appearances)
        vectors = np.array([projection.encode(appearance) for appearance in appearances])
        columns = {
            name: Column.fit(spec, np.array([summary[name] for summary in sample]))
            for name, spec in {spec.column: spec for spec in stored_specs(specs)}.items()
        }
        return cls(specs, projection, {view: _calibrate(vectors, view, len(distinct)) for view in VIEWS}, columns)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "FeatureModel":
        specs = tuple(arrays["specs"].tobytes().decode().split())
        views = {view: Calibration(*pair.tolist()) for view, pair in group("views", arrays).items()}
        columns = {spec.column: Column.from_arrays(group(spec.column, arrays)) for spec in stored_specs(specs)}
        return cls(specs, Projection.from_arrays(group("vector", arrays)), views, columns)

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"specs": np.frombuffer(" ".join(self.specs).encode(), np.uint8)}
        arrays |= nest("views", {view: np.array(calibration) for view, calibration in self.views.items()})
        for name, column in self.columns.items():
            arrays |= nest(name, column.to_arrays())
        return arrays | nest("vector", self.projection.to_arrays())

    def encode(self, summary: Arrays) -> Arrays:
        """An image's row, all int8: the "vector", each column by name, and the percentage that is "colorful"."""
        row = {name: column.encode(summary[name]) for name, column in self.columns.items()}
        row["colorful"] = np.rint(100 * summary["colorful"]).astype(np.int8)
        return row | {"vector": self.projection.encode(group("vector", summary))}


@functools.cache
def _stand_in(seed: int) -> Pixels:
    return reduced(dead_leaves(np.random.default_rng(seed)))


def _calibrate(vectors: Array, view: str, own: int) -> Calibration:
    distances = vector_distances(vectors, vectors, np.arange(len(vectors)), view_weights(view))
    sure, steepness = Calibration.fit(distances.__getitem__, len(vectors))
    return Calibration(sure * (1 - _DOUBT / max(1, own) ** 0.5), steepness)
