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
_SWAY = 3.0  # the most that judgements add to a query's log odds, or take from them
# Scores of 0 and 1 have no odds to move, so the query's are drawn in to these.
_ROOM_TO_RISE, _ROOM_TO_FALL = (0.01, 0.8), (1e-6, 0.99)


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
        """(n,) from 0 to 1, of (n, d) int8 vectors."""
        return 1 / (1 + np.exp(np.minimum(_SLOPE * (_MIDDLE - self.values(vectors)), 50)))

    def rough(self) -> "Estimate":
        """Much the same from a few centers: the means of groups of those that pull, and of those that push."""
        means = []
        for side in (self.coefficients > 0, self.coefficients < 0):
            if side.any():
                members = self.centers[side]
                pulls = abs(self.coefficients[side])
                _, groups = representatives(members, _ROUGH_CENTERS)
                means += [np.average(members[groups == it], 0, pulls[groups == it]) for it in np.unique(groups)]
        centers = np.rint(means or self.centers[:1]).astype(np.int8)
        basis = _kernel(self.centers, centers, self.weights)
        coefficients = np.linalg.lstsq(basis, self.values(self.centers) - _UNKNOWN, rcond=1e-3)[0]
        return Estimate(centers, coefficients.astype(np.float32), self.weights)

    def values(self, vectors: Array) -> Floats:
        """(n,): near 1 where it is sure of relevance, and -1 where it knows nothing."""
        return _UNKNOWN + _kernel(vectors, self.centers, self.weights) @ self.coefficients.astype(np.float64)


@dataclass(frozen=True)
class Sway:
    """Moves a query's own scores: up near what was approved, down near what was rejected, and little elsewhere."""

    pulls: Estimate  # fitted to 1 and -1
    floor: float  # no score that starts above this ends below it, so that a verdict stands
    has_approvals: bool

    @classmethod
    def fit(cls, vectors: Array, levels: Floats, weights: Floats, floor: float) -> "Sway":
        """As `Estimate.fit`; there may be no vectors."""
        coefficients = np.linalg.solve(_covariance(vectors, levels, weights), np.sign(levels))
        return cls(Estimate(vectors, coefficients.astype(np.float32), weights), floor, bool((levels > 0).any()))

    @property
    def cost(self) -> int:
        return self.pulls.cost

    def scores(self, vectors: Array, own: Floats) -> Floats:
        """(n,) between the floor and 1, from (n, d) int8 vectors and the query's (n,) scores."""
        pull = np.clip(self.pulls.values(vectors) - _UNKNOWN, -1, 1 if self.has_approvals else 0)
        low, high = _ROOM_TO_RISE if self.has_approvals else _ROOM_TO_FALL
        share = low + (high - low) * np.clip((own - self.floor) / (1 - self.floor), 0, 1)
        odds = share / (1 - share) * np.exp(_SWAY * pull)
        return self.floor + (1 - self.floor) * odds / (1 + odds)

    def rough(self) -> "Sway":
        return replace(self, pulls=self.pulls.rough()) if self.cost else self


def agreement(vectors: Array, levels: Floats, weights: Floats = EVEN) -> float:
    """The share of judgements whose side the estimate gets right when it is fitted to all the others."""
    return float(np.mean((_held_out(vectors, levels, weights) > _MIDDLE - _UNKNOWN) == (levels > 0)))


def fit_label(vectors: Array, levels: Floats) -> Estimate:
    """A few images of a label show little of its extent. It reaches further if they tell little of each other."""
    estimate = Estimate.fit(vectors, levels)
    members = levels > 0
    if members.sum() < 2:
        return estimate
    reach = _MEMBER / max(_held_out(vectors, levels, EVEN)[members].mean(), _MEMBER / _MOST_REACH)
    return replace(estimate, coefficients=estimate.coefficients * np.float32(reach))


def _held_out(vectors: Array, levels: Floats, weights: Floats) -> Floats:
    """How far above the unknown each vector is estimated from all the others."""
    inverse = np.linalg.inv(_covariance(vectors, levels, weights))
    targets = _targets(levels)
    return targets - inverse @ targets / inverse.diagonal()


def _targets(levels: Floats) -> Floats:
    # What is rejected lies a little below the unknown, so that rejections alone also push their like away.
    return np.where(levels > 0, 1.0, -1.2) - _UNKNOWN


def _covariance(vectors: Array, levels: Floats, weights: Floats) -> Floats:
    return _kernel(vectors, vectors, weights) + np.diag(_NOISE / abs(levels.astype(np.float64)) ** 2)


def _kernel(vectors: Array, centers: Array, weights: Floats) -> Floats:
    """A Gaussian less its level between unrelated images. With that, many approvals would lift every image."""
    return (np.exp(_SHARPNESS * cosines(vectors, centers, weights)) - 1) / np.float32(np.expm1(_SHARPNESS))
