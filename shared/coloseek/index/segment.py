"""A segment: the coded windows, thumbnails and color features of some images, as arrays that are never changed."""

import numpy as np
from numpy.typing import NDArray

from coloseek.arrays import Arrays, Pixels, frozen, group
from coloseek.index.features import FeatureTable
from coloseek.index.patterns import PatternTable
from coloseek.index.windows import WindowTable
from coloseek.windows.extraction import KINDS

RowMask = NDArray[np.bool_]


class Segment:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = {name: frozen(array) for name, array in arrays.items()}
        self.sizes = self.arrays["sizes"]  # (rows, 2): width and height of the working copies
        self.tables = {kind: WindowTable(**group(kind, self.arrays)) for kind in KINDS}
        self.patterns = PatternTable(**group("pattern", self.arrays))
        self.features = FeatureTable(group("features", self.arrays))
        self.colors = group("colormap", self.arrays)

    @property
    def rows(self) -> int:
        return len(self.sizes)

    @property
    def windows(self) -> int:
        return sum(len(table.slots) for table in self.tables.values())

    def thumbnail(self, row: int) -> Pixels:
        starts = self.arrays["thumbnail/starts"]
        return self.arrays["thumbnail/bytes"][starts[row] : starts[row + 1]]
