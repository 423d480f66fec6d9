"""How each kind of leaf becomes a matcher."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from coloseek.errors import InvalidInputError, NotFoundError, about
from coloseek.limits import MAX_EXAMPLES, check_limit
from coloseek.query.examples import Example
from coloseek.query.leaves.arranged import Arranged
from coloseek.query.leaves.has_color import HasColor
from coloseek.query.leaves.has_label import HasLabel
from coloseek.query.leaves.like import Like
from coloseek.query.leaves.nearest import Nearest
from coloseek.query.leaves.palette import Palette
from coloseek.query.leaves.pattern import Pattern
from coloseek.query.leaves.similar import Similar
from coloseek.query.leaves.sketch import Sketch
from coloseek.query.leaves.within import Within
from coloseek.query.tree import Leaf
from coloseek.types.vectors import VectorSpace
from coloseek_engine.arrays import Arrays, Floats, Pixels
from coloseek_engine.channels.colormap.has_color import ColorMatcher
from coloseek_engine.channels.colormap.palette import PaletteMatcher
from coloseek_engine.channels.colormap.sketch import SketchMatcher, check_sketch
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.channels.features.matcher import SimilarMatcher, describe
from coloseek_engine.channels.network.channel import NETWORK
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.matcher import PatternMatcher, prototypes, query_window, rejected
from coloseek_engine.channels.vectors.column import VectorColumn
from coloseek_engine.channels.vectors.matcher import NearestMatcher
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.imaging.transparency import is_blank, is_swatch
from coloseek_engine.matcher import Matcher, NothingMatcher
from coloseek_engine.model import Model
from coloseek_engine.search import like
from coloseek_engine.search.capping import CappedMatcher
from coloseek_engine.search.default_vector import KindMatcher
from coloseek_engine.search.labels import LabelIndex, LabelMatcher
from coloseek_engine.search.spatial.predicates import RelationMatcher, part_matcher

_Read = TypeVar("_Read")
Maker = Callable[[Model, Reflection], _Read]  # called once more for each MIRROR above the leaf


class Sources(Protocol):
    """Where the things that a query names come from. Each raises the reason if it cannot deliver."""

    def picture(self, example: Example) -> Picture:
        """Cut to the example's box, and masked by its outline."""

    def drawing(self, data: bytes) -> Pixels:
        """(height, width, 4) sRGB with straight alpha."""

    def features(self, ids: Iterable[str]) -> dict[str, Arrays]:
        """The stored features of those of the images that are searchable."""

    def seen(self, settings: str, picture: Picture) -> Arrays:
        """What the network channel's `describe_example` gives."""

    def label_indexes(self) -> Sequence[LabelIndex]:
        """One for each segment of the snapshot that is searched."""

    def vector_space(self, name: str) -> VectorSpace: ...

    def vector_columns(self, name: str) -> Sequence[VectorColumn | None]:
        """Likewise."""

    def vectors(self, name: str, ids: Iterable[str]) -> dict[str, Floats]:
        """Of those of the images that are searchable and have one."""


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
    """Each example as a row of `whole_image_columns`."""
    return [make for _, make in _read_features(examples, sources, by_network=True)]


def _read_features(
    examples: Sequence[Example], sources: Sources, by_network: bool
) -> list[tuple[Picture | None, Maker[Arrays]]]:
    """A whole stored image has its row already, so its picture is read only for MIRROR, or if it may be empty."""
    whole = {example.image_id for example in examples if example.image_id and example.is_whole}
    stored = sources.features(whole) if whole else {}

    def read(example: Example) -> tuple[Picture | None, Maker[Arrays]]:
        row = stored.get(example.image_id) if example.is_whole else None
        picture = None if row and row["colorful"][0] else sources.picture(example)

        def make(model: Model, reflection: Reflection) -> Arrays:
            if row and reflection == Reflection():
                return row
            shown = reflection.of(picture or sources.picture(example))
            seen = seen_by_network(model, shown, sources) if by_network else None
            return describe(model[FEATURES], shown) | ({NETWORK.name: seen["vector"]} if seen else {})

        return picture, make

    return _each(examples, read)


def read_pattern(leaf: Pattern, sources: Sources) -> Maker[PatternMatcher]:
    return _pattern_of(leaf, _each(leaf.examples, sources.picture), example_weights(leaf.examples))


def _pattern(leaf: Pattern, sources: Sources) -> Maker[Matcher]:
    pictures = _each(leaf.examples, sources.picture)
    weights, note = _weigh(leaf.examples, pictures)
    return _noted(_pattern_of(leaf, pictures, weights), weights, note)


def _pattern_of(leaf: Pattern, pictures: Sequence[Picture], weights: Sequence[float]) -> Maker[PatternMatcher]:
    windows = [query_window(picture.pixels, it.is_whole) for it, picture in zip(leaf.examples, pictures, strict=True)]

    def make(model: Model, reflection: Reflection) -> PatternMatcher:
        found = prototypes(model[PATTERN], list(map(reflection.apply, windows)), weights, leaf.combine == "each")
        if leaf.combine == "majority":
            return PatternMatcher(model[PATTERN], found[:1], rejected(found))
        return PatternMatcher(model[PATTERN], found)

    return make


