"""The leaves of a query between Python values and protobuf messages. Reading one checks it, as its builder does."""

from typing import cast

from coloseek.errors import InvalidInputError
from coloseek.query import tree
from coloseek.query.colors import HasColor, Palette
from coloseek.query.similarity import USUAL_NEEDS, Similar, gather_needs
from coloseek.types.color_terms import ColorTerm
from coloseek.types.feature_specs import checked_feature
from coloseek.types.feedback import Goal
from coloseek.types.placement import Relation
from coloseek.v1 import color_pb2, feature_pb2, query_pb2
from coloseek.wire import box_from_wire, box_to_wire, name_of, text_to_wire
from coloseek.wire.feedback import GOALS
from coloseek_engine.channels.features.advisor import Needs

COMBINATIONS: dict[tree.Combination, query_pb2.Combination.ValueType] = {
    "majority": query_pb2.COMBINATION_UNSPECIFIED,
    "all": query_pb2.COMBINATION_ALL,
    "each": query_pb2.COMBINATION_EACH,
}
LIKENESSES: dict[tree.Likeness, query_pb2.Likeness.ValueType] = {
    "both": query_pb2.LIKENESS_UNSPECIFIED,
    "shape": query_pb2.LIKENESS_SHAPE,
    "color": query_pb2.LIKENESS_COLOR,
}
RELATIONS: dict[Relation, query_pb2.Relation.ValueType] = {
    "above": query_pb2.RELATION_ABOVE,
    "below": query_pb2.RELATION_BELOW,
    "left_of": query_pb2.RELATION_LEFT_OF,
    "right_of": query_pb2.RELATION_RIGHT_OF,
    "inside": query_pb2.RELATION_INSIDE,
    "near": query_pb2.RELATION_NEAR,
}
_AXES = "hue", "saturation", "intensity"


def example_to_wire(example: tree.Example) -> query_pb2.Example:
    box = box_to_wire(example.box) if example.box else None
    if example.image_id:
        return query_pb2.Example(image_id=text_to_wire(example.image_id, "an id"), box=box, weight=example.weight)
    return query_pb2.Example(data=example.data, box=box, weight=example.weight, page=example.page)


def example_from_wire(message: query_pb2.Example) -> tree.Example:
    box = box_from_wire(message.box) if message.HasField("box") else None
    weight = message.weight if message.HasField("weight") else 1.0
    return tree.Example(message.data, box, weight, message.page, message.image_id)


def has_color_to_wire(leaf: HasColor) -> color_pb2.HasColor:
    term = leaf.term
    spans = {axis: color_pb2.Interval(low=it[0], high=it[1]) for axis in _AXES if (it := getattr(term, axis))}
    return color_pb2.HasColor(
        name=term.color,
        range=color_pb2.ColorRange(**spans) if spans else None,
        min_share=leaf.min_share,
        max_share=leaf.max_share,
        tolerance=term.tolerance,
    )


def has_color_from_wire(message: color_pb2.HasColor) -> HasColor:
    spans = {field.name: (span.low, span.high) for field, span in message.range.ListFields()}
    return HasColor(
        ColorTerm(message.name, message.tolerance if message.HasField("tolerance") else None, **spans),
        message.min_share if message.HasField("min_share") else None,
        message.max_share if message.HasField("max_share") else None,
    )


def palette_to_wire(leaf: Palette) -> color_pb2.Palette:
    return color_pb2.Palette(swatches=[color_pb2.Swatch(color=color, share=share) for color, share in leaf.shares])


def palette_from_wire(message: color_pb2.Palette) -> Palette:
    return Palette(tuple((swatch.color, swatch.share) for swatch in message.swatches))


def needs_to_wire(needs: Needs) -> feature_pb2.Needs:
    return feature_pb2.Needs(
        goal=GOALS.get(cast(Goal, needs.goal), feature_pb2.GOAL_UNSPECIFIED),
        invariant_to=needs.invariant_to,
        domain=needs.domain,
        occlusion=needs.occlusion,
        dark_or_white=needs.dark_or_white,
    )


def needs_from_wire(message: feature_pb2.Needs) -> Needs:
    goal = name_of(message.goal, GOALS, "goal") if message.goal else None
    return gather_needs(goal, message.invariant_to[:], message.domain, message.occlusion, message.dark_or_white)


def similar_to_wire(leaf: Similar) -> query_pb2.Similar:
    message = query_pb2.Similar(examples=map(example_to_wire, leaf.examples), unlike=map(example_to_wire, leaf.unlike))
    if leaf.feature:
        message.feature = leaf.feature
    elif leaf.needs != USUAL_NEEDS:
        message.needs.CopyFrom(needs_to_wire(leaf.needs))
    return message


def similar_from_wire(message: query_pb2.Similar) -> Similar:
    if not message.examples:
        raise InvalidInputError("the query needs at least one example")
    examples, unlike = (tuple(map(example_from_wire, group)) for group in (message.examples, message.unlike))
    return Similar(
        examples, unlike, needs_from_wire(message.needs), message.feature and checked_feature(message.feature)
    )
