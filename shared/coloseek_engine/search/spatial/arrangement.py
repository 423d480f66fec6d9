"""A matcher made of others: things that must all be there, and be placed in a certain way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.colormap import masks
from coloseek_engine.channels.colormap.has_color import ColorMatcher
from coloseek_engine.matcher import (
    Candidates,
    Matcher,
    Matches,
    ScanningMatcher,
    in_turns,
)
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

_CHUNK = 4096  # rows whose masks fit in the cache


class _Found(NamedTuple):
    matches: Matches
    masks: Array


class Arrangement(ScanningMatcher):
    """`fit` takes a mask for each thing and scores their places. The box is that of the first thing."""

    is_composite = is_bounded = True

    def __init__(self, things: Sequence[Matcher], fit: Callable[..., Floats]) -> None:
        self.things, self._fit = things, fit
        self.note = " ".join(dict.fromkeys(thing.note for thing in things if thing.note))
        self._cheap = [thing for thing in things if thing.is_cheap]
        self._costly = [thing for thing in things if not thing.is_cheap]
        self.is_cheap, self.finds_things = not self._costly, bool(self._costly)

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates | None:
        """The costly things propose, among the rows that have the others."""
        if self.is_cheap:
            return super().propose(snapshot, allowed, limit)
        likely = allowed.copy()
        if self._cheap:
            likely[allowed] = self.bounds(snapshot, np.flatnonzero(allowed)) >= SURE_SCORE
        proposals = [thing.propose(snapshot, likely if likely.any() else allowed, limit) for thing in self._costly]
        return None if all(rows is None for rows in proposals) else in_turns(proposals)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        found = [_locate(thing, snapshot, candidates) for thing in self.things]
        presence = np.min([one.matches.scores for one in found], axis=0)
        scores, better = self._judge(snapshot, candidates, presence, [one.masks for one in found])
        boxes = np.array(found[0].matches.boxes)
        for number, box in better.items():
            boxes[number] = box
        promises = [
            np.where(one.matches.scores >= SURE_SCORE, 1, 0.49) if thing.is_cheap else one.matches.promises()
            for thing, one in zip(self.things, found, strict=True)
        ]
        return Matches(scores, boxes, np.vstack(promises))

    def occurrences(self, snapshot: Snapshot, row: int, cut: float = SURE_SCORE) -> Matches:
        """Each occurrence of the first thing is scored with its best partner."""
        found = [_locate_all(thing, snapshot, row, cut) for thing in self.things]
        choices = np.indices([len(one.masks) for one in found]).reshape(len(found), -1)
        chosen = list(zip(found, choices, strict=True))
        presence = np.min([one.matches.scores[numbers] for one, numbers in chosen], axis=0)
        fit = self._fit(*(one.masks[numbers] for one, numbers in chosen))
        scores = np.zeros(len(found[0].masks))
        np.maximum.at(scores, choices[0], _combined(presence, fit))
        order = np.argsort(-scores, kind="stable")[: (scores >= cut).sum()]
        return Matches(scores[order], found[0].matches.boxes[order])

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        scores = np.min([thing.scan(snapshot, rows) for thing in self._cheap], axis=0)
        (present,) = (scores >= SURE_SCORE).nonzero()
        for start in range(0, len(present), _CHUNK):
            chunk = present[start : start + _CHUNK]
            placed = [_masks(thing, snapshot, rows[chunk]) for thing in self.things]
            scores[chunk], _ = self._judge(snapshot, rows[chunk], scores[chunk], placed)
        return scores

    def bounds(self, snapshot: Snapshot, rows: Array) -> Floats:
        """A thing is looked for only where those before it are."""
        highs = np.ones(len(rows))
        for thing in self._cheap:
            (left,) = (highs >= SURE_SCORE).nonzero()
            highs[left] = np.minimum(highs[left], thing.bounds(snapshot, rows[left]))
        return highs

    def repeats(self, snapshot: Snapshot, rows: Array) -> RowMask:
        return np.logical_or.reduce([thing.repeats(snapshot, rows) for thing in self.things])

    def _judge(
        self, snapshot: Snapshot, rows: Array, presence: Floats, placed: list[Array]
    ) -> tuple[Floats, dict[int, Floats]]:
        """The scores, and the boxes of those rows in which the best match is misplaced and a lesser one is not."""
        scores = _combined(presence, self._fit(*placed))
        better = {}
        (misplaced,) = ((presence >= SURE_SCORE) & (scores < SURE_SCORE)).nonzero()
        for number in misplaced[self.repeats(snapshot, rows[misplaced])].tolist() if len(misplaced) else ():
            others = self.occurrences(snapshot, int(rows[number]))
            if len(others.scores):
                scores[number] = min(others.scores[0], presence[number])
                better[number] = others.boxes[0]
        return scores, better


def _masks(thing: Matcher, snapshot: Snapshot, rows: Array) -> Array:
    return thing.masks(snapshot, rows) if isinstance(thing, ColorMatcher) else _locate(thing, snapshot, rows).masks


def _locate(thing: Matcher, snapshot: Snapshot, rows: Array) -> _Found:
    matches = thing.score(snapshot, rows)
    if isinstance(thing, ColorMatcher):
        return _Found(matches, thing.masks(snapshot, rows))
    return _Found(matches, masks.of_boxes(matches.boxes))


def _locate_all(thing: Matcher, snapshot: Snapshot, row: int, cut: float) -> _Found:
    if isinstance(thing, ColorMatcher):
        return _locate(thing, snapshot, np.array([row]))
    matches = thing.occurrences(snapshot, row, cut)
    return _Found(matches, masks.of_boxes(matches.boxes))


def _combined(presence: Floats, fit: Floats) -> Floats:
    """Never above `presence`, and graded by both. Where a thing is missing, its place means nothing."""
    holding = SURE_SCORE + (presence - SURE_SCORE) * (2 * fit - 1)
    return np.where(presence < SURE_SCORE, presence, np.where(fit < SURE_SCORE, presence * fit, holding))
