"""What MIRROR does to an example."""

from dataclasses import dataclass

import cv2
import numpy as np

from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.picture import Picture


@dataclass(frozen=True)
class Reflection:
    """Top and bottom are swapped if `mirrored`, and then the picture is turned counterclockwise."""

    mirrored: bool = False
    degrees: float = 0.0

    def after(self, axis: float) -> "Reflection":
        """This, applied to what has been mirrored in an axis at that many degrees from the horizontal."""
        return Reflection(not self.mirrored, (self.degrees + (-2 if self.mirrored else 2) * axis) % 360)

    def squared(self) -> "Reflection":
        """The nearest that moves whole pixels, for a matcher that finds turned things by itself."""
        return Reflection(self.mirrored, 90 * round(self.degrees / 90))

    def of(self, picture: Picture) -> Picture:
        """`apply`, to the pixels and the mask."""
        return Picture(
            self.apply(picture.pixels), None if picture.mask is None else self.apply(picture.mask), picture.ground
        )

    def apply(self, pixels: Pixels) -> Pixels:
        """What is left over from quarter turns keeps the frame, and fills its corners by reflection."""
        quarters = round(self.degrees / 90)
        if self.mirrored or quarters:
            pixels = np.rot90(pixels[::-1] if self.mirrored else pixels, quarters).copy()
        if rest := self.degrees - 90 * quarters:
            height, width = pixels.shape[:2]
            turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), rest, 1)
            return np.asarray(cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REFLECT), np.uint8)
        return pixels
