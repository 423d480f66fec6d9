import numpy as np

from coloseek.arrays import Floats
from coloseek.search.like.evidence import EVIDENCE

_W = {"tight support": 2.5, "edge mismatch": -1.5, "luma mismatch": -0.5, "rare colors": -1.0, "salient colors": 1.0}
_WEIGHTS = np.array([_W.get(name, 0) for name in EVIDENCE], np.float32)


def log_odds(evidence: Floats) -> Floats:
    return evidence @ _WEIGHTS - 6
