"""Synthetic families at the ends of the range of sizes, and marks on a clear ground."""

import numpy as np
from numpy.random import Generator

from benchmarks.fitting import things
from benchmarks.fitting.lookalikes import rescaled
from benchmarks.fitting.scenes import Draw, Family, backdrop
from benchmarks.fitting.things import between, opaque, piece, place, resized
from coloseek_engine.imaging.synthetic import relight


def specks(draw: Draw, rng: Generator) -> Family:
    """Small prints in a picture of three megapixels, or panels of a long strip."""
    columns, rows = ((3, 3), (3, 3), (3, 3), (1, 12))[rng.integers(4)]
    tiles = [[resized(piece(draw(), rng, 1, 1.3), 660, 500) for _ in range(columns)] for _ in range(rows)]
    family = Family()
    scene = np.vstack([np.hstack(row) for row in tiles])
    sheet = things.poster(draw(), rng)
    box = place(scene, opaque(sheet), rng, between(rng, 36, 130), rng.normal(0, 0.15), 0.3)
    family.views.append((relight(scene, rng, 0.1, 0.03, 1), box))
    family.examples += [(sheet, None), (piece(tiles[rng.integers(rows)][0], rng, between(rng, 0.25, 1.2)), None)]
    return family


def miniatures(draw: Draw, rng: Generator) -> Family:
    """A picture, and files of it with a few dozen pixels."""
    photo, family = draw(), Family()
    for side in between(rng, 20, 40), between(rng, 40, 110):
        small = rescaled(photo, side / max(photo.shape))
        family.views.append((small, [0, 0, *small.shape[1::-1]]))
    family.examples += [(photo, None), (family.views[0][0], None)]
    return family


def cutouts(draw: Draw, rng: Generator) -> Family:
    """A mark with a clear ground, printed over photos."""
    marks = things.emblem(rng)
    inks = np.array([things.paint(rng) for _ in range(3)])
    family = Family()
    if rng.random() < 0.5:
        marks = things.lettering(rng, 300, rng.uniform(50, 110)) // 128
        inks[2] = inks[1]
    mark = np.dstack([inks[np.maximum(marks, 1)], 255 * (marks > 0)]).astype(np.uint8)
    for number in range(5):
        scene = relight(backdrop(draw, rng, 0.3), rng, 0.3, 0.03, 0)
        side = min(scene.shape[:2]) * between(rng, 0.13, 0.5)
        other = mark.copy()
        other[..., 3] = resized(
            things.lettering(rng, 300, 80) if rng.random() < 0.6 else 255 * np.minimum(things.emblem(rng), 1),
            *marks.shape[::-1],
        )
        box = place(scene, mark if number < 3 else other, rng, side, rng.normal(0, 0.08), 0.2)
        if number < 3:
            family.views.append((relight(scene, rng, 0.05, 0.02, 1), box))
        else:
            family.lookalikes.append(scene)
    family.examples.append((np.pad(mark, ((int(rng.integers(30)),), (int(rng.integers(30)),), (0,))), None))
    return family
