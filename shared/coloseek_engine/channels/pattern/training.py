"""Learning the pattern model: the collection's thresholds (§2.2.2), its cells (§3.1) and their components (§3.2)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from coloseek.types.pattern_training import PatternTraining
from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.channels.pattern.codebook import COMPONENTS, PatternCodebook
from coloseek_engine.channels.pattern.compression import compress
from coloseek_engine.channels.pattern.sanger import sanger_axes
from coloseek_engine.channels.pattern.vectors import as_vectors
from coloseek_engine.channels.pattern.windows import Patterns
from coloseek_engine.learning.clustering import nearest, quantize
from coloseek_engine.learning.pca import fit_cells, wide_axes

CELLS = 16
_WINDOWS_PER_CELL = 200  # at least, on average: a cell needs many more windows than components
_RICH_SHARE = 0.6  # of the images get ten points or more from each detector
_LEAST_QUANTIZED, _QUANTIZED_SHARE = 2_500, 0.1  # the windows that place the reference vectors
_MOST_WINDOWS = 7_000
_BLOCK = 256  # windows turned into floats at a time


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
    return PatternCodebook(training, thresholds, local.means.astype(np.float16), local.eigenvalues, components)
