"""One place in a photo shows one thing: the stored image that fits it best."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from coloseek.types.boxes import Box
from coloseek.types.hits import SURE_SCORE, Hit
from coloseek.types.identification import Identified, RunnerUp, Sighting

_SAME_PLACE = 0.4  # a logo on a carton overlaps it less, and both are there
GUESSES = 3


def is_same_place(box: Box, other: Box) -> bool:
    return box.overlap(other) >= _SAME_PLACE


def winners(hits: Iterable[Hit], groups: Mapping[str, str], min_score: float | None) -> list[Identified]:
    """Best first, from hits whose occurrences lie in the photo. Images in one of the `groups` are views of one thing.

    Without a `min_score`: the sure ones, or else a few guesses.
    """

    def thing(sighting: Sighting) -> Hashable:
        return (groups[sighting.image_id],) if sighting.image_id in groups else sighting.image_id

    seen = [Sighting(hit.image_id, it.score, it.box) for hit in hits for it in hit.leaves[0].occurrences]
    places: list[Sighting] = []
    for one in sorted(seen, key=lambda it: (-it.score, it.image_id)):
        taken = max(range(len(places)), key=lambda at: places[at].box.overlap(one.box), default=None)
        if taken is None or not is_same_place(places[taken].box, one.box):
            places.append(one)
        elif not places[taken].runner_up and thing(places[taken]) != thing(one):
            places[taken] = replace(places[taken], runner_up=RunnerUp(one.image_id, one.score))
    kept = [it for it in places if it.score >= (SURE_SCORE if min_score is None else min_score)]
    things: dict[Hashable, list[Sighting]] = {}
    for place in kept if kept or min_score is not None else places[:GUESSES]:
        if place.score >= min(SURE_SCORE, min_score or SURE_SCORE) or thing(place) not in things:
            things.setdefault(thing(place), []).append(place)
    return [Identified(it[0].image_id, it[0].score, it[0].box, it[0].runner_up, tuple(it)) for it in things.values()]
