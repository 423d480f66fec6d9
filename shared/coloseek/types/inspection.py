"""What `back_project`, `explain` and `inspect_*` return. Apart from `values`, which loads without numpy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Prototype:
    picture: Pixels  # (32, 32, 3) RGB
    cell: int
    examples: list[int]  # those that are averaged in it, counted from 0


@dataclass(frozen=True, slots=True)
class BackProjection:
    prototypes: list[Prototype]  # the majority's first
    rejected: list[int]
    model: int

    @property
    def picture(self) -> Pixels:
        return self.prototypes[0].picture


@dataclass(frozen=True, slots=True)
class Explanation:
    picture: Pixels  # the image, reduced
    masks: dict[int, Pixels]  # by leaf, counted from 0: the picture's pixels that answer it, from 0 to 255
    absent: float = 0.0  # the share of the picture that is transparent

    @property
    def shares(self) -> dict[int, float]:
        """By leaf: how much its mask covers of what is there."""
        return {leaf: float(mask.mean()) / 255 / (1 - self.absent or 1) for leaf, mask in self.masks.items()}


@dataclass(frozen=True, slots=True)
class Layer:
    saliency: Floats | None  # to be stretched over the picture
    windows: Floats  # (n, 4): center x and y, side, and angle in radians


@dataclass(frozen=True, slots=True)
class ImageInspection:
    picture: Pixels
    layers: dict[str, Layer]


@dataclass(frozen=True, slots=True)
class Components:
    eigenvalues: Floats  # (cells, components)
    eigenwindows: Pixels  # (cells, components, side, side, 3)
