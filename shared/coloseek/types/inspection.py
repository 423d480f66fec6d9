"""What `back_project`, `explain` and `inspect_*` return. Apart from `values`, which loads without numpy."""

from dataclasses import dataclass
from typing import Self

from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.arrays import array_from_wire
from coloseek_engine.arrays import Floats, Pixels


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

    @classmethod
    def from_wire(cls, reply: calls.BackProjectResponse) -> Self:
        found = [Prototype(array_from_wire(it.picture), it.cell, list(it.examples)) for it in reply.prototypes]
        return cls(found, list(reply.rejected), reply.model)


@dataclass(frozen=True, slots=True)
class Explanation:
    picture: Pixels  # the image, reduced
    masks: dict[int, Pixels]  # by leaf, counted from 0: the picture's pixels that answer it, from 0 to 255

    @property
    def shares(self) -> dict[int, float]:
        """By leaf: how much of the picture its mask covers."""
        return {leaf: float(mask.mean()) / 255 for leaf, mask in self.masks.items()}

    @classmethod
    def from_wire(cls, reply: calls.ExplainResponse) -> Self:
        return cls(array_from_wire(reply.picture), {it.leaf: array_from_wire(it.mask) for it in reply.evidence})


@dataclass(frozen=True, slots=True)
class Layer:
    saliency: Floats | None  # to be stretched over the picture
    windows: Floats  # (n, 4): center x and y, side, and angle in radians


@dataclass(frozen=True, slots=True)
class ImageInspection:
    picture: Pixels
    layers: dict[str, Layer]

    @classmethod
    def from_wire(cls, reply: calls.InspectImageResponse) -> Self:
        layers = {
            it.name: Layer(
                array_from_wire(it.saliency) if it.HasField("saliency") else None, array_from_wire(it.windows)
            )
            for it in reply.layers
        }
        return cls(array_from_wire(reply.picture), layers)


@dataclass(frozen=True, slots=True)
class Components:
    eigenvalues: Floats  # (cells, components)
    eigenwindows: Pixels  # (cells, components, side, side, 3)


def components_from_wire(reply: calls.InspectModelResponse) -> dict[str, Components]:
    return {
        it.name: Components(array_from_wire(it.eigenvalues), array_from_wire(it.eigenwindows))
        for it in reply.components
    }
