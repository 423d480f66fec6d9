"""Which shape windows are cut from a stored picture, and which from an example."""

import cv2
import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.channels.shape import descriptor
from coloseek_engine.channels.windows.channel import WindowChannel
from coloseek_engine.channels.windows.codebook import Codebook
from coloseek_engine.channels.windows.pyramids import Pyramid, Windows, fineness, joined, stored_pyramid
from coloseek_engine.channels.windows.training import Design
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.pyramid import MARGIN, Level

# Windows are shared among the levels as size to the power of minus the falloff.
_STORED, _STORED_FALLOFF = 500, 1.65
_EXAMPLE, _EXAMPLE_FALLOFF = (96, 288), 1.1  # from a small example to a large one
_EXAMPLE_PER_PIXEL = 1.7  # of its side


class ShapeChannel(WindowChannel):
    name = "shape"
    version = 2
    design = Design(
        weights=((descriptor.GRADIENTS, 1), (descriptor.LUMA, 0.4), (descriptor.CHROMA, 0.8), (descriptor.TONE, 0.4)),
        trust=0.1,
        flatten=0.1,
        dimensions=64,
        cells=16,
        slack=(0.16, 0.2),
    )

    def stored_windows(self, picture: Picture) -> Windows:
        pyramid, detail = picture.once(stored_pyramid), fineness(picture)
        weights = _interest(pyramid.levels[len(pyramid.levels) // 2 - 1], detail)
        return _shapes(pyramid, _STORED * detail**2, _STORED_FALLOFF, weights)

    def example_windows(self, pyramid: Pyramid, weights: Floats) -> Windows:
        """The largest come again as negatives, since a mark may be light on dark or dark on light."""
        budget = int(np.clip(24 * round(_EXAMPLE_PER_PIXEL * pyramid.mean_side / 24), *_EXAMPLE))  # fills blocks of 32
        shapes, largest = _shapes(pyramid, budget, _EXAMPLE_FALLOFF, weights), slice(budget // 3)
        return joined([shapes, descriptor.negatives(shapes.places[largest], shapes.descriptors[largest])])


SHAPE = ShapeChannel()


def eigenwindows(codebook: Codebook) -> Pixels:
    """Each cell's principal components as sRGB pictures: (cells, components, 8, 8, 3)."""
    changes = codebook.bases[:, 1:] @ codebook.loadings
    pictures = descriptor.draw_shapes(changes.reshape(-1, changes.shape[2]))
    return np.reshape(pictures, changes.shape[:2] + pictures.shape[1:])


def _interest(level: Level, detail: int) -> Floats:
    """Where a stored picture deserves more windows than its contrast alone would bring."""
    grid = 24 * detail
    colors = cv2.resize(level.pixels[MARGIN:-MARGIN, MARGIN:-MARGIN], (grid, grid), interpolation=cv2.INTER_AREA)
    chroma = colors[..., 1] + 1j * colors[..., 2]
    # A color that stands out, such as a stamp's among black text, which has more contrast.
    oddity = abs(chroma - chroma.mean())
    standing_out = np.clip(oddity / (3 * oddity.mean() + 0.5), 1, 8)
    # Photographers put what matters in the middle. That holds less for the scans that need more detail.
    off_center = np.add.outer(*[np.linspace(-1, 1, grid) ** 2] * 2)
    return (standing_out * np.exp(-0.8 * off_center / detail**2)).astype(np.float32)


def _shapes(pyramid: Pyramid, budget: int, falloff: float, weights: Floats) -> Windows:
    """Share a budget among levels, coarse ones first: what they cannot use goes to the finer ones."""
    levels, per_octave = pyramid.levels, pyramid.per_octave
    shares = [level.scale**-falloff for level in levels[:-per_octave]]
    parts = []
    for number in reversed(range(len(shares))):
        count = round(budget * shares[number] / sum(shares[: number + 1]))
        parts.append(descriptor.shape_windows(levels[number], levels[number + per_octave], count, weights))
        budget -= len(parts[-1][0])
    return joined(parts)
