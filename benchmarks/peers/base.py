"""What a peer is: pictures in, and for each example a score per picture."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from coloseek.types.boxes import Box

Picture = NDArray[np.uint8]  # (height, width, 3) in OpenCV's BGR order
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Answer:
    scores: Floats
    boxes: Mapping[int, Box] = field(default_factory=dict)  # by picture number


class Peer(Protocol):
    def index(self, pictures: Iterable[Picture]) -> int:
        """Make the pictures searchable, and return the size of the index in bytes."""

    def search(self, example: Picture) -> Answer: ...


class VectorPeer:
    """One vector per picture, compared by cosine with all the others."""

    def __init__(self, embed: Callable[[Picture], Floats]) -> None:
        self._embed = embed

    def index(self, pictures: Iterable[Picture]) -> int:
        self._vectors = normalized(np.stack([self._embed(picture) for picture in pictures]))
        return self._vectors.nbytes

    def search(self, example: Picture) -> Answer:
        return Answer(self._vectors @ normalized(self._embed(example)))


def normalized(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / lengths.clip(min=1e-9), np.float32)
