"""The pixels of a picture that answer a query about color."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from coloseek.errors import InvalidInputError
from coloseek.query.leaves.has_color import HasColor
from coloseek.query.leaves.palette import Palette
from coloseek.query.leaves.within import Within
from coloseek.query.tree import Query, walk
from coloseek.types.boxes import Box
from coloseek.types.color_terms import scheme
from coloseek_engine.arrays import Pixels
from coloseek_engine.channels.colormap.explanation import color_mask
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.reflection import Reflection

_PART_SIDE = 200  # a part is reflected as a square, and then stretched over the picture


def explain(query: Query, picture: Picture) -> dict[int, Pixels]:
    """For each leaf that names a color, a (height, width) mask of the picture, from 0 to 255."""
    found = {}
    for number, visit in enumerate(walk(query)):
        reflections = [Reflection()]
        for axis in visit.axes:
            reflections += [it.after(axis) for it in reflections]
        if masks := list(_masks(visit.leaf, picture, reflections)):
            found[number] = np.maximum.reduce(masks)
    if not found:
        raise InvalidInputError("the query names no color; has_color and palette can be explained, also within a part")
    return found


def _masks(leaf: Query, picture: Picture, reflections: Sequence[Reflection]) -> Iterator[Pixels]:
    match leaf:
        case HasColor():
            yield color_mask(picture, [leaf.term])
        case Palette():
            yield color_mask(picture, [term for term, _ in scheme(leaf.shares)])
    for part in leaf.parts:
        for mask in _masks(part, picture, reflections):
            yield mask & _part_mask(leaf.part, picture, reflections) if isinstance(leaf, Within) else mask


def _part_mask(part: Box, picture: Picture, reflections: Sequence[Reflection]) -> Pixels:
    box = part.scaled(_PART_SIDE, _PART_SIDE)
    square = np.zeros((_PART_SIDE, _PART_SIDE), np.uint8)
    square[round(box.y) : round(box.bottom), round(box.x) : round(box.right)] = 255
    square = np.maximum.reduce([it.squared().apply(square) for it in reflections])
    return np.asarray(cv2.resize(square, picture.size, interpolation=cv2.INTER_NEAREST), np.uint8)
