"""How each kind of leaf becomes a matcher."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from coloseek.errors import InvalidInputError, about
from coloseek.limits import MAX_EXAMPLES, check_limit
from coloseek.query.examples import Example
from coloseek.query.leaves.arranged import Arranged
from coloseek.query.leaves.has_color import HasColor
from coloseek.query.leaves.has_label import HasLabel
from coloseek.query.leaves.like import Like
from coloseek.query.leaves.palette import Palette
from coloseek.query.leaves.pattern import Pattern
from coloseek.query.leaves.similar import Similar
from coloseek.query.leaves.sketch import Sketch
from coloseek.query.leaves.within import Within
from coloseek.query.tree import Leaf
from coloseek_engine.arrays import Arrays, Pixels
from coloseek_engine.channels.colormap.has_color import ColorMatcher
from coloseek_engine.channels.colormap.palette import PaletteMatcher
from coloseek_engine.channels.colormap.sketch import SketchMatcher, check_sketch
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.channels.features.matcher import SimilarMatcher, describe
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.matcher import PatternMatcher, prototypes, query_window, rejected
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.matcher import Matcher
from coloseek_engine.model import Model
from coloseek_engine.search import like
from coloseek_engine.search.labels import LabelIndex, LabelMatcher
from coloseek_engine.search.spatial.predicates import RelationMatcher, part_matcher

_Read = TypeVar("_Read")
Maker = Callable[[Model, Reflection], _Read]  # called once more for each MIRROR above the leaf


class Sources(Protocol):
    """Where the things that a query names come from. Each raises the reason if it cannot deliver."""

    def pixels(self, example: Example) -> Pixels:
        """(height, width, 3) sRGB, cut to the example's box."""

    def drawing(self, data: bytes) -> Pixels:
        """(height, width, 4) sRGB with straight alpha."""

    def features(self, ids: Iterable[str]) -> dict[str, Arrays]:
        """The stored features of those of the images that are searchable."""

    def label_indexes(self) -> Sequence[LabelIndex]:
        """One for each segment of the snapshot that is searched."""


def read_leaf(leaf: Leaf, sources: Sources) -> Maker[Matcher]:
    """Reads and checks the leaf's examples, which needs no model."""
    return _READERS[type(leaf)](leaf, sources)


def example_weights(examples: Sequence[Example]) -> list[float]:
    """Each 0 or more, and not all 0."""
    check_limit(len(examples), MAX_EXAMPLES, "examples in one leaf")
    weights = [example.weight for example in examples]
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        raise InvalidInputError("weights must be finite and not negative, and one at least must be above zero")
    return weights


def read_features(examples: Sequence[Example], sources: Sources) -> list[Maker[Arrays]]:
    """Each example as a row of features. A whole stored image has one, so its pixels are read only for MIRROR."""
    whole = {example.image_id for example in examples if example.image_id and not example.box}
    stored = sources.features(whole) if whole else {}

    def read(example: Example) -> Maker[Arrays]:
        row = None if example.box else stored.get(example.image_id)
        pixels = None if row else sources.pixels(example)

        def make(model: Model, reflection: Reflection) -> Arrays:
            if row and reflection == Reflection():
                return row
            return describe(model[FEATURES], reflection.apply(sources.pixels(example) if pixels is None else pixels))

        return make

    return _each(examples, read)


def read_pattern(leaf: Pattern, sources: Sources) -> Maker[PatternMatcher]:
    weights = example_weights(leaf.examples)
    windows = _each(leaf.examples, lambda it: query_window(sources.pixels(it), is_whole_image=not it.box))

    def make(model: Model, reflection: Reflection) -> PatternMatcher:
        found = prototypes(model[PATTERN], list(map(reflection.apply, windows)), weights, leaf.combine == "each")
        if leaf.combine == "majority":
            return PatternMatcher(model[PATTERN], found[:1], rejected(found))
        return PatternMatcher(model[PATTERN], found)

    return make


def _like(leaf: Like, sources: Sources) -> Maker[Matcher]:
    views = list(zip(example_weights(leaf.examples), _each(leaf.examples, sources.pixels), strict=True))
    return lambda model, reflection: like.LikeMatcher(
        model, [like.Example(reflection.squared().apply(pixels), weight) for weight, pixels in views], leaf.by
    )


def _similar(leaf: Similar, sources: Sources) -> Maker[Matcher]:
    weights, rows = example_weights(leaf.examples), read_features(leaf.examples, sources)
    if leaf.unlike:
        with about("unlike"):
            weights += [-weight for weight in example_weights(leaf.unlike)]
            rows += read_features(leaf.unlike, sources)
    return lambda model, reflection: SimilarMatcher(
        model[FEATURES], [row(model, reflection) for row in rows], weights, leaf.needs, leaf.feature or None
    )


def _sketch(leaf: Sketch, sources: Sources) -> Maker[Matcher]:
    drawing = sources.drawing(leaf.data)
    check_sketch(drawing)
    return lambda _, reflection: SketchMatcher(drawing, reflection)


def _within(leaf: Within, sources: Sources) -> Maker[Matcher]:
    thing = read_leaf(leaf.query, sources)
    return lambda model, reflection: part_matcher(thing(model, reflection), leaf.part, reflection)


def _arranged(leaf: Arranged, sources: Sources) -> Maker[Matcher]:
    first, second = read_leaf(leaf.first, sources), read_leaf(leaf.second, sources)
    return lambda model, reflection: RelationMatcher(
        first(model, reflection), leaf.relation, second(model, reflection), reflection, leaf.distance
    )


def _each(examples: Sequence[Example], read: Callable[[Example], _Read]) -> list[_Read]:
    """An error names the example, unless there is only one."""
    found = []
    for number, example in enumerate(examples, 1):
        with about(f"example {number}" if len(examples) > 1 else ""):
            found.append(read(example))
    return found


_READERS: dict[type[Leaf], Callable[[Any, Sources], Maker[Matcher]]] = {
    Like: _like,
    Pattern: read_pattern,
    Similar: _similar,
    HasColor: lambda leaf, _: lambda *_: ColorMatcher(leaf.term, leaf.min_share, leaf.max_share),
    Palette: lambda leaf, _: lambda *_: PaletteMatcher(leaf.shares),
    Sketch: _sketch,
    HasLabel: lambda leaf, sources: lambda *_: LabelMatcher.of(leaf, sources.label_indexes()),
    Within: _within,
    Arranged: _arranged,
}
