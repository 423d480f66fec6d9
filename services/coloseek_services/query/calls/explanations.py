"""An image's palette, and the pixels that answer a query about color."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from coloseek.errors import InvalidInputError
from coloseek.limits import check_limit
from coloseek.query import tree
from coloseek.query.leaves.arranged import Arranged
from coloseek.query.leaves.has_color import HasColor
from coloseek.query.leaves.palette import Palette
from coloseek.query.leaves.within import Within
from coloseek.types.boxes import Box
from coloseek.types.color_terms import MAX_SCHEME_COLORS, scheme
from coloseek.v1 import color_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.arrays import array_to_wire
from coloseek.wire.records import from_wire
from coloseek_engine.arrays import Pixels
from coloseek_engine.channels.colormap.explanation import color_mask, image_palette
from coloseek_engine.imaging.reflection import Reflection
from coloseek_services.query.examples import ExampleReader
from coloseek_services.query.formulas import measure

_USUAL_COLORS = 6
_PART_SIDE = 200  # a part is reflected as a square, and then stretched over the picture


def palette(request: calls.GetPaletteRequest, reader: ExampleReader) -> calls.GetPaletteResponse:
    check_limit(request.colors, MAX_SCHEME_COLORS, "colors in one palette")
    found = image_palette(reader.read(request.image), request.colors or _USUAL_COLORS)
    return calls.GetPaletteResponse(
        swatches=[color_pb2.Swatch(color=it.hex, share=it.share, name=it.name) for it in found]
    )


def explain(request: calls.ExplainRequest, reader: ExampleReader) -> calls.ExplainResponse:
    measure(request.query)
    query, picture = from_wire(request.query, tree.Query), reader.read(request.image)
    reply = calls.ExplainResponse(picture=array_to_wire(picture))
    for number, (leaf, reflections) in enumerate(_leaves(query, [Reflection()])):
        if masks := list(_masks(leaf, picture, reflections)):
            reply.evidence.add(leaf=number, mask=array_to_wire(np.maximum.reduce(masks)))
    if not reply.evidence:
        raise InvalidInputError("the query names no color; has_color and palette can be explained, also within a part")
    return reply


def _leaves(query: tree.Query, reflections: list[Reflection]) -> Iterator[tuple[tree.Query, list[Reflection]]]:
    match query:
        case tree.And() | tree.Or() | tree.AtLeast():
            for part in query.queries:
                yield from _leaves(part, reflections)
        case tree.Not():
            yield from _leaves(query.query, reflections)
        case tree.Mirror():
            yield from _leaves(query.query, reflections + [it.after(query.angle) for it in reflections])
        case _:
            yield query, reflections


def _masks(leaf: tree.Query, picture: Pixels, reflections: Sequence[Reflection]) -> Iterator[Pixels]:
    match leaf:
        case HasColor():
            yield color_mask(picture, [leaf.term])
        case Palette():
            yield color_mask(picture, [term for term, _ in scheme(leaf.shares)])
        case Within():
            for mask in _masks(leaf.query, picture, reflections):
                yield mask & _part_mask(leaf.part, picture, reflections)
        case Arranged():
            yield from _masks(leaf.first, picture, reflections)
            yield from _masks(leaf.second, picture, reflections)


def _part_mask(part: Box, picture: Pixels, reflections: Sequence[Reflection]) -> Pixels:
    box, square = part.scaled(_PART_SIDE, _PART_SIDE), np.zeros((_PART_SIDE, _PART_SIDE), np.uint8)
    square[round(box.y) : round(box.bottom), round(box.x) : round(box.right)] = 255
    square = np.maximum.reduce([it.squared().apply(square) for it in reflections])
    return np.asarray(cv2.resize(square, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST), np.uint8)
