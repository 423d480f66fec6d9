"""Compiling every kernel ahead of the first request, or loading it from numba's cache."""

import numpy as np

from coloseek.types.color_terms import ColorTerm
from coloseek_engine.arrays import pack, unpack
from coloseek_engine.channels.colormap.has_color import ColorMatcher
from coloseek_engine.channels.colormap.palette import PaletteMatcher
from coloseek_engine.channels.colormap.sketch import SketchMatcher
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.channels.features.matcher import SimilarMatcher
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.matcher import PatternMatcher, prototypes, query_window
from coloseek_engine.channels.thumbnail.channel import THUMBNAIL
from coloseek_engine.channels.vectors import graphs
from coloseek_engine.channels.vectors.column import VectorColumn
from coloseek_engine.channels.vectors.matcher import NearestMatcher
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.synthetic import dead_leaves
from coloseek_engine.matcher import Matcher
from coloseek_engine.model import train_model
from coloseek_engine.recipe import describe
from coloseek_engine.search.duplicates.prints import Print
from coloseek_engine.search.duplicates.proposal import propose
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.like.example import prepare
from coloseek_engine.search.like.proposal import by_glance, promise
from coloseek_engine.search.ranking import search
from coloseek_engine.segment import Segment, build_segment, encode_image
from coloseek_engine.snapshot import Snapshot


def warm_up() -> None:
    """Index one synthetic picture and search for it in every way."""
    picture = dead_leaves(np.random.default_rng(0))
    model = train_model([Picture(picture)])
    segment = Segment(build_segment(model, [encode_image(model, unpack(pack(describe(Picture(picture)))))]))
    snapshot = Snapshot(model, [segment], [""], segment.sizes, np.ones(1, bool))
    probes = prepare(model, Example(picture)).probes
    for is_allowed in (True, False):  # through the lists, and row by row
        promise(probes, snapshot, np.array([is_allowed]), 1)
    by_glance(probes, snapshot, np.ones(1, np.float32), 1)
    thumbnail = THUMBNAIL.row(segment[THUMBNAIL], 0)["bytes"].tobytes()
    propose(snapshot, snapshot.live, Print("", picture.shape[1], picture.shape[0], 0, thumbnail))
    column = VectorColumn(np.zeros(1, np.int64), np.ones((1, 1), np.float32))
    graphs.build(column)
    matchers: list[Matcher] = [
        LikeMatcher(model, [Example(picture[:100, :100])]),
        PatternMatcher(model[PATTERN], prototypes(model[PATTERN], [query_window(picture, True)], [1])),
        ColorMatcher(ColorTerm("#c02020")),
        PaletteMatcher([("red", 1)]),
        SketchMatcher(np.dstack([picture, picture[..., 0]])),
        SimilarMatcher(model[FEATURES], [segment[FEATURES].row(0)], [1]),
        NearestMatcher([1], "cosine", [column]),
    ]
    for matcher in matchers:
        search(snapshot, matcher, 1)
