"""From a window's measures to its descriptor, by a network of one hidden layer.

`benchmarks.fitting.descriptor` fits it on warped and relit pairs of windows. It sees 16 × 16 pixels and knows no
object: only which changes of the measures mean nothing.
"""

from functools import cache
from pathlib import Path

import numpy as np

from coloseek_engine.arrays import Arrays, Floats, Pixels
from coloseek_engine.channels.windows.codebook import unit

DIMENSIONS = 48
WEIGHTS = Path(__file__).with_suffix(".npz")


def descriptors_of(measures: Pixels) -> Pixels:
    """(n, measures) to (n, `DIMENSIONS`): unit vectors, as bytes around 128."""
    weights = _weights()
    hidden = (measures - np.float32(128)) @ weights["inputs"]
    hidden += weights["biases"]
    vectors = unit(np.maximum(hidden, 0, out=hidden) @ weights["outputs"] + weights["offsets"])
    return np.clip(128.5 + 200 * vectors, 0, 255).astype(np.uint8)


def measures_behind(changes: Floats) -> Floats:
    """The differences in measures that typically go with some differences between descriptors."""
    return changes @ _weights()["inverse"]


@cache
def _weights() -> Arrays:
    with np.load(WEIGHTS) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}
