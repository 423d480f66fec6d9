"""Which shape windows are cut from a stored picture, and which from an example."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.channels.shape import descriptor, network
from coloseek_engine.channels.windows.channel import WindowChannel
from coloseek_engine.channels.windows.codebook import Codebook
from coloseek_engine.channels.windows.pyramids import Pyramid, Windows, joined, room_of, stored_pyramid
from coloseek_engine.channels.windows.training import Design
from coloseek_engine.color.saturation import saturation
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.pyramid import MARGIN, SIDE, Level, build_pyramid

# Points are shared among the levels as size to the power of minus the falloff.
_STORED, _STORED_FALLOFF = 500, 1.65
_EXAMPLE, _EXAMPLE_FALLOFF = ((60, 220, 380), (100, 350, 900)), 1.1  # by the example's side
_MOST_VIVID, _VIVID_PER_PIXEL, _LEAST_VIVID = 60, 0.15, 6
_RIVALRY = 0.6  # a stored window has one direction, so an example's point is cut in each that may have won there
# A small thing has few stored windows, and they are about as large as it is. So the largest probes lie on a grid.
_GRID_LARGEST, _GRID_STRIDE = 1.1, 4.7
_GRID_LEVELS = (100, 550), (9, 4)  # by the example's side; a large one is mostly a scene, whose layout says little


class ShapeChannel(WindowChannel):
    name = "shape"
    version = 3
    design = Design(
        weights=(), trust=3, flatten=0.0, dimensions=network.DIMENSIONS, cells=16, slack=(0.16, 0.2), drift=11
    )

    def stored_windows(self, picture: Picture) -> Windows:
        return described(picture.once(stored_measures))


SHAPE = ShapeChannel()


def described(measured: Windows) -> Windows:
    return Windows(measured.places, network.descriptors_of(measured.descriptors))


def stored_measures(picture: Picture) -> Windows:
    pyramid = picture.once(stored_pyramid)
    room = room_of(picture)
    weights = _interest(pyramid.levels[len(pyramid.levels) // 2 - 1], room)
    vivid = list(_on_vivid_edges(pyramid, round(_MOST_VIVID * room)))
    budget = round(_STORED * room) - sum(len(places) for places, _ in vivid)
    return joined([*_on_salient_points(pyramid, budget, _STORED_FALLOFF, weights, 1.0), *vivid])


def example_measures(pyramid: Pyramid, weights: Floats) -> Windows:
    """From an `example_pyramid`, the largest first. `weights` is a map of where they are wanted."""
    fitting = [level for level in pyramid.levels if SIDE * level.scale <= _GRID_LARGEST * pyramid.mean_side]
    gridded = fitting[::-1][: round(float(np.interp(pyramid.mean_side, *_GRID_LEVELS)))]
    grids = [descriptor.shape_windows(level, _grid(level), _RIVALRY) for level in gridded]
    budget = int(np.interp(pyramid.mean_side, *_EXAMPLE))
    places, measures = joined([*grids, *_on_salient_points(pyramid, budget, _EXAMPLE_FALLOFF, weights, _RIVALRY)])
    order = np.argsort(-places[:, 2], kind="stable")
    return Windows(places[order], measures[order])


def eigenwindows(codebook: Codebook) -> Pixels:
    """Each cell's principal components as sRGB pictures: (cells, components, 8, 8, 3)."""
    changes = network.measures_behind(codebook.bases[:, 1:] @ codebook.loadings)
    pictures = descriptor.draw_shapes(changes.reshape(-1, changes.shape[2]))
    return np.reshape(pictures, changes.shape[:2] + pictures.shape[1:])


def _interest(level: Level, room: float) -> Floats:
    """Where a stored picture deserves more windows than its contrast alone would bring."""
    grid = round(24 * room**0.5)
    colors = cv2.resize(level.pixels[MARGIN:-MARGIN, MARGIN:-MARGIN], (grid, grid), interpolation=cv2.INTER_AREA)
    chroma = colors[..., 1] + 1j * colors[..., 2]
    # A color that stands out, such as a stamp's among black text, which has more contrast.
    oddity = abs(chroma - chroma.mean())
    standing_out = np.clip(oddity / (3 * oddity.mean() + 0.5), 1, 8)
    # Photographers put what matters in the middle. That holds less for large pictures, such as scans.
    off_center = np.add.outer(*[np.linspace(-1, 1, grid) ** 2] * 2)
    return (standing_out * np.exp(-0.8 * off_center / room)).astype(np.float32)


def _on_salient_points(
    pyramid: Pyramid, budget: int, falloff: float, weights: Floats, rivalry: float
) -> Iterator[tuple[Floats, Pixels]]:
    """Share a budget of points among levels, coarse ones first: what they cannot use goes to the finer ones."""
    levels, per_octave = pyramid.levels, pyramid.per_octave
    shares = [level.scale**-falloff for level in levels[:-per_octave]]
    for number in reversed(range(len(shares))):
        count = round(budget * shares[number] / sum(shares[: number + 1]))
        points = descriptor.salient_points(levels[number + per_octave], count, weights)
        budget -= len(points)
        yield descriptor.shape_windows(levels[number], points, rivalry)


def _on_vivid_edges(pyramid: Pyramid, most: int) -> Iterator[tuple[Floats, Pixels]]:
    """Windows of the picture's saturation, where that shows shapes that its luma does not, such as red on brown.

    A vivid mark is light on dark there, like the negative of the same mark on white.
    """
    if len(pyramid.levels) < 7:
        return
    coarse = pyramid.levels[4]
    luma = _contrast(coarse.pixels[MARGIN:-MARGIN, MARGIN:-MARGIN, 0])
    vivid = _contrast(_saturation_of(coarse))
    unseen = np.maximum(vivid - luma - _LEAST_VIVID, 0)
    if budget := min(most, int(np.count_nonzero(unseen) * _VIVID_PER_PIXEL)):
        finest = pyramid.levels[1]
        levels = [replace(it, scale=it.scale * finest.scale) for it in build_pyramid(_saturation_of(finest), 1, 6, 2)]
        yield from _on_salient_points(replace(pyramid, levels=levels), budget, 1.0, unseen, 1.0)


def _saturation_of(level: Level) -> Pixels:
    _, red, blue = cv2.split(level.pixels[MARGIN:-MARGIN, MARGIN:-MARGIN])
    return saturation(np.asarray(red), np.asarray(blue))


def _contrast(plane: Pixels) -> Floats:
    values = plane.astype(np.float32)
    return np.asarray(cv2.blur(cv2.absdiff(values, cv2.blur(values, (5, 5))), (5, 5)))


def _grid(level: Level) -> Floats:
    """(column, row, 0) in a level's arrays, for windows that reach a little over its edge."""
    spans = [max(length - 10, 0) for length in (level.width, level.height)]
    across, down = (
        np.linspace(-span, span, min(round(span / _GRID_STRIDE) + 1, 32)) / 2 * (span > 2) for span in spans
    )
    middle = MARGIN + (np.array([level.width, level.height]) - 1) / 2
    points = np.zeros((len(down), len(across), 3), np.float32)
    points[..., 0], points[..., 1] = middle[0] + across, middle[1] + down[:, None]
    return points.reshape(-1, 3)