def _like(leaf: Like, sources: Sources) -> Maker[Matcher]:
    pictures = _each(leaf.examples, sources.picture)
    weights, note = _weigh(leaf.examples, pictures, needs_shape=leaf.by != "color")

    def make(model: Model, reflection: Reflection) -> Matcher:
        by_cap: dict[float, list[like.Example]] = {}
        for example, it, weight in zip(leaf.examples, map(reflection.squared().of, pictures), weights, strict=True):
            if weight:
                seen = seen_by_network(model, it, sources) if leaf.by == "both" and not is_blank(it) else None
                by_cap.setdefault(example.max_score or 1.0, []).append(like.Example(it.pixels, weight, it.mask, seen))
        matchers = {cap: like.LikeMatcher(model, views, leaf.by) for cap, views in by_cap.items()}
        return matchers[1.0] if matchers.keys() == {1.0} else CappedMatcher(matchers)

    return _noted(make, weights, note)


def _similar(leaf: Similar, sources: Sources) -> Maker[Matcher]:
    by_network = not (leaf.feature or leaf.needs.conditions or leaf.needs.goal == "target")
    read = _read_features(leaf.examples, sources, by_network)
    weights, note = _weigh(leaf.examples, [picture for picture, _ in read])
    rows = [row for _, row in read]
    if leaf.unlike:
        with about("unlike"):
            weights += [-weight for weight in example_weights(leaf.unlike)]
            rows += [row for _, row in _read_features(leaf.unlike, sources, by_network)]

    def make(model: Model, reflection: Reflection) -> Matcher:
        described = [row(model, reflection) for row in rows]
        if by_network and NETWORK.name in model.recipe.settings:
            return KindMatcher(described, weights)
        return SimilarMatcher(model[FEATURES], described, weights, leaf.needs, leaf.feature or None)

    return _noted(make, weights, note)


def _sketch(leaf: Sketch, sources: Sources) -> Maker[Matcher]:
    drawing = sources.drawing(leaf.data)
    check_sketch(drawing)
    return lambda _, reflection: SketchMatcher(drawing, reflection)


def sought_vector(leaf: Nearest, sources: Sources) -> Sequence[float]:
    space = sources.vector_space(leaf.name)
    vector = leaf.vector
    if leaf.image_id:
        if (stored := sources.vectors(leaf.name, [leaf.image_id]).get(leaf.image_id)) is None:
            raise NotFoundError(f"no searchable image with the id {leaf.image_id!r:.200} has a vector {leaf.name!r}")
        vector = stored.tolist()
    space.check(vector)
    return vector


def _nearest(leaf: Nearest, sources: Sources) -> Maker[Matcher]:
    vector = sought_vector(leaf, sources)
    measure = sources.vector_space(leaf.name).measure
    return lambda *_: NearestMatcher(vector, measure, sources.vector_columns(leaf.name))


def _within(leaf: Within, sources: Sources) -> Maker[Matcher]:
    thing = read_leaf(leaf.query, sources)
    return lambda model, reflection: part_matcher(thing(model, reflection), leaf.part, reflection)


def _arranged(leaf: Arranged, sources: Sources) -> Maker[Matcher]:
    first, second = read_leaf(leaf.first, sources), read_leaf(leaf.second, sources)
    return lambda model, reflection: RelationMatcher(
        first(model, reflection), leaf.relation, second(model, reflection), reflection, leaf.distance
    )


def seen_by_network(model: Model, picture: Picture, sources: Sources) -> Arrays | None:
    """None in a collection without one."""
    settings = model.recipe.settings.get(NETWORK.name)
    return sources.seen(settings, picture) if settings else None


def _weigh(
    examples: Sequence[Example], pictures: Sequence[Picture | None], needs_shape: bool = False
) -> tuple[list[float], str]:
    """The examples' weights, with 0 for those that have nothing in them, and a note about these."""
    weights, notes = example_weights(examples), []
    for number, picture in enumerate(pictures):
        if not (picture and weights[number]):
            continue
        name = f"Example {number + 1}" if len(pictures) > 1 else "The example"
        if picture.is_absent:
            notes.append(f"{name} finds nothing, because all of it is transparent or masked out.")
        elif needs_shape and is_blank(picture) and not is_swatch(picture):
            notes.append(f'{name} finds nothing, because it is blank; to look for its color, use by="color".')
        else:
            continue
        weights[number] = 0
    return weights, " ".join(notes)


def _noted(make: Maker[Matcher], weights: Sequence[float], note: str) -> Maker[Matcher]:
    def make_noted(model: Model, reflection: Reflection) -> Matcher:
        matcher = make(model, reflection) if max(weights) > 0 else NothingMatcher()
        matcher.note = f"{note} {matcher.note}".strip()
        return matcher

    return make_noted


def _each(examples: Sequence[Example], read: Callable[[Example], _Read]) -> list[_Read]:
    """An error names the example, unless there is only one."""
    found = []
    for number, example in enumerate(examples, 1):
        with about(f"example {number}" if len(examples) > 1 else ""):
            found.append(read(example))
    return found


_READERS: dict[type[Leaf], Callable[[Any, Sources], Maker[Matcher]]] = {
    Like: _like,
    Pattern: _pattern,
    Similar: _similar,
    HasColor: lambda leaf, _: lambda *_: ColorMatcher(leaf.term, leaf.min_share, leaf.max_share),
    Palette: lambda leaf, _: lambda *_: PaletteMatcher(leaf.shares),
    Sketch: _sketch,
    HasLabel: lambda leaf, sources: lambda *_: LabelMatcher.of(leaf, sources.label_indexes()),
    Nearest: _nearest,
    Within: _within,
    Arranged: _arranged,
}
