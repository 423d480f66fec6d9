"""A picture on its way through the channels, with the intermediates that they share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from coloseek_engine.arrays import Pixels
from coloseek_engine.color.spaces import luma_chroma

Shared = TypeVar("Shared")


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels  # (height, width, 3) sRGB
    _shared: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def planes(self) -> Pixels:
        """(height, width, 3): luma and two chromas."""
        return luma_chroma(self.pixels)

    def once(self, make: Callable[["Picture"], Shared]) -> Shared:
        """`make(self)`, worked out for the first channel that asks."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(Shared, self._shared[make])
