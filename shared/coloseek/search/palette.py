"""The matcher for `palette`: how much of a color scheme an image fills."""

from collections.abc import Sequence

import numpy as np

from coloseek.arrays import Array, Floats, Pixels, frozen
from coloseek.color.codes import code_looks
from coloseek.color.colormap import ENTRIES, SAMPLES
from coloseek.color.names import parse_color
from coloseek.color.regions import distances, is_region
from coloseek.color.terms import scheme
from coloseek.index.segment import RowMask
from coloseek.search.has_color import masks_of
from coloseek.search.masks import boxes_of
from coloseek.search.matcher import Candidates, Matches, best_scanned
from coloseek.search.snapshot import Snapshot
from coloseek.simd import kernel

_HALF_COLOR, _HALF_REGION = 18.0, 5.0  # the distances, from a single color and from a name's edge, that count half
_CLEAR = 22  # chroma
_FULL = 255
_LANES = 4  # sums kept apart, so that one addition need not wait for the last


class PaletteMatcher:
    """Each pixel goes to the scheme's closest color, and counts the less the further it is.

    The score is the intersection of the two palettes, times the mean part of its share that each color gets: without
    that, an image that lacks a small color of the scheme would pass.
    """

    def __init__(self, colors: Sequence[tuple[str, float]]) -> None:
        terms, shares = zip(*scheme(colors), strict=True)
        self.terms, self._shares = terms, np.array(shares, np.float32)
        closeness = np.array([_closeness(term.color) for term in terms])
        # The narrower color goes first, so "navy" keeps its pixels beside "blue".
        narrowness = 1 + 0.25 / (1 + closeness.sum(axis=1, keepdims=True).argsort(axis=0).argsort(axis=0))
        self._owners = frozen((closeness * narrowness.astype(np.float32)).argmax(axis=0).astype(np.uint8))
        self._closeness = frozen(np.rint(closeness.max(axis=0) * _FULL).astype(np.uint8))

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        return best_scanned(self, snapshot, allowed, limit)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        masks = masks_of(snapshot, candidates, frozen((self._closeness > _FULL // 2).view(np.uint8)))
        return Matches(self.scan(snapshot, candidates), boxes_of(masks))

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        scores = np.empty(len(rows), np.float32)
        for segment, positions, own in snapshot.split(rows):
            codes, counts = segment.colors["codes"], segment.colors["counts"]
            scores[positions] = _fill(codes, counts, frozen(own), self._owners, self._closeness, self._shares)
        return scores


def _closeness(color: str) -> Floats:
    named = parse_color(color)
    if not is_region(named):
        return np.exp2(-((distances(named, np.inf) / _HALF_COLOR) ** 2))
    found, chroma = distances(named, 3 * _HALF_REGION), code_looks().chroma
    closeness = np.exp2(-((found / _HALF_REGION) ** 2))
    if np.median(chroma[found == 0]) > _CLEAR:  # a greenish gray is a poor green for a scheme
        closeness *= np.minimum(chroma / _CLEAR, 1)
    return closeness


@kernel
def _fill(codes: Array, counts: Array, rows: Array, owners: Pixels, closeness: Pixels, shares: Floats) -> Floats:
    scores, sums = np.empty(len(rows), np.float32), np.zeros((len(shares), _LANES), np.uint32)
    for number, row in enumerate(rows):
        own_codes, own_counts = codes[row], counts[row]
        for first in range(0, ENTRIES, _LANES):
            for lane in range(_LANES):
                code = own_codes[first + lane]
                sums[owners[code], lane] += closeness[code] * own_counts[first + lane]
        common, filled = 0.0, 0.0
        for color, share in enumerate(shares):
            total = 0
            for lane in range(_LANES):
                total += sums[color, lane]
                sums[color, lane] = 0
            found = min(total / (_FULL * SAMPLES), share)
            common += found
            filled += found / share if share else 1
        scores[number] = min(common * filled / len(shares), 1)
    return scores
