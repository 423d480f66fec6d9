"""The matcher for `sketch`. The drawing is stretched over each image, and each piece of it may shift a little."""

import cv2
import numpy as np

from coloseek.arrays import Floats, Pixels
from coloseek.color.codes import points_of
from coloseek.errors import InvalidInputError
from coloseek.index.segment import RowMask
from coloseek.search.matcher import Candidates, Matches, best_rows
from coloseek.search.reflection import Reflection
from coloseek.search.snapshot import Snapshot

_PLAIN = Reflection()


def check_sketch(rgba: Pixels) -> None:
    if not _paint(rgba).any():
        raise InvalidInputError("nothing is painted in the sketch: it is all transparent, or all white")


def _paint(rgba: Pixels) -> Floats:
    if rgba[..., 3].min() == 255:
        return (rgba[..., :3].min(axis=2) < 250).astype(np.float32)
    return rgba[..., 3] / np.float32(255)


class SketchMatcher:
    def __init__(self, rgba: Pixels, reflection: Reflection = _PLAIN) -> None:
        check_sketch(rgba)
        rgba = reflection.squared().apply(rgba)
        paint = _paint(rgba)[..., None]
        small = cv2.resize(np.dstack([points_of(rgba[..., :3]) * paint, paint]), (8, 8), interpolation=cv2.INTER_AREA)
        self._weights = small[..., 3] / small[..., 3].sum()
        self._points = (small[..., :3] / np.maximum(small[..., 3:], 1e-6)).transpose(2, 0, 1)

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        return best_rows(self.score(snapshot, np.arange(len(allowed))).scores, allowed, limit)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        scores = np.empty(len(candidates), np.float32)
        for segment, positions, rows in snapshot.split(candidates):
            gaps = np.linalg.norm(segment.colors["layout"][rows] - self._points, axis=1)
            scores[positions] = 1 / (1 + ((gaps * self._weights).sum(axis=(1, 2)) / 12) ** 2)
        return Matches(scores, np.tile(np.float32([0, 0, 1, 1]), (len(candidates), 1)))
