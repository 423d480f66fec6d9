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
from coloseek_engine.search.like.verdict import Judged, Network
from coloseek_engine.snapshot import Snapshot

WEIGHTS = Path(__file__).with_name("second_opinion.json")
OPINION_EVIDENCE = (
    Evidence("odds", "both", EITHER),  # the opinion is added to these
    Evidence("first_odds", "both", EITHER),  # higher where the pixels have refuted a look-alike
    *TRAITS,
    *NETWORK_EVIDENCE,
)
_NO_PLACE = -5.0  # under these log-odds, the patches' box is more often right than that of the windows
_LINEAR = 6.0  # log-odds beyond these count less, so that the network can still order very sure hits


@dataclass(frozen=True)
class SecondOpinion:
    network: Network

    @classmethod
    def from_json(cls, fitted: dict[str, Any]) -> Self:
        return cls(Network.from_json(fitted, OPINION_EVIDENCE, "both"))

    def revise(self, meaning: Meaning, traits: Floats, snapshot: Snapshot, rows: Array, judged: Judged) -> Judged:
        evidence, by_patches = opinion_evidence(meaning, traits, snapshot, rows, judged)
        boxes = np.where((judged.odds < _NO_PLACE)[:, None], by_patches, judged.boxes)
        return judged._replace(odds=evidence[:, 0] + self.network.log_odds(evidence), boxes=boxes)


def opinion_evidence(
    meaning: Meaning, traits: Floats, snapshot: Snapshot, rows: Array, judged: Judged
) -> tuple[Floats, Floats]:
    """Each row's `OPINION_EVIDENCE`, and the box of its patches."""
    evidence, by_patches = examine_network(meaning, snapshot, rows, judged.boxes)
    odds = _LINEAR * np.arcsinh(np.column_stack([judged.odds, judged.first_odds]) / _LINEAR)
    return np.hstack([odds, np.tile(traits, (len(rows), 1)), evidence], dtype=np.float32), by_patches


@cache
def fitted_opinion() -> SecondOpinion:
    return SecondOpinion.from_json(json.loads(WEIGHTS.read_bytes()))
