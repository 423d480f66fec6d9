"""A search: propose, score, and keep the best."""

import time
from dataclasses import dataclass

import numpy as np

from coloseek.imaging.boxes import Box
from coloseek.index.segment import RowMask
from coloseek.search.matcher import Candidates, Matcher
from coloseek.search.snapshot import Snapshot

_BATCH = 64  # candidates scored between two looks at the clock


@dataclass(frozen=True)
class Hit:
    image_id: str
    score: float
    box: Box  # in pixels of the original


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    complete: bool  # False if the deadline cut the search short


def search(
    snapshot: Snapshot, matcher: Matcher, top: int, allowed: RowMask | None = None, deadline: float | None = None
) -> Ranking:
    """The best `top` live and allowed images; ties go by id. `deadline` is a time on `time.monotonic`."""
    allowed = snapshot.live if allowed is None else snapshot.live & allowed
    candidates = matcher.propose(snapshot, allowed, candidates_for(top))
    if candidates is None:
        candidates = np.flatnonzero(allowed)
    hits: list[Hit] = []
    for start in range(0, len(candidates), _BATCH):
        if start and deadline is not None and time.monotonic() > deadline:
            break
        hits += score_rows(snapshot, matcher, candidates[start : start + _BATCH])
    return Ranking(sorted(hits, key=lambda hit: (-hit.score, hit.image_id))[:top], len(hits) == len(candidates))


def candidates_for(top: int) -> int:
    return 2 + top * 9 // 8


def score_rows(snapshot: Snapshot, matcher: Matcher, rows: Candidates) -> list[Hit]:
    """A hit for each row, in their order."""
    matches = matcher.score(snapshot, rows)
    corners = matches.boxes * np.tile(snapshot.sizes[rows], 2)
    return [
        Hit(snapshot.ids[row], score, Box(left, top, right - left, bottom - top))
        for row, score, (left, top, right, bottom) in zip(
            rows.tolist(), matches.scores.tolist(), corners.tolist(), strict=True
        )
    ]
