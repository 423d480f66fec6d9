"""Seeking stored images in a photo.

The photo's windows ask the index which images to try. Each of those is then an example for `like`, and the photo the
one image that it is scored on. So a score reads only the photo, the model and that stored image.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from coloseek.query import examples
from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE, Hit, LeafMatch, Occurrence
from coloseek_engine.arrays import Floats
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.channels.thumbnail.channel import THUMBNAIL
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_engine.imaging.decode import Photo, read_example
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.transparency import is_blank
from coloseek_engine.model import Model
from coloseek_engine.recipe import Recipe, describe
from coloseek_engine.search.identify.competition import is_same_place
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.ranking import Ranking
from coloseek_engine.segment import RowMask, Segment, build_segment, encode_image
from coloseek_engine.snapshot import Snapshot

_READ_BY_LIKE = SHAPE.name, COLOR_WINDOWS.name, THUMBNAIL.name
_ONLY_ROW = np.zeros(1, np.intp)
_PROPOSED, _PATIENCE = 64, 8
_REMEMBERED = 64


def sight(
    snapshot: Snapshot,
    photo: Photo,
    working_copy: Callable[[str], bytes | None],
    allowed: RowMask,
    min_score: float = 0.0,
    deadline: Deadline = NEVER,
) -> Ranking:
    """A hit for each image that was tried, with its best place in the photo and all others that are sure.

    A `min_score` under 0.5 lists places down to that.
    """
    allowed, hits, places, misses = allowed & snapshot.live, list[Hit](), list[Box](), 0
    if deadline.has_passed():
        return Ranking([], complete=False)
    if not allowed.any() or is_blank(photo.picture):
        return Ranking([], complete=True)
    scene = _indexed(snapshot.model, photo.picture)
    for row in LikeMatcher(snapshot.model, [Example(photo.picture.pixels)]).propose(snapshot, allowed, _PROPOSED):
        if deadline.has_passed():
            return Ranking(hits, complete=False)
        if not ((data := working_copy(snapshot.ids[row])) and (matcher := _seeker(snapshot.model, data))):
            continue
        found = _occurrences(matcher, scene, photo.region, min(min_score or 1, SURE_SCORE))
        best = found[0]
        hits.append(
            Hit(snapshot.ids[row], best.score, best.box, leaves=[LeafMatch(best.score, best.box, False, found)])
        )
        new = [it.box for it in found if it.score >= SURE_SCORE and not any(is_same_place(it.box, b) for b in places)]
        places, misses = places + new, 0 if new else misses + 1
        if misses == _PATIENCE:
            break
    return Ranking(hits, complete=True)


@lru_cache(_REMEMBERED)
def _seeker(model: Model, working_copy: bytes) -> LikeMatcher | None:
    """None for a blank image, which would be seen on every wall."""
    stored = read_example(examples.Example(working_copy))
    return (
        None if stored.is_absent or is_blank(stored) else LikeMatcher(model, [Example(stored.pixels, 1, stored.mask)])
    )


def _indexed(model: Model, picture: Picture) -> Snapshot:
    """The picture as the one image of a collection."""
    recipe = Recipe(tuple(it for it in model.recipe.ingredients if it.name in _READ_BY_LIKE))
    part = Model({**model.arrays, **recipe.to_arrays()})
    segment = Segment(build_segment(part, [encode_image(part, describe(picture, recipe))]))
    return Snapshot(model, [segment], [""], segment.sizes, np.ones(1, bool))


def _occurrences(matcher: LikeMatcher, scene: Snapshot, region: Box, cut: float) -> list[Occurrence]:
    found = matcher.score(scene, _ONLY_ROW)
    if found.scores[0] >= cut:
        found = matcher.occurrences(scene, 0, cut)
    return [
        Occurrence(float(score), _placed(box, region)) for score, box in zip(found.scores, found.boxes, strict=True)
    ]


def _placed(corners: Floats, region: Box) -> Box:
    left, top, right, bottom = corners.tolist()
    inside = Box(left, top, right - left, bottom - top).scaled(region.width, region.height)
    return Box(region.x + inside.x, region.y + inside.y, inside.width, inside.height)
