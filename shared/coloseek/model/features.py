"""What a collection's model knows of whole-image features: how to normalize them (Worring and Gevers §5.1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coloseek.arrays import Array, Arrays, Floats

PARTS = {"color": slice(0, 108), "texture": slice(108, 206), "layout": slice(206, 254)}
_WEIGHTS = {"color": 1.0, "texture": 1.5, "layout": 0.3}


def as_floats(vectors: Array) -> Floats:
    """Stored vectors at unit length."""
    return vectors.astype(np.float32) / 127


@dataclass(frozen=True)
class FeatureModel:
    specs: tuple[str, ...]
    means: Arrays

    @classmethod
    def fit(cls, summaries: Sequence[Arrays], specs: Sequence[str] = ()) -> "FeatureModel":
        return cls(
            tuple(specs), {part: sum(one[part] for one in summaries) / np.float32(len(summaries) + 1) for part in PARTS}
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "FeatureModel":
        return cls(tuple(arrays["specs"].tobytes().decode().split()), {part: arrays[part] for part in PARTS})

    def to_arrays(self) -> Arrays:
        return self.means | {"specs": np.frombuffer(" ".join(self.specs).encode(), np.uint8)}

    def encode(self, summary: Arrays) -> Arrays:
        vector = np.concatenate([(summary[part] - self.means[part]) * _WEIGHTS[part] for part in PARTS])
        return {"vector": np.rint(vector * 127 / (np.linalg.norm(vector) + 1e-9)).astype(np.int8)}
