"""CPU per query, from the query's values to its hits, with no color remembered from the last query."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks.colors.columns import snapshot_of
from benchmarks.colors.drawing import HANDS, draw
from benchmarks.in_process import examples_of
from benchmarks.suite import Suite
from benchmarks.tables import Table
from coloseek.types.color_names import EVERYDAY
from coloseek.types.color_terms import ColorTerm
from coloseek.types.placement import PARTS
from coloseek_engine.arrays import Pixels
from coloseek_engine.channels.colormap import palette
from coloseek_engine.channels.colormap.channel import COLORMAP
from coloseek_engine.channels.colormap.has_color import ColorMatcher
from coloseek_engine.channels.colormap.palette import PaletteMatcher
from coloseek_engine.channels.colormap.sketch import SketchMatcher
from coloseek_engine.color import regions
from coloseek_engine.matcher import Matcher
from coloseek_engine.search.algebra import AtLeast, Formula, Leaf, Not
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.ranking import search
from coloseek_engine.search.spatial.predicates import RelationMatcher, part_matcher
from coloseek_engine.snapshot import Snapshot

_Make = Callable[[], Formula | Matcher]
_LARGE, _SEGMENTS, _RUNS, _EXAMPLES = 100_000, 9, 5, 40


def measure(snapshot: Snapshot, suite: Suite) -> Table:
    examples = [examples_of(query)[0].pixels for query in suite.queries[:: max(1, len(suite.queries) // _EXAMPLES)]]
    large = snapshot_of(snapshot.segments[0][COLORMAP], _LARGE, _SEGMENTS)
    size = f"{len(snapshot.ids):,}"
    table = {
        name: {size: _median_ms(snapshot, [make] * _RUNS), f"{_LARGE:,}": _median_ms(large, [make] * _RUNS)}
        for name, make in _color_queries(examples[0]).items()
    }
    around_like: dict[str, Callable[[Matcher], Formula | Matcher]] = {
        "like": lambda like: like,
        "like AND 30% red": lambda like: _both(like, _color("red", 0.3)),
        "like AND blue": lambda like: _both(like, _color("blue")),
        "like within top": lambda like: part_matcher(like, PARTS["top"]),
    }

    def build(around: Callable[[Matcher], Formula | Matcher], pixels: Pixels) -> Formula | Matcher:
        return around(LikeMatcher(snapshot.model, [Example(pixels)]))

    for name, around in around_like.items():
        table[name] = {size: _median_ms(snapshot, [partial(build, around, pixels) for pixels in examples])}
    return table


def _color_queries(photo: Pixels) -> dict[str, _Make]:
    drawing = draw(photo, HANDS["warped"], np.random.default_rng(0))
    return {
        "blue (half of the images)": lambda: _color("blue"),
        "#704214": lambda: _color("#704214"),
        "red AND NOT blue": lambda: AtLeast(2, [Leaf(_color("red")), Not(Leaf(_color("blue")))]),
        "palette of three": lambda: PaletteMatcher([("#704214", 5), ("ivory", 3), ("dark green", 2)]),
        "palette of 16 names": lambda: PaletteMatcher([(name, 1) for name in EVERYDAY[:16]]),
        "sketch": lambda: SketchMatcher(drawing),
        "blue within top": lambda: part_matcher(_color("blue"), PARTS["top"]),
        "blue above green": lambda: RelationMatcher(_color("blue"), "above", _color("green")),
        "blue inside green": lambda: RelationMatcher(_color("blue"), "inside", _color("green")),
    }


def _median_ms(snapshot: Snapshot, queries: Sequence[_Make]) -> float:
    seconds = []
    for make in queries:
        regions.region_of.cache_clear()
        palette._closeness.cache_clear()
        start = time.process_time()
        search(snapshot, make(), 20)
        seconds.append(time.process_time() - start)
    return 1000 * float(np.median(seconds))


def _color(name: str, min_share: float | None = None) -> ColorMatcher:
    return ColorMatcher(ColorTerm(name), min_share)


def _both(first: Matcher, second: Matcher) -> Formula:
    return AtLeast(2, [Leaf(first), Leaf(second)])
