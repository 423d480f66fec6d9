"""Which color windows are cut from a stored picture, and which from an example."""

import math

import numpy as np

from coloseek_engine.arrays import Arrays
from coloseek_engine.channels.color_windows.descriptor import COLORS, GRAIN, LAYOUT, color_windows
from coloseek_engine.channels.windows.channel import WindowChannel
from coloseek_engine.channels.windows.codebook import Codebook
from coloseek_engine.channels.windows.pyramids import Pyramid, Windows, joined, room_of, stored_pyramid
from coloseek_engine.channels.windows.training import Design
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.pyramid import SIDE

_STORED_FINEST = 160
_EXAMPLE_LEVELS, _EXAMPLE_PER_LEVEL = 6, 12


class ColorWindowChannel(WindowChannel):
    name = "color"
    version = 2
    design = Design(
        weights=((COLORS, 1), (GRAIN, 0.7), (LAYOUT, 0.08)),
        trust=1,
        flatten=0.0,
        dimensions=96,
        cells=32,
        slack=(0.3, 0.4),
        drift=24,
    )

    def stored_windows(self, picture: Picture) -> Windows:
        """The grid starts on the finest level that it can cover with overlapping windows."""
        levels = picture.once(stored_pyramid).levels[:-2]
        count = _STORED_FINEST * room_of(picture)
        strides = [math.sqrt(level.width * level.height / count) for level in levels]
        finest = next((number for number, stride in enumerate(strides) if stride < 0.9 * SIDE), len(levels) - 1)
        return joined(color_windows(level, max(10.0, strides[finest])) for level in levels[finest::2])


COLOR_WINDOWS = ColorWindowChannel()


def example_colors(pyramid: Pyramid) -> Windows:
    """From an `example_pyramid`."""
    return joined(
        color_windows(level, max(6.0, math.sqrt(level.width * level.height / _EXAMPLE_PER_LEVEL)))
        for level in pyramid.levels[-6::-2][:_EXAMPLE_LEVELS]
    )


def familiarity(codebook: Codebook, described: Arrays) -> float:
    """From 0 to 1: the mean cosine of an image's windows with their lists. It falls for images unlike the sample."""
    return float(np.clip(codebook.nearest_lists(codebook.embed(described["descriptors"][::8]))[1].mean(), 0, 1))
