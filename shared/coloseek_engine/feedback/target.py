"""Target search: each image's probability of being the one, given which was called closest on each screen."""

from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.features.vectors import LENGTH
from coloseek_engine.feedback.category import Estimate
from coloseek_engine.feedback.likeness import distances

_KEENNESS = 9.0  # log odds of a pick for each unit of distance that it is nearer to the target
_LAPSES = 0.25  # the share of picks that are taken to be random
_HIT_WORTH = 10.0  # showing the target ends the search, which is worth this many nats
_CANDIDATES = 128  # the most probable images, among which a screen is chosen
_LOG_RANGE = 1000.0  # log priorities within this range map onto scores


@dataclass(frozen=True)
class Posterior:
    """Scores are priorities, weight over draw, so that the best images are a sample in proportion to probability.

    Each shard can tell them from its own images. `probabilities` undoes the sampling (priority sampling).
    """

    shown: Array  # (n, d) int8: screen after screen, each with its pick first
    sizes: Array  # (screens,)
    centers: Array  # these three are an Estimate, as the prior; there may be no centers
    coefficients: Floats
    weights: Floats

    @property
    def cost(self) -> int:
        return len(self.shown) + len(self.centers)

    def log_weights(self, vectors: Array) -> Floats:
        total = np.zeros(len(vectors))
        if len(self.centers):
            prior = Estimate(self.centers, self.coefficients, self.weights)
            total += np.log(prior.scores(vectors, total))
        if len(self.shown):
            pulls = _pulls(vectors, self.shown)
            sizes = self.sizes.astype(np.intp)
            starts = sizes.cumsum() - sizes
            shares = pulls[:, starts] / np.add.reduceat(pulls, starts, axis=1)
            total += np.log((1 - _LAPSES) * shares * sizes + _LAPSES).sum(axis=1)
        return total

    def scores(self, vectors: Array, draws: Floats) -> Floats:
        return _as_scores(self.log_weights(vectors) - np.log(draws))

    def rough(self) -> "_Tilt":
        """To first order, each choice pulls towards its pick and away from the middle of its screen."""
        screens = np.split(self.shown.astype(np.float32), self.sizes.astype(np.intp).cumsum())[:-1]
        pulls = [0.5 * _KEENNESS * (1 - _LAPSES) * (screen[0] - screen.mean(axis=0)) for screen in screens]
        slope = np.sum([*pulls, *(2 * self.coefficients[:, None] * self.centers)], axis=0)
        return _Tilt((slope / LENGTH**2).astype(np.float32))


@dataclass(frozen=True)
class _Tilt:
    slope: Floats

    def scores(self, vectors: Array, draws: Floats) -> Floats:
        return _as_scores(vectors.astype(np.float32) @ self.slope - np.log(draws))


def probabilities(log_weights: Floats, next_score: float | None) -> tuple[Floats, Floats]:
    """For each image of a sample, its own probability, and that of all the images that it stands for.

    `next_score` is that of the best image outside the sample, if there is one.
    """
    floor = -np.inf if next_score is None else (next_score - 0.5) * 2 * _LOG_RANGE
    lifted = np.maximum(log_weights, floor)
    own, standing_for = np.exp(log_weights - lifted.max()), np.exp(lifted - lifted.max())
    return own / standing_for.sum(), standing_for / standing_for.sum()


def remaining_candidates(own: Floats, standing_for: Floats) -> float:
    """How many equally likely images would leave as much doubt: the perplexity."""
    return float(np.exp(-standing_for @ np.log(np.maximum(own, 1e-300))))


def next_screen(vectors: Array, own: Floats, standing_for: Floats, size: int) -> Array:
    """Positions in a sample, chosen one by one for what a pick would reveal and for the chance of being the target."""
    candidates = np.argsort(-own, kind="stable")[: max(_CANDIDATES, size)]
    mass = standing_for.astype(np.float32)
    pulls = _pulls(vectors, vectors[candidates])
    surprises = pulls * np.log(pulls)
    chosen = [int((mass @ pulls * own[candidates]).argmax())]
    while len(chosen) < min(size, len(candidates)):
        totals = pulls[:, chosen].sum(axis=1, keepdims=True) + pulls  # for each target, with each candidate added
        shares = mass[:, None] / totals
        picks = np.vstack([pulls[:, chosen].T @ shares, (pulls * shares).sum(axis=0)])
        noise = mass @ np.log(totals) - ((surprises[:, chosen].sum(axis=1, keepdims=True) + surprises) * shares).sum(0)
        worth = -(picks * np.log(picks + 1e-12)).sum(axis=0) - noise + _HIT_WORTH * own[candidates]
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
    return candidates[np.sort(chosen)]


def _pulls(vectors: Array, shown: Array) -> Floats:
    """A user who seeks one of `vectors` picks a shown image in proportion to these."""
    return np.exp(-_KEENNESS * distances(vectors, shown))


def _as_scores(log_priorities: Floats) -> Floats:
    return np.clip(0.5 + log_priorities / (2 * _LOG_RANGE), 1e-9, 1)
