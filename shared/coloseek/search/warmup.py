"""Compiling every kernel ahead of the first request, or loading it from numba's cache."""

import numpy as np

from coloseek.arrays import pack, unpack
from coloseek.index.building import build_segment, encode_image
from coloseek.index.segment import Segment
from coloseek.model.training import train_model
from coloseek.model.views import dead_leaves
from coloseek.search.like import Example, LikeMatcher
from coloseek.search.pattern import PatternMatcher, prototypes, query_window
from coloseek.search.ranking import search
from coloseek.search.snapshot import Snapshot
from coloseek.windows.extraction import extract


def warm_up() -> None:
    """Index and search a made-up collection that is large enough to be routed."""
    picture, rows = dead_leaves(np.random.default_rng(0)), 128
    model = train_model([picture])
    segment = Segment(build_segment(model, [encode_image(model, unpack(pack(extract(picture))))] * rows))
    snapshot = Snapshot(model, [segment], [str(row) for row in range(rows)], segment.sizes, np.ones(rows, bool))
    search(snapshot, LikeMatcher(model, [Example(picture[:100, :100])]), 1)
    sought = prototypes(model.patterns, [query_window(picture, True)], [1])
    search(snapshot, PatternMatcher(model.patterns, sought), 1)
