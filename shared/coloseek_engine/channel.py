"""What every channel does. Its steps, by the service that takes them:

extraction  describe    picture → described arrays, which need no model
training    study, fit  a sample's pictures → the channel's part of the model
            grow        a larger sample's rows → more lists, for a large collection
indexing    encode      described arrays → the image's row
            build       rows → the channel's part of a segment; `row` takes them out again, for a merge
query       the package's matcher reads `model[channel]` and `segment[channel]`
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

import numpy as np

from coloseek_engine.arrays import Array, Arrays
from coloseek_engine.imaging.picture import Picture

Fitted = TypeVar("Fitted")
Table = TypeVar("Table")


@dataclass(frozen=True)
class SecondView:
    """A picture of the sample, warped and relit. It shows which changes of a description mean nothing."""

    picture: Picture
    matrix: Array  # (2, 3): takes (x, y, 1) in pixels of the first view to this one
    turn: float  # in radians


@dataclass(frozen=True)
class Sample:
    """What one channel's `study` kept of each picture."""

    own: Sequence[Arrays]  # of the collection's pictures
    stand_ins: Sequence[Arrays]  # of synthetic scenes, which fill a sample that is small or blank
    seed: int
    rng: np.random.Generator  # shared by the channels, which draw from it in the recipe's order


class Channel(ABC, Generic[Fitted, Table]):
    """One stored part of an image. By default it learns nothing, and stores what it describes in plain columns.

    `settings` is the text that the collection's recipe has for the channel, and empty for its defaults.
    """

    name: str
    version: int  # raise it when what is stored must be made again; collections then upgrade by themselves
    is_optional = False  # whether only recipes with settings for it have it
    has_lists = False  # whether it is to `grow`

    @abstractmethod
    def describe(self, picture: Picture, settings: str) -> Arrays: ...

    def study(self, described: Arrays, picture: Picture, view: SecondView | None) -> Arrays:
        """What `fit` needs of one picture of the sample. Only this is held in memory for all of them."""
        return {}

    def fit(self, sample: Sample, settings: str) -> Arrays:
        return {}

    def grow(self, fitted: Fitted, rows: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
        """Arrays to add to what `fit` gave, or to put in their place. They must change no score."""
        return {}

    def open_model(self, arrays: Arrays) -> Fitted:
        """What `fit` gave, ready for use."""
        return cast(Fitted, arrays)

    def has_drifted(self, old: Fitted, new: Fitted) -> bool:
        """Whether two fits differ by more than those of two samples of one collection do."""
        return False

    def encode(self, fitted: Fitted, described: Arrays) -> Arrays:
        """One image's row. It must not be a view of `described`, which is much larger and would stay in memory."""
        return {name: array.copy() for name, array in described.items()}

    def build(self, fitted: Fitted, rows: Sequence[Arrays]) -> Arrays:
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def open_table(self, arrays: Arrays) -> Table:
        """What `build` gave, ready for use."""
        return cast(Table, arrays)

    def row(self, table: Table, number: int) -> Arrays:
        """What `encode` gave for that image."""
        return {name: column[number] for name, column in cast(Arrays, table).items()}
