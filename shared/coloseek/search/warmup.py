"""Compiling every kernel ahead of the first request, or loading it from numba's cache."""

import numpy as np

from coloseek.arrays import pack, unpack
from coloseek.color.naming.terms import ColorTerm
from coloseek.index.building import build_segment, encode_image
from coloseek.index.segment import Segment
from coloseek.model.training import train_model
from coloseek.model.views import dead_leaves
from coloseek.search.colors.has_color import ColorMatcher
from coloseek.search.colors.palette import PaletteMatcher
from coloseek.search.colors.sketch import SketchMatcher
from coloseek.search.like import Example, LikeMatcher
from coloseek.search.like.example import prepare
from coloseek.search.like.proposal import promise
from coloseek.search.matcher import Matcher
from coloseek.search.pattern import PatternMatcher, prototypes, query_window
from coloseek.search.ranking import search
from coloseek.search.similar.matcher import SimilarMatcher
from coloseek.search.snapshot import Snapshot
from coloseek.windows.extraction import extract


def warm_up() -> None:
    """Index one made-up picture and search for it in every way."""
    picture = dead_leaves(np.random.default_rng(0))
    model = train_model([picture])
    segment = Segment(build_segment(model, [encode_image(model, unpack(pack(extract(picture))))]))
    snapshot = Snapshot(model, [segment], [""], segment.sizes, np.ones(1, bool))
    for is_allowed in (True, False):  # through the lists, and row by row
        promise(prepare(model, picture), snapshot, np.array([is_allowed]), 1)
    matchers: list[Matcher] = [
        LikeMatcher(model, [Example(picture[:100, :100])]),
        PatternMatcher(model.patterns, prototypes(model.patterns, [query_window(picture, True)], [1])),
        ColorMatcher(ColorTerm("#c02020")),
        PaletteMatcher([("red", 1)]),
        SketchMatcher(np.dstack([picture, picture[..., 0]])),
        SimilarMatcher(model.features, [segment.features.row(0)], [1]),
    ]
    for matcher in matchers:
        search(snapshot, matcher, 1)
