"""One space and feature as a collection stores it: a row of bytes for each image, normalized over the collection."""

from dataclasses import dataclass, field, replace

import numpy as np

from coloseek.types.feature_specs import MEASURES_OF, Spec
from coloseek_engine.arrays import Array, Arrays, Floats, group, nest
from coloseek_engine.channels.features.calibration import Calibration
from coloseek_engine.channels.features.measures import MEASURES, Placing
from coloseek_engine.channels.features.registry import FEATURE_KINDS
from coloseek_engine.color.spaces import SPACES
from coloseek_engine.learning.clustering import nearest, quantize

_CLUSTERS, _CLUSTERED_COLORS = 64, 8000
_REACH = 6  # standard deviations fit in a byte


@dataclass(frozen=True)
class Column:
    """Shares are kept as their square roots, and other numbers as standard scores."""

    arrays: Arrays  # whichever apply: the bins' "centers", each fine bin's cluster in "owners", "mean" and "spread"
    calibrations: dict[str, Calibration]  # for each measure
    _placings: dict[str, Placing] = field(default_factory=dict)  # the quadratic form's takes milliseconds to make

    @classmethod
    def fit(cls, spec: Spec, sample: Floats) -> "Column":
        feature = FEATURE_KINDS[spec.feature]
        arrays = {"centers": np.empty(0, np.float32)}
        if feature.bins:
            arrays["centers"] = np.ascontiguousarray(feature.bins(SPACES[spec.space].axes).centers, np.float32)
        if feature.clustered:
            arrays |= _clusters(arrays["centers"], sample.mean(axis=0, dtype=np.float64))
        if not feature.shares:
            variances = sample.var(axis=0)
            # A number that hardly varies in the sample must not become the loudest.
            arrays |= {"mean": sample.mean(axis=0), "spread": _REACH * np.sqrt(variances + variances.mean() + 1e-9)}
        column = cls(arrays, {})
        codes = np.array([column.encode(row) for row in sample])
        return replace(
            column, calibrations={name: column._calibrate(codes, name) for name in MEASURES_OF[spec.feature]}
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Column":
        calibrations = {name: Calibration(*pair.tolist()) for name, pair in group("measure", arrays).items()}
        return cls(group("column", arrays), calibrations)

    def to_arrays(self) -> Arrays:
        pairs = {name: np.array(calibration) for name, calibration in self.calibrations.items()}
        return nest("column", self.arrays) | nest("measure", pairs)

    def encode(self, values: Array) -> Array:
        if "owners" in self.arrays:
            values = np.bincount(self.arrays["owners"], values, len(self.arrays["centers"]))
        if "mean" in self.arrays:
            values = np.clip((values - self.arrays["mean"]) / self.arrays["spread"], -1, 1)
        else:
            values = np.sqrt(abs(values))
        return np.rint(127 * values).astype(np.int8)

    def placing(self, measure: str) -> Placing:
        """From stored rows to the points that a measure compares."""
        if measure not in self._placings:
            self._placings[measure] = MEASURES[measure].placing(self.arrays["centers"])
        return lambda codes: self._placings[measure](codes.astype(np.float32))

    def _calibrate(self, codes: Array, measure: str) -> Calibration:
        points = self.placing(measure)(codes)
        return Calibration.fit(lambda query: MEASURES[measure].distance(points[query], points), len(points))


def _clusters(centers: Floats, shares: Floats) -> Arrays:
    """Bins are narrow where the collection has many colors. The root leaves some for rare colors."""
    rng = np.random.default_rng(0)
    chances = np.sqrt(abs(shares))
    clusters = quantize(rng.choice(centers, _CLUSTERED_COLORS, p=chances / chances.sum()), _CLUSTERS, rng)
    return {"centers": clusters, "owners": nearest(centers, clusters).astype(np.uint8)}
