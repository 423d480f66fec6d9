"""Kinds of evidence, and the records that kernels write them into by name."""

from typing import Any, Literal, NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Floats

Aspect = Literal["both", "shape", "color"]  # what a match goes by
RAISES, EITHER, LOWERS = 1, 0, -1


class Evidence(NamedTuple):
    name: str
    aspect: Aspect | Literal["mixed"]  # "both" is heard in every match; "mixed", the shapes of colors, only by both
    sign: int  # what more of it may do to the odds

    def counts(self, by: Aspect) -> bool:
        return "both" in (by, self.aspect) or by == self.aspect


Kinds = tuple[Evidence, ...]


def record_of(kinds: Kinds) -> np.dtype[Any]:
    return np.dtype([(kind.name, np.float32) for kind in kinds])


def qualified(word: str, kinds: Kinds, aspect: Aspect | None = None) -> Kinds:
    """The same kinds, gathered from another source."""
    return tuple(Evidence(f"{word}_{kind.name}", aspect or kind.aspect, kind.sign) for kind in kinds)


def side_by_side(*records: Array) -> Floats:
    """Arrays of records, each (images, poses, sources), as one of (images, poses, all their numbers)."""
    return np.concatenate([part.view(np.float32) for part in records], axis=2)
