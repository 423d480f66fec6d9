"""How the optional network moves the verdict. `benchmarks.fitting --network` writes `second_opinion.json`."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.search.like.evidence import EITHER, Evidence
from coloseek_engine.search.like.example import TRAITS
from coloseek_engine.search.like.network_evidence import NETWORK_EVIDENCE, Meaning, examine_network
from coloseek_engine.search.like.verdict import Network
from coloseek_engine.snapshot import Snapshot

WEIGHTS = Path(__file__).with_name("second_opinion.json")
# The first kind is what the opinion is added to.
OPINION_EVIDENCE = (Evidence("odds", "both", EITHER), *TRAITS, *NETWORK_EVIDENCE)
_NO_PLACE = -5.0  # under these log-odds, the patches' box is more often right than that of the windows
_LINEAR = 4.0  # log-odds beyond these count less, so that the network can still order very sure hits


@dataclass(frozen=True)
class SecondOpinion:
    network: Network

    @classmethod
    def from_json(cls, fitted: dict[str, Any]) -> Self:
        return cls(Network.from_json(fitted, OPINION_EVIDENCE, "both"))

    def revise(
        self, meaning: Meaning, traits: Floats, snapshot: Snapshot, rows: Array, odds: Floats, boxes: Floats
    ) -> tuple[Floats, Floats]:
        """New log-odds and boxes, from those that the verdict gave these rows."""
        evidence, by_patches = opinion_evidence(meaning, traits, snapshot, rows, odds, boxes)
        return evidence[:, 0] + self.network.log_odds(evidence), np.where(
            (odds < _NO_PLACE)[:, None], by_patches, boxes
        )


def opinion_evidence(
    meaning: Meaning, traits: Floats, snapshot: Snapshot, rows: Array, odds: Floats, boxes: Floats
) -> tuple[Floats, Floats]:
    """Each row's `OPINION_EVIDENCE`, and the box of its patches."""
    evidence, by_patches = examine_network(meaning, snapshot, rows, boxes)
    columns = _LINEAR * np.arcsinh(odds[:, None] / _LINEAR), np.tile(traits, (len(rows), 1)), evidence
    return np.hstack(columns, dtype=np.float32), by_patches


@cache
def fitted_opinion() -> SecondOpinion:
    return SecondOpinion.from_json(json.loads(WEIGHTS.read_bytes()))
