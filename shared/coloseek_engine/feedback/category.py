"""Category search: a kernel estimate of relevance, as the mean of a Gaussian process over the judgements."""

from dataclasses import dataclass, replace

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.feedback.grouping import representatives
from coloseek_engine.feedback.likeness import EVEN, cosines

_SHARPNESS = 2.0
_NOISE = 0.1  # the variance of a firm judgement; a milder one has more
_UNKNOWN = -1.0  # far from all judgements, an image is taken to be irrelevant
_SLOPE, _MIDDLE = 5.5, -0.1  # from the estimate to log odds
_MEMBER, _MOST_REACH = 1.6, 2.0  # where a label's unseen members should lie above the unknown, and the greatest stretch
_ROUGH_CENTERS = 6


@dataclass(frozen=True)
class Estimate:
    """Scores are the probability of being relevant."""

    centers: Array  # (n, d) int8
    coefficients: Floats  # (n,)
    weights: Floats  # of the parts

    @classmethod
    def fit(cls, vectors: Array, levels: Floats, weights: Floats = EVEN) -> "Estimate":
        """`levels` run from -1 to 1 and are not 0. The sign is the verdict, and the size how firm it is."""
        coefficients = np.linalg.solve(_covariance(vectors, levels, weights), _targets(levels))
        return cls(vectors, coefficients.astype(np.float32), weights)

    @property
    def cost(self) -> int:
        return len(self.centers)

    def scores(self, vectors: Array, draws: Floats) -> Floats:
        return 1 / (1 + np.exp(np.minimum(_SLOPE * (_MIDDLE - self._values(vectors)), 50)))

    def rough(self) -> "Estimate":
        """Much the same from a few centers: the means of groups of those that pull, and of those that push."""
        means = []
        for side in (self.coefficients > 0, self.coefficients < 0):
            if side.any():
                members, pulls = self.centers[side], abs(self.coefficients[side])
                _, groups = representatives(members, _ROUGH_CENTERS)
                means += [np.average(members[groups == it], 0, pulls[groups == it]) for it in np.unique(groups)]
        centers = np.rint(means or self.centers[:1]).astype(np.int8)
        basis = _kernel(self.centers, centers, self.weights)
        coefficients = np.linalg.lstsq(basis, self._values(self.centers) - _UNKNOWN, rcond=1e-3)[0]
        return Estimate(centers, coefficients.astype(np.float32), self.weights)

    def _values(self, vectors: Array) -> Floats:
        return _UNKNOWN + _kernel(vectors, self.centers, self.weights) @ self.coefficients.astype(np.float64)


def agreement(vectors: Array, levels: Floats, weights: Floats = EVEN) -> float:
    """The share of judgements whose side the estimate gets right when it is fitted to all the others."""
    return float(np.mean((_held_out(vectors, levels, weights) > _MIDDLE - _UNKNOWN) == (levels > 0)))


def fit_label(vectors: Array, levels: Floats) -> Estimate:
    """A few images of a label show little of its extent. It reaches further if they tell little of each other."""
    estimate, members = Estimate.fit(vectors, levels), levels > 0
    if members.sum() < 2:
        return estimate
    reach = _MEMBER / max(_held_out(vectors, levels, EVEN)[members].mean(), _MEMBER / _MOST_REACH)
    return replace(estimate, coefficients=estimate.coefficients * np.float32(reach))


def _held_out(vectors: Array, levels: Floats, weights: Floats) -> Floats:
    """How far above the unknown each vector is estimated from all the others."""
    inverse, targets = np.linalg.inv(_covariance(vectors, levels, weights)), _targets(levels)
    return targets - inverse @ targets / inverse.diagonal()


def _targets(levels: Floats) -> Floats:
    # What is rejected lies a little below the unknown, so that rejections alone also push their like away.
    return np.where(levels > 0, 1.0, -1.2) - _UNKNOWN


def _covariance(vectors: Array, levels: Floats, weights: Floats) -> Floats:
    return _kernel(vectors, vectors, weights) + np.diag(_NOISE / abs(levels.astype(np.float64)) ** 2)


def _kernel(vectors: Array, centers: Array, weights: Floats) -> Floats:
    """A Gaussian less its level between unrelated images. With that, many approvals would lift every image."""
    return (np.exp(_SHARPNESS * cosines(vectors, centers, weights)) - 1) / np.float32(np.expm1(_SHARPNESS))
