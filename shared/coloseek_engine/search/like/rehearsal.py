"""Compiling the slowest kernels of `like` before there is anything to search. They need no model."""

import numpy as np

from coloseek_engine.color.histograms import BINS
from coloseek_engine.kernels.cache import is_compiled
from coloseek_engine.search.like.alignment import make_solvers, make_templates
from coloseek_engine.search.like.blocks import rate_blocks
from coloseek_engine.search.like.foreground import find_thing
from coloseek_engine.search.like.pixel_evidence import BLOCKS_RECORD, WHOLE_RECORD, Appearance, weigh_pixels

_SIDE = 96


def needs_rehearsal() -> bool:
    return not is_compiled(weigh_pixels)


def rehearse() -> None:
    colors, weights, _ = find_thing(np.random.default_rng(0).integers(0, 256, (_SIDE, _SIDE, 3), np.uint8), None)
    size = complex(_SIDE, _SIDE)
    templates = make_templates(colors, weights)
    ratings = tuple(map(rate_blocks, templates))
    palettes = np.zeros((3, BINS), np.float32)
    appearance = Appearance(size, templates, make_solvers(templates, size), ratings, palettes)
    mosaic = np.zeros((_SIDE * 3 // 2, _SIDE), np.uint8)
    no_poses = np.zeros((0, 3), complex)
    none = np.zeros(0, bool)
    records = np.zeros((0, 1), WHOLE_RECORD), np.zeros((0, 2), BLOCKS_RECORD)
    weigh_pixels(mosaic, size, appearance, no_poses, none, none, *records)
