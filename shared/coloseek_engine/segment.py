"""A segment: the coded windows, thumbnails and color features of some images, as arrays that are never changed."""

import numpy as np
from numpy.typing import NDArray

from coloseek_engine.arrays import Arrays, Pixels, frozen, group
from coloseek_engine.channels.features.table import FeatureTable
from coloseek_engine.channels.pattern.table import PatternTable
from coloseek_engine.channels.windows.extraction import KINDS
from coloseek_engine.channels.windows.table import WindowTable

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
