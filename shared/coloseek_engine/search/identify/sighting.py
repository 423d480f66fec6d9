"""Seeking stored images in a photo.

Each lead is an example for `like`, and the photo the one image that it is scored on. So a score reads only the photo,
the model and that stored image. Preparing an example is the dear step, so leads are followed only while they pay.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from coloseek.query import examples
from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE, Hit, LeafMatch, Occurrence
from coloseek_engine.arrays import Arrays, Floats, group, nest, pack, unpack
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS
from coloseek_engine.channels.network.channel import NETWORK
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.channels.thumbnail.channel import THUMBNAIL
from coloseek_engine.channels.windows.pyramids import Windows
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_engine.imaging.decode import Photo, read_example
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.transparency import is_blank
from coloseek_engine.model import Model
from coloseek_engine.recipe import Recipe, describe
from coloseek_engine.search.identify.competition import GUESSES, is_same_place
from coloseek_engine.search.identify.leads import find_kin, find_leads
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.ranking import Ranking
from coloseek_engine.segment import RowMask, Segment, build_segment, encode_image
from coloseek_engine.snapshot import Snapshot

_READ_BY_LIKE = SHAPE.name, COLOR_WINDOWS.name, THUMBNAIL.name, NETWORK.name
_ONLY_ROW = np.zeros(1, np.intp)
_FAIR_SUPPORT = 5.0  # nine in ten things that are there have it, and one in ten photos has a lead with it by chance
_FAIR_MISSES, _WEAK_MISSES = 6, 2  # leads in a row that may come to nothing
_CLOSE, _MOST_RIVALS = 0.4, 12  # a rival with this share of a place's support may win it
_REMEMBERED = 32  # prepared examples, of about 1.5 MB each


@dataclass
class _Place:
    box: Box
    support: float
    rivals: int = 0

    def admits(self, support: float) -> bool:
        """A first rival is tried even if it cannot win, to name a runner-up."""
        is_close = support >= _CLOSE * self.support and self.rivals < _MOST_RIVALS
        return is_close or (support >= _FAIR_SUPPORT and not self.rivals)


@dataclass
class _Progress:
    hits: list[Hit] = field(default_factory=list)
    places: list[_Place] = field(default_factory=list)  # where something is sure
    misses: int = 0

    def place_at(self, box: Box) -> _Place | None:
        return next((place for place in self.places if is_same_place(place.box, box)), None)

    def is_over(self, support: float) -> bool:
        patience = _FAIR_MISSES if support >= _FAIR_SUPPORT else _WEAK_MISSES if self.places else GUESSES
        return self.misses >= patience

    def add(self, image_id: str, found: list[Occurrence], support: float) -> None:
        best = found[0]
        self.hits.append(Hit(image_id, best.score, best.box, leaves=[LeafMatch(best.score, best.box, False, found)]))
        place = self.place_at(best.box)
        new = [_Place(it.box, support) for it in found if it.score >= SURE_SCORE and not self.place_at(it.box)]
        self.places += new
        if place:
            place.rivals += 1
        if new:
            self.misses = 0
        elif not (place and support >= _CLOSE * place.support and place.rivals <= _MOST_RIVALS):
            self.misses += 1


def sight(
    snapshot: Snapshot,
    photo: Photo,
    working_copy: Callable[[str], bytes | None],
    allowed: RowMask,
    min_score: float = 0.0,
    deadline: Deadline = NEVER,
    seen: Arrays | None = None,
) -> Ranking:
    """A hit for each image that was tried, with its best place in the photo and all others that are sure.

    A `min_score` under 0.5 lists places down to that. `seen` is the photo as the collection's network sees it.
    """
    allowed = allowed & snapshot.live
    progress = _Progress()
    cut = min(min_score or 1, SURE_SCORE)
    if deadline.has_passed() or not allowed.any():
        return Ranking([], complete=not allowed.any())
    scene, shapes, colors = _indexed(snapshot.model, photo.picture, seen)
    if not len(shapes.places):
        return Ranking([], complete=True)

    def follow(row: int, support: float) -> None:
        if (data := working_copy(snapshot.ids[row])) and (
            seeker := _seeker(snapshot.model, data, _seen(snapshot, row))
        ):
            progress.add(snapshot.ids[row], _occurrences(seeker, scene, photo.region, cut), support)

    for row, support, corners in find_leads(snapshot, photo.picture, shapes, colors, allowed):
        if progress.is_over(support):
            break
        if deadline.has_passed():
            return Ranking(progress.hits, complete=False)
        if (place := progress.place_at(_placed(corners, photo.region))) and not place.admits(support):
            continue
        follow(row, support)
    for row in find_kin(snapshot, seen["vector"], allowed) if seen else ():
        if deadline.has_passed():
            return Ranking(progress.hits, complete=False)
        if all(hit.image_id != snapshot.ids[row] for hit in progress.hits):
            follow(row, 0)
    return Ranking(progress.hits, complete=True)


def _seen(snapshot: Snapshot, row: int) -> bytes:
    """A stored image's row of the network channel, if there is one. Packed, so that it can be a cache's key."""
    ((segment, _, (number,)),) = snapshot.split(np.array([row]))
    return pack(NETWORK.row(segment[NETWORK], number) if NETWORK.name in segment.recipe.settings else {})


@lru_cache(_REMEMBERED)
def _seeker(model: Model, working_copy: bytes, seen: bytes) -> LikeMatcher | None:
    """None for a blank image, which would be seen on every wall."""
    stored = read_example(examples.Example(working_copy))
    if stored.is_absent or is_blank(stored):
        return None
    return LikeMatcher(model, [Example(stored.pixels, mask=stored.mask, seen=unpack(seen))])


def _indexed(model: Model, picture: Picture, seen: Arrays | None) -> tuple[Snapshot, Windows, Windows]:
    """The picture as the one image of a collection; and its windows of shape and of color."""
    recipe = Recipe(tuple(it for it in model.recipe.ingredients if it.name in _READ_BY_LIKE))
    network = Recipe(tuple(it for it in recipe.ingredients if seen and it.name == NETWORK.name))
    described = describe(picture, recipe, network.to_arrays() | nest(NETWORK.name, seen or {}))
    part = Model({**model.arrays, **recipe.to_arrays()})
    segment = Segment(build_segment(part, [encode_image(part, described)]))
    shapes, colors = (
        Windows(*map(group(channel.name, described).__getitem__, Windows._fields)) for channel in (SHAPE, COLOR_WINDOWS)
    )
    return Snapshot(model, [segment], [""], segment.sizes, np.ones(1, bool)), shapes, colors


def _occurrences(matcher: LikeMatcher, scene: Snapshot, region: Box, cut: float) -> list[Occurrence]:
    found = matcher.score(scene, _ONLY_ROW)
    if found.scores[0] >= cut:
        found = matcher.occurrences(scene, 0, cut)
    return [Occurrence(float(it), _placed(box, region)) for it, box in zip(found.scores, found.boxes, strict=True)]


def _placed(corners: Floats, region: Box) -> Box:
    left, top, right, bottom = corners.tolist()
    inside = Box(left, top, right - left, bottom - top).scaled(region.width, region.height)
    return Box(region.x + inside.x, region.y + inside.y, inside.width, inside.height)
