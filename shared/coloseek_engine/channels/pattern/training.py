"""Learning the pattern model: the collection's thresholds (§2.2.2), its cells (§3.1) and their components (§3.2)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from coloseek.types.pattern_training import PatternTraining
from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.pattern.codebook import COMPONENTS, PatternCodebook, as_vectors, compress
from coloseek_engine.channels.pattern.lists import common_maps, place_lists
from coloseek_engine.channels.pattern.windows import Patterns
from coloseek_engine.kernels.simd import LANES, kernel, load, splat, store, total
from coloseek_engine.learning.clustering import nearest, quantize
from coloseek_engine.learning.pca import fit_cells, wide_axes

CELLS = 16
_WINDOWS_PER_CELL = 200  # at least, on average: a cell needs many more windows than components
_RICH_SHARE = 0.6  # of the images get ten points or more from each detector
_LEAST_QUANTIZED, _QUANTIZED_SHARE = 2_500, 0.1  # the windows that place the reference vectors
_MOST_WINDOWS = 7_000
_BLOCK = 256  # windows turned into floats at a time

_FIRST_RATE, _LAST_RATE = 0.5, 0.001
_STEPS_PER_WINDOW, _LEAST_STEPS = 13, 30_000  # the paper takes 3,000,000 steps for 222,302 windows


def train_patterns(
    sample: Sequence[Patterns], stand_ins: Sequence[Patterns], training: PatternTraining, rng: np.random.Generator
) -> PatternCodebook:
    """Stand-ins fill a small sample with windows, but have no say in the thresholds."""
    thresholds = choose_thresholds(sample or stand_ins)
    windows = [image.pixels[number] for image in sample for number in image.accepted(thresholds)]
    windows += [window for image in stand_ins for window in image.pixels]
    chosen = [windows[number] for number in rng.permutation(len(windows))[:_MOST_WINDOWS]]
    return fit_patterns(np.array(chosen), thresholds, training, rng)


def choose_thresholds(sample: Sequence[Patterns]) -> Floats:
    return np.quantile([image.usual for image in sample], 1 - _RICH_SHARE, axis=0, method="lower")


def fit_patterns(
    windows: Pixels, thresholds: Floats, training: PatternTraining, rng: np.random.Generator
) -> PatternCodebook:
    """Local PCA of (n, 32, 32, 3) sRGB windows. Only one cell's are held as floats at a time."""
    some = rng.permutation(len(windows))[: max(_LEAST_QUANTIZED, int(_QUANTIZED_SHARE * len(windows)))]
    count = 1 if training.single_cell else min(CELLS, 1 + len(windows) // _WINDOWS_PER_CELL)
    references = quantize(as_vectors(windows[some], training), count, rng)
    blocks = (as_vectors(windows[start : start + _BLOCK], training) for start in range(0, len(windows), _BLOCK))
    winners = np.concatenate([nearest(block, references) for block in blocks])
    cells = (as_vectors(windows[winners == cell], training) for cell in np.unique(winners))
    local = fit_cells(cells, COMPONENTS, partial(sanger_axes if training.sanger else wide_axes, rng=rng))
    components = compress(local.components.reshape(-1, local.means.shape[1]))
    codebook = PatternCodebook(training, thresholds, local.means.astype(np.float16), local.eigenvalues, components, {})
    listed = windows[some[:_LEAST_QUANTIZED]]
    projected = (codebook.project(listed[start : start + _BLOCK]) for start in range(0, len(listed), _BLOCK))
    in_cells, projections = map(np.concatenate, zip(*projected, strict=True))
    return replace(codebook, list_arrays=place_lists(common_maps(local, rng), in_cells, projections, rng))


def sanger_axes(centered: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Estimates of the `count` largest eigenvalues, and their eigenvectors as rows. Vectors fill whole lanes.

    By Sanger's rule (eq. 11 and 12), with Gram–Schmidt afterwards.
    """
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
    usual = np.zeros(len(weights), np.float32)
    length = weights.shape[1]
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
