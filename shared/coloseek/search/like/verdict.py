"""From evidence to the log-odds that the example is there.

Two small networks weigh the evidence before and after the thumbnail is read. `benchmarks.fitting` fits them on a
made-up suite and writes `weights.json`.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from coloseek.arrays import Array, Floats
from coloseek.search.like.examination import ALL_EVIDENCE, FIRST_EVIDENCE
from coloseek.simd import f32, kernel

STAGES = {"windows": FIRST_EVIDENCE, "pixels": ALL_EVIDENCE}
_MARGIN = 1.5


@dataclass(frozen=True)
class Network:
    """One hidden layer whose units bend up and down in turn, so that fixing the weights' signs makes it monotonic."""

    inputs: Floats  # (evidence, units)
    biases: Floats
    outputs: Floats
    offset: float

    def log_odds(self, evidence: Floats) -> Floats:
        flat = _forward(evidence.reshape(-1, len(self.inputs)), self.inputs, self.biases, self.outputs)
        return flat.reshape(evidence.shape[:-1]) + f32(self.offset)


@cache
def network(stage: str) -> Network:
    fitted = json.loads(files(__package__).joinpath("weights.json").read_bytes())[stage]
    inputs = np.array([fitted["inputs"][name] for name in STAGES[stage]], np.float32)
    biases, outputs = np.array([fitted["biases"], fitted["outputs"]], np.float32)
    return Network(inputs, biases, outputs, fitted["offset"])


def worth_verifying(odds: Floats) -> Array:
    """Which poses, by their odds from windows alone, are not far behind the image's best."""
    return np.asarray(odds >= odds.max(axis=1, keepdims=True) - _MARGIN)


@kernel
def _forward(evidence: Floats, inputs: Floats, biases: Floats, outputs: Floats) -> Floats:
    # Not BLAS, whose rounding depends on the number of rows: a score must not move with the other candidates.
    odds, hidden = np.zeros(len(evidence), np.float32), np.empty_like(biases)
    for row in range(len(evidence)):
        hidden[:] = biases
        for at in range(len(inputs)):
            for unit in range(len(hidden)):
                hidden[unit] += evidence[row, at] * inputs[at, unit]
        for unit in range(len(hidden)):
            bend = np.sqrt(hidden[unit] * hidden[unit] + f32(1))
            odds[row] += outputs[unit] * (hidden[unit] + (-bend if unit % 2 else bend))
    return odds
