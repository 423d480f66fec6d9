"""From a measure's distances to scores, by how far apart the collection's own images are (Worring and Gevers §5.1)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Floats

# An image is in a crowd if its nearest twentieth of the sample is far nearer than for a loner, at the third quartile.
_NEAREST, _LONER, _CROWDED = 0.05, 0.75, 0.5
_SURE_SHARE = 0.02  # of all pairs of images score 0.5 or more
_SURE_RANGE = (0.2, 0.8)  # of the median distance, whatever copies or gaps the sample has
_USUAL_SCORE = 0.1


class Calibration(NamedTuple):
    sure: float  # the distance that scores 0.5
    steepness: float

    @classmethod
    def fit(cls, distances_from: Callable[[int], Floats], count: int) -> "Calibration":
        """From the distances between each of a sample's `count` images and all of them.

        Crowds of look-alikes, such as pages among photos, are left out: their pairs would be all of the nearest.
        """
        distances = np.array([distances_from(query) for query in range(count)])
        reach = np.sort(distances, axis=1)[:, min(count - 1, 1 + int(_NEAREST * count))]
        varied = reach >= _CROWDED * np.quantile(reach, _LONER)
        distances = distances[np.outer(varied, varied) & ~np.eye(count, dtype=bool)]
        apart = distances[distances > 1e-6]
        near, usual = np.quantile(apart, [_SURE_SHARE, 0.5]) if len(apart) else (0.0, 1.0)
        share = float(np.clip(near / usual, *_SURE_RANGE))
        return cls(share * float(usual), float(np.log(1 / _USUAL_SCORE - 1) / -np.log(share)))

    def scores(self, distances: Floats) -> Floats:
        """1 for no distance, and 0.1 for the median one."""
        return 1 / (1 + np.minimum(distances / self.sure, 100) ** self.steepness)
