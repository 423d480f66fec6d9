"""From evidence to the log-odds that the example is there.

For each aspect, two small networks weigh the evidence before and after the thumbnail is read. `benchmarks.fitting`
fits them on a made-up suite and writes `weights.json`.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.kernels.simd import f32, kernel
from coloseek_engine.search.like.examination import ALL_EVIDENCE, FIRST_EVIDENCE
from coloseek_engine.search.like.example import Aspect

STAGES = {"windows": FIRST_EVIDENCE, "pixels": ALL_EVIDENCE}
POSES_BY: dict[Aspect, list[int]] = {"both": [0, 1], "shape": [0], "color": [1]}
_OF_COLOR = ("color", "chroma", "tint", "flexible", "brightness", "background contrast")
_OF_NEITHER = ("example", "foreground share", "zoom", "size in image", "visible", "samples")
_MARGIN = 1.5
# Under these odds by its windows, an image's pixels almost never make it a match; on average they lower it by one.
_HOPELESS, _UNVERIFIED = -10.5, -1.0


def counts(name: str, by: Aspect) -> bool:
    """Whether a kind of evidence is heard in a match that goes by this aspect."""
    if by == "both" or any(word in name for word in _OF_NEITHER):
        return True
    return any(word in name for word in _OF_COLOR) == (by == "color")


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
def network(by: Aspect, stage: str) -> Network:
    fitted = json.loads(files(__package__).joinpath("weights.json").read_bytes())[by][stage]
    biases, outputs = np.array([fitted["biases"], fitted["outputs"]], np.float32)
    inputs = [fitted["inputs"][name] if counts(name, by) else 0 * biases for name in STAGES[stage]]
    return Network(np.array(inputs, np.float32), biases, outputs, fitted["offset"])


def pose_odds(evidence: Floats, by: Aspect, stage: str) -> Floats:
    """(images, poses) log-odds; minus infinity for a pose of the other aspect."""
    odds = np.full(evidence.shape[:2], -np.inf, np.float32)
    odds[:, POSES_BY[by]] = network(by, stage).log_odds(evidence[:, POSES_BY[by]])
    return odds


def worth_verifying(odds: Floats) -> Array:
    """Which poses, by their odds from windows alone, are not far behind the image's best."""
    return np.asarray(odds >= odds.max(axis=1, keepdims=True) - _MARGIN)


def is_hopeless(odds: Floats) -> Array:
    """Which images, by their poses' odds from windows alone, need not be verified."""
    return np.asarray(odds.max(axis=1) < _HOPELESS)


def final_odds(first: Floats, evidence: Floats, verified: Array, by: Aspect) -> Floats:
    """(images, poses) log-odds: by all the evidence for `verified` poses, and by `first` for a hopeless image."""
    others = np.where(verified.any(axis=1, keepdims=True), -np.inf, first + f32(_UNVERIFIED))
    return np.where(verified, pose_odds(evidence, by, "pixels"), others)


def score_of(log_odds: Array) -> Array:
    """From 0 to 1, and 0.5 at even odds. Flatter than the logistic curve, so that sure hits still differ in print."""
    return np.asarray(0.5 + 0.5 * log_odds / np.hypot(log_odds, 6))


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
