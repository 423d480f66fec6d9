"""The kinds of leaf, by their field in the Query message."""

from collections.abc import Callable
from typing import Any

from coloseek.query.leaves.arranged import Arranged
from coloseek.query.leaves.has_color import HasColor
from coloseek.query.leaves.has_label import HasLabel
from coloseek.query.leaves.like import Like
from coloseek.query.leaves.palette import Palette
from coloseek.query.leaves.within import Within
from coloseek.v1 import color_pb2, query_pb2
from coloseek.wire.records import from_wire
from coloseek_engine.channels.colormap.has_color import ColorMatcher
from coloseek_engine.channels.colormap.palette import PaletteMatcher
from coloseek_engine.channels.colormap.sketch import SketchMatcher, check_sketch
from coloseek_engine.imaging.decode import decode_drawing
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.matcher import Matcher
from coloseek_engine.model import Model
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.spatial.predicates import RelationMatcher, part_matcher
from coloseek_services.query.examples import ExampleReader
from coloseek_services.query.labels import LabelMatcher
from coloseek_services.query.patterns import read_pattern
from coloseek_services.query.similarity import read_similar

MakeMatcher = Callable[[Model, Reflection], Matcher]  # called once more for each MIRROR above the leaf


def read_leaf(query: query_pb2.Query, reader: ExampleReader) -> MakeMatcher:
    kind = str(query.WhichOneof("kind"))
    return LEAVES[kind](getattr(query, kind), reader)


def _like(message: query_pb2.Like, reader: ExampleReader) -> MakeMatcher:
    by, examples = from_wire(message, Like).by, reader.read_all(message.examples)
    return lambda model, reflection: LikeMatcher(
        model, [Example(reflection.squared().apply(example.pixels), example.weight) for example in examples], by
    )


def _has_color(message: color_pb2.HasColor, _: ExampleReader) -> MakeMatcher:
    leaf = from_wire(message, HasColor)
    return lambda *_: ColorMatcher(leaf.term, leaf.min_share, leaf.max_share)


def _palette(message: color_pb2.Palette, _: ExampleReader) -> MakeMatcher:
    leaf = from_wire(message, Palette)
    return lambda *_: PaletteMatcher(leaf.shares)


def _sketch(message: color_pb2.Sketch, reader: ExampleReader) -> MakeMatcher:
    drawing = reader.decode(decode_drawing, message.data)
    check_sketch(drawing)
    return lambda _, reflection: SketchMatcher(drawing, reflection)


def _has_label(message: query_pb2.HasLabel, reader: ExampleReader) -> MakeMatcher:
    leaf = from_wire(message, HasLabel)
    return lambda *_: LabelMatcher.of(leaf, reader.corpus.generation)


def _within(message: query_pb2.Within, reader: ExampleReader) -> MakeMatcher:
    leaf = from_wire(message, Within)
    thing = read_leaf(message.query, reader)
    return lambda model, reflection: part_matcher(thing(model, reflection), leaf.part, reflection)


def _arranged(message: query_pb2.Arranged, reader: ExampleReader) -> MakeMatcher:
    leaf = from_wire(message, Arranged)
    first, second = read_leaf(message.first, reader), read_leaf(message.second, reader)
    return lambda model, reflection: RelationMatcher(
        first(model, reflection), leaf.relation, second(model, reflection), reflection, leaf.distance
    )


# Each checks its message and reads its examples, also while the collection has no model yet.
LEAVES: dict[str, Callable[[Any, ExampleReader], MakeMatcher]] = {
    "like": _like,
    "pattern": read_pattern,
    "similar": read_similar,
    "has_color": _has_color,
    "palette": _palette,
    "sketch": _sketch,
    "has_label": _has_label,
    "within": _within,
    "arranged": _arranged,
}
