"""Principal components by Sanger's rule (eq. 11 and 12), with Gram–Schmidt afterwards."""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.kernels.simd import LANES, kernel, load, splat, store, total

_FIRST_RATE, _LAST_RATE = 0.5, 0.001
_STEPS_PER_WINDOW, _LEAST_STEPS = 13, 30_000  # the paper takes 3,000,000 steps for 222,302 windows


def sanger_axes(centered: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Estimates of the `count` largest eigenvalues, and their eigenvectors as rows. Vectors fill whole lanes."""
    steps = max(_LEAST_STEPS, _STEPS_PER_WINDOW * len(centered))
    weights = rng.standard_normal((count, centered.shape[1]), np.float32) / np.float32(centered.shape[1] ** 0.5)
    _adapt(weights, centered, rng.integers(len(centered), size=steps), np.geomspace(_FIRST_RATE, _LAST_RATE, steps))
    axes = np.linalg.qr(weights.T)[0].T
    variances = ((centered @ axes.T) ** 2).mean(axis=0)
    order = np.argsort(-variances, kind="stable")
    return variances[order], axes[order]


@kernel
def _adapt(weights: Floats, centered: Floats, picks: Array, rates: Array) -> None:
    """Each node sees what the earlier ones leave of a sample, scaled by its usual energy, so that all learn as fast."""
    usual, length = np.zeros(len(weights), np.float32), weights.shape[1]
    for step, pick in enumerate(picks):
        rest = centered[pick].copy()
        for node in range(len(weights)):
            products, squares = splat(0), splat(1e-6)
            for at in range(0, length, LANES):
                products += load(weights, node * length + at) * load(rest, at)
                squares += load(rest, at) * load(rest, at)
            activation, energy = total(products), total(squares)
            usual[node] += (energy - usual[node]) / min(step + 1, 500)
            gain = splat(activation * min(rates[step] / usual[node], _FIRST_RATE / energy))
            for at in range(0, length, LANES):
                weight = load(weights, node * length + at)
                left = load(rest, at) - splat(activation) * weight
                store(rest, at, left)
                store(weights, node * length + at, weight + gain * left)
