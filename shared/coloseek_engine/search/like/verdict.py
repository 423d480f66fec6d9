"""From evidence to the log-odds that the example is there.

For each aspect, two small networks weigh the evidence before and after the thumbnail is read. `benchmarks.fitting`
fits them on labelled pairs and writes `weights.json`.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.kernels.simd import f32, kernel
from coloseek_engine.search.like.evidence import Aspect, Kinds
from coloseek_engine.search.like.examination import ALL_EVIDENCE, FIRST_EVIDENCE, Findings, examine_pixels
from coloseek_engine.search.like.example import PROBING, PreparedExample
from coloseek_engine.search.like.poses import boxes_of
from coloseek_engine.snapshot import Snapshot

WEIGHTS = Path(__file__).with_name("weights.json")
STAGES = {"windows": FIRST_EVIDENCE, "pixels": ALL_EVIDENCE}
_MARGIN = 2.0  # a pose that is further behind its image's best is not verified
# Under these odds by its windows, an image's pixels almost never make it a match; on average they lower it a little.
_HOPELESS, _UNVERIFIED = -8.5, -1.4
_FEW_WINDOWS = np.log(40)  # a plain image has too few to be given up for them


def poses_by(by: Aspect) -> list[int]:
    return [pose for pose, kind in enumerate(PROBING) if by in ("both", kind.aspect)]


@dataclass(frozen=True)
class Network:
    """One hidden layer whose units bend up and down in turn, so that fixing the weights' signs makes it monotonic."""

    inputs: Floats  # (evidence, units)
    biases: Floats
    outputs: Floats
    offset: float

    @classmethod
    def from_json(cls, fitted: dict[str, Any], kinds: Kinds, by: Aspect) -> Self:
        biases, outputs = np.array([fitted["biases"], fitted["outputs"]], np.float32)
        inputs = [fitted["inputs"][kind.name] if kind.counts(by) else 0 * biases for kind in kinds]
        return cls(np.array(inputs, np.float32), biases, outputs, fitted["offset"])

    def log_odds(self, evidence: Floats) -> Floats:
        """(n, kinds of evidence) to (n,)."""
        return _forward(evidence, self.inputs, self.biases, self.outputs) + f32(self.offset)


class Judged(NamedTuple):
    """One entry for each image."""

    odds: Floats
    boxes: Floats  # as in `Matches`
    first_odds: Floats  # by windows alone


@dataclass(frozen=True)
class Verdict:
    by: Aspect
    windows: Network
    pixels: Network

    @classmethod
    def from_json(cls, fitted: dict[str, Any], by: Aspect) -> Self:
        return cls(by, **{stage: Network.from_json(fitted[stage], kinds, by) for stage, kinds in STAGES.items()})

    def first_odds(self, first: Findings) -> Floats:
        """(images, poses) log-odds by windows alone; minus infinity for a pose of the other aspect."""
        odds = np.full(first.poses.shape[:2], -np.inf, np.float32)
        heard = np.zeros(first.poses.shape[:2], bool)
        heard[:, poses_by(self.by)] = True
        odds[heard] = self.windows.log_odds(first.evidence[heard])
        return odds

    def guess(self, example: PreparedExample, snapshot: Snapshot, rows: Array, first: Findings) -> Judged:
        """As `judge`, by windows alone."""
        odds = self.first_odds(first)
        return Judged(*_best_poses(example, snapshot, rows, odds, first.poses), odds.max(axis=1))

    def judge(self, example: PreparedExample, snapshot: Snapshot, rows: Array, first: Findings) -> Judged:
        """Verify the promising poses on thumbnails."""
        odds = self.first_odds(first)
        highest = odds.max(axis=1, keepdims=True)
        has_hope = (highest >= _HOPELESS) | (first.of("windows") < _FEW_WINDOWS)
        wanted = (odds >= highest - _MARGIN) & has_hope
        final = examine_pixels(example, snapshot, rows, first, wanted)
        odds = np.where(has_hope, -np.inf, odds + f32(_UNVERIFIED))
        odds[wanted] = self.pixels.log_odds(final.evidence[wanted])
        return Judged(*_best_poses(example, snapshot, rows, odds, final.poses), highest[:, 0])


def _best_poses(
    example: PreparedExample, snapshot: Snapshot, rows: Array, odds: Floats, poses: Array
) -> tuple[Floats, Floats]:
    best = np.arange(len(rows)), odds.argmax(axis=1)
    return odds[best], boxes_of(poses[best], example.outline, snapshot.working_sizes[rows])


@cache
def fitted_verdict(by: Aspect) -> Verdict:
    return Verdict.from_json(json.loads(WEIGHTS.read_bytes())[by], by)


def score_of(log_odds: Array) -> Array:
    """From 0 to 1, and 0.5 at even odds. Flatter than the logistic curve, so that sure hits still differ in print."""
    return np.asarray(0.5 + 0.5 * log_odds / np.hypot(log_odds, 6))


@kernel
def _forward(evidence: Floats, inputs: Floats, biases: Floats, outputs: Floats) -> Floats:
    # Not BLAS, whose rounding depends on the number of rows: a score must not move with the other candidates.
    odds = np.zeros(len(evidence), np.float32)
    hidden = np.empty_like(biases)
    for row in range(len(evidence)):
        hidden[:] = biases
        for at in range(len(inputs)):
            for unit in range(len(hidden)):
                hidden[unit] += evidence[row, at] * inputs[at, unit]
        for unit in range(len(hidden)):
            bend = np.sqrt(hidden[unit] * hidden[unit] + f32(1))
            odds[row] += outputs[unit] * (hidden[unit] + (-bend if unit % 2 else bend))
    return odds
