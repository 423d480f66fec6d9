"""Why an image answered a color query: its palette, and the pixels that a color covers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coloseek.types.color_terms import ColorTerm
from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.colormap.channel import SAMPLES, palette_colors
from coloseek_engine.color.codes import encode, points_of
from coloseek_engine.color.regions import name_colors, region_of
from coloseek_engine.imaging.picture import Picture

_SAME_COLOR = 6.0  # shades closer than this are one swatch, however many are asked for
_LEAST_SHARE = 0.002
_LIGHTNESS_WEIGHT = 0.6  # light and shade on one surface should part later than two hues


class Swatch(NamedTuple):
    hex: str
    name: str
    share: float


def image_palette(picture: Picture, count: int = 6) -> list[Swatch]:
    """At most `count` colors, the largest first. Their shares sum to 1, unless all is absent."""
    if picture.is_absent:
        return []
    colors, counts = palette_colors(picture)
    points = points_of(np.rint(colors).astype(np.uint8)) * np.array([_LIGHTNESS_WEIGHT, 1, 1])
    while len(counts) > 1:
        kept, dropped, is_distinct = _closest_pair(points, counts)
        if is_distinct and len(counts) <= count:
            break
        pair = [kept, dropped]
        for means in (colors, points):
            means[kept] = counts[pair] @ means[pair] / counts[pair].sum()
        counts[kept] += counts[dropped]
        colors, points, counts = (np.delete(array, dropped, axis=0) for array in (colors, points, counts))
    order = np.argsort(-counts, kind="stable")
    shown = np.rint(colors[order]).astype(np.uint8)
    return [
        Swatch("#" + color.tobytes().hex(), name, share)
        for color, name, share in zip(shown, name_colors(shown), (counts[order] / SAMPLES).tolist(), strict=True)
    ]


def color_mask(picture: Picture, terms: Sequence[ColorTerm]) -> Pixels:
    """The back-projection: 255 where one of the terms covers the pixel, and 0 elsewhere."""
    return (np.any([region_of(term) for term in terms], axis=0) * np.uint8(255))[
        encode(picture.own_colors)
    ] * picture.present


def _closest_pair(points: Floats, counts: Array) -> tuple[int, int, bool]:
    """The two that are cheapest to join, and whether all differ enough to be shown apart.

    The cost is Ward's with the root of the sizes, so that a small accent outlasts two shades of a large area.
    """
    squares = (points**2).sum(axis=1)
    gaps = squares[:, None] + squares - 2 * points @ points.T
    np.fill_diagonal(gaps, np.inf)
    costs = gaps * np.sqrt(np.outer(counts, counts) / np.add.outer(counts, counts))
    needless = (gaps < _SAME_COLOR**2) | (counts < _LEAST_SHARE * SAMPLES)
    np.fill_diagonal(needless, False)
    kept, dropped = divmod(int(np.where(needless | ~needless.any(), costs, np.inf).argmin()), len(counts))
    return kept, dropped, not needless.any()
