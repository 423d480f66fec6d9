"""How a collection's model for `pattern` is trained. The defaults are the paper's choices, but for exact PCA."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, Self, get_args

from coloseek.errors import InvalidInputError

Space = Literal["rgb", "lab", "gray"]


@dataclass(frozen=True, slots=True)
class PatternTraining:
    space: Space = "rgb"
    gaussian_mask: bool = False  # fade each window toward its border
    single_cell: bool = False  # one global PCA
    sanger: bool = False  # learn the components by Sanger's rule

    def __post_init__(self) -> None:
        if self.space not in get_args(Space):
            raise InvalidInputError(f"the color space is one of {', '.join(get_args(Space))}, not {self.space!r}")

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls(**json.loads(text))


DEFAULT_TRAINING = PatternTraining()
