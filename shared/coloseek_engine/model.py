"""A collection's model: a codebook for each kind of window of `like`, one for `pattern`, and the features' norms."""

from dataclasses import dataclass, fields

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen, group, nest
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.pattern.codebook import PatternCodebook
from coloseek_engine.channels.shape.descriptor import draw_shapes
from coloseek_engine.channels.windows.codebook import Codebook
from coloseek_engine.channels.windows.extraction import KINDS


@dataclass(frozen=True)
class Model:
    codebooks: dict[str, Codebook]
    loadings: Floats  # (common, descriptor): the shape descriptor that goes with each axis of the common space
    patterns: PatternCodebook
    features: FeatureModel

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Model":
        arrays = {name: frozen(array) for name, array in arrays.items()}
        codebooks = {kind: Codebook(**group(kind, arrays)) for kind in KINDS}
        patterns = PatternCodebook.from_arrays(group("pattern", arrays))
        return cls(codebooks, arrays["loadings"], patterns, FeatureModel.from_arrays(group("features", arrays)))

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"loadings": self.loadings} | nest("pattern", self.patterns.to_arrays())
        arrays |= nest("features", self.features.to_arrays())
        for kind, codebook in self.codebooks.items():
            arrays |= nest(kind, {field.name: getattr(codebook, field.name) for field in fields(codebook)})
        return arrays

    @property
    def eigenvalues(self) -> Floats:
        """(cells, components), of the shape windows."""
        return self.codebooks["shape"].eigenvalues

    def eigenwindows(self) -> Pixels:
        """Each cell's principal components as sRGB pictures: (cells, components, side, side, 3)."""
        changes = self.codebooks["shape"].bases[:, 1:] @ self.loadings
        pictures = draw_shapes(changes.reshape(-1, changes.shape[2]))
        return np.reshape(pictures, changes.shape[:2] + pictures.shape[1:])

    def project(self, descriptors: Pixels) -> tuple[Pixels, Array]:
        """The cell and the code of each shape descriptor."""
        codebook = self.codebooks["shape"]
        return codebook.encode(codebook.embed(descriptors))
