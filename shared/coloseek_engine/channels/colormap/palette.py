"""The matcher for `palette`: how much of a color scheme an image fills."""

from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np

from coloseek.types.color_names import Named, parse_color
from coloseek.types.color_terms import scheme
from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.channels.colormap.channel import COLORMAP, ENTRIES, SAMPLES
from coloseek_engine.channels.colormap.has_color import fetch_ahead, masks_of
from coloseek_engine.channels.colormap.masks import boxes_of
from coloseek_engine.color.codes import CODES, code_looks
from coloseek_engine.color.regions import distances, is_region
from coloseek_engine.kernels.simd import kernel
from coloseek_engine.matcher import Candidates, Matches, ScanningMatcher
from coloseek_engine.snapshot import Snapshot

_HALF_COLOR, _HALF_REGION = 18.0, 5.0  # the distances, from a single color and from a name's edge, that count half
_CLEAR = 22  # chroma
_FULL, _SAME = 255, 247  # the closeness of a color to itself, and to one that is hard to tell from it
_FADING = 3.2  # times those distances, from which nothing counts
_BELL = np.rint(_FULL * 0.5 ** np.linspace(0, _FADING, 256) ** 2).astype(np.uint8)
_LANES = 4  # sums kept apart, so that one addition need not wait for the last


class PaletteMatcher(ScanningMatcher):
    """Each pixel goes to the scheme's closest color, and counts the less the further it is.

    The score is the intersection of the two palettes, times the mean part of its share that each color gets: without
    that, an image that lacks a small color of the scheme would pass.
    """

    def __init__(self, colors: Sequence[tuple[str, float]]) -> None:
        named, shares = zip(*_distinct(colors).items(), strict=True)
        self._shares = np.array(shares, np.float32)
        owners, best = np.zeros(CODES, np.uint8), np.zeros(CODES, np.uint8)
        each = dict(enumerate(map(_closeness, named)))
        # The narrowest color comes last and wins a tie, so "navy" keeps its pixels beside "blue".
        for number in sorted(each, key=lambda number: -np.count_nonzero(each[number] == _FULL)):
            owners += (each[number] >= best) * (number - owners)  # without a branch, which is several times slower
            np.maximum(best, each[number], out=best)
        self._owners, self._closeness = frozen(owners), frozen(best)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        masks = masks_of(snapshot, candidates, frozen((self._closeness > _FULL // 2).view(np.uint8)))
        return Matches(self.scan(snapshot, candidates), boxes_of(masks))

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        scores = np.empty(len(rows), np.float32)
        for segment, positions, own in snapshot.split(rows):
            codes, counts = segment[COLORMAP]["codes"], segment[COLORMAP]["counts"]
            scores[positions] = _fill(codes, counts, frozen(own), self._owners, self._closeness, self._shares)
        return scores


def _distinct(colors: Sequence[tuple[str, float]]) -> dict[Named, float]:
    """Single colors that look the same are joined, since only one of them could get a pixel."""
    shares: dict[Named, float] = {}
    for term, share in scheme(colors):
        named = parse_color(term.color)
        if not is_region(named):
            code = _closeness(named).argmax()
            named = next((it for it in shares if not is_region(it) and _closeness(it)[code] >= _SAME), named)
        shares[named] = shares.get(named, 0) + share
    return shares


@lru_cache(maxsize=128)
def _closeness(named: Named) -> Pixels:
    """For each code, up to `_FULL`."""
    half = _HALF_REGION if is_region(named) else _HALF_COLOR
    found, far = distances(named, 3 * half), _FADING * half
    closeness = cv2.LUT(cv2.convertScaleAbs(cv2.min(found, far), alpha=255 / far), _BELL)
    if is_region(named) and cv2.mean(code_looks().chroma, (found == 0).view(np.uint8))[0] > _CLEAR:
        closeness = cv2.multiply(closeness, _clarity(), scale=1 / _FULL)
    return frozen(closeness.ravel())


@cache
def _clarity() -> Pixels:
    """A greenish gray is a poor green for a scheme."""
    return np.rint(_FULL * np.minimum(code_looks().chroma / _CLEAR, 1)).astype(np.uint8)


@kernel
def _fill(codes: Array, counts: Array, rows: Array, owners: Pixels, closeness: Pixels, shares: Floats) -> Floats:
    scores = np.empty(len(rows), np.float32)
    sums = np.zeros((len(shares), _LANES), np.uint32)
    for number, row in enumerate(rows):
        fetch_ahead(codes, rows, number, ENTRIES)
        fetch_ahead(counts, rows, number, ENTRIES)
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
