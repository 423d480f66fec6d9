"""A picture on its way through the channels, with the intermediates that they share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Pixels
from coloseek_engine.color.spaces import luma_chroma

Shared = TypeVar("Shared")
PRESENT = 128  # from this value of the mask, a pixel counts


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels  # (height, width, 3) sRGB
    mask: Pixels | None = None  # (height, width): from 0, absent, to 255; None if all is opaque
    ground: int = 255  # the gray that shows in `pixels` where they are absent
    _shared: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def planes(self) -> Pixels:
        """(height, width, 3): luma and two chromas."""
        return luma_chroma(self.pixels)

    @cached_property
    def present(self) -> Array:
        """(height, width) booleans: the pixels that count."""
        return np.ones(self.pixels.shape[:2], bool) if self.mask is None else self.mask >= PRESENT

    @property
    def is_absent(self) -> bool:
        """Whether no pixel counts."""
        return self.mask is not None and not self.present.any()

    @cached_property
    def own_colors(self) -> Pixels:
        """`pixels` without the ground: it is taken out of blended edges, and absent pixels repeat the nearest color."""
        if self.mask is None or self.is_absent:
            return self.pixels
        opacities = self.mask[self.present][:, None] / np.float32(255)
        colors = (self.pixels[self.present] - np.float32(self.ground)) / opacities + self.ground
        absent = (~self.present).view(np.uint8)
        _, nearest = cv2.distanceTransformWithLabels(absent, cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL)
        return np.rint(colors).clip(0, 255).astype(np.uint8)[np.asarray(nearest, np.int32) - 1]

    def once(self, make: Callable[["Picture"], Shared]) -> Shared:
        """`make(self)`, worked out for the first channel that asks."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(Shared, self._shared[make])
