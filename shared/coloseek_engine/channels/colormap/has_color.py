"""The matcher for `has_color`: the share of an image that a color covers."""

import numpy as np

from coloseek.types.color_terms import ColorTerm, share_limits
from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.channels.colormap.channel import COLORMAP, ENTRIES, MAP_SIDE, SAMPLES
from coloseek_engine.channels.colormap.masks import boxes_of
from coloseek_engine.color.regions import region_of
from coloseek_engine.kernels.simd import inlined, kernel, prefetch
from coloseek_engine.matcher import Candidates, Matches, ScanningMatcher
from coloseek_engine.snapshot import Snapshot

_AHEAD, _CACHE_LINE = 4, 64  # rows, and bytes


class ColorMatcher(ScanningMatcher):
    def __init__(self, term: ColorTerm, min_share: float | None = None, max_share: float | None = None) -> None:
        self.term = term
        self.limits = share_limits(min_share, max_share)
        self.states_share = (min_share, max_share) != (None, None)
        self._covered = frozen(region_of(term).view(np.uint8))

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        return Matches(self.scan(snapshot, candidates), boxes_of(self.masks(snapshot, candidates)))

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        return grade_shares(self.shares(snapshot, rows), *self.limits)

    def shares(self, snapshot: Snapshot, rows: Array) -> Floats:
        shares = np.empty(len(rows), np.float32)
        for segment, positions, own in snapshot.split(rows):
            counts = _count(segment[COLORMAP]["codes"], segment[COLORMAP]["counts"], frozen(own), self._covered)
            shares[positions] = counts / np.float32(SAMPLES)
        return shares

    def masks(self, snapshot: Snapshot, rows: Array) -> Array:
        return masks_of(snapshot, rows, self._covered)


def masks_of(snapshot: Snapshot, rows: Array, covered: Pixels) -> Array:
    """Where the codes that are `covered` lie, as in `masks.py`."""
    masks = np.empty((len(rows), MAP_SIDE), np.uint32)
    for segment, positions, own in snapshot.split(rows):
        masks[positions] = _mask(segment[COLORMAP]["codes"], segment[COLORMAP]["map"], frozen(own), covered)
    return masks


def grade_shares(shares: Floats, low: float, high: float = 1.0) -> Floats:
    """0.5 at a limit, and the higher the further inside. An exact 30% must not miss 0.3 by sampling error."""
    slack_low, slack_high = (np.sqrt(limit * (1 - limit) / SAMPLES) + 0.5 / SAMPLES for limit in (low, high))
    enough = grade(shares, max(low - slack_low, low / 2)) if low else 1 if high < 1 else (1 + shares) / 2
    return np.minimum(enough, 1 - grade(shares, high + slack_high) if high + slack_high < 1 else np.ones_like(shares))


def grade(shares: Floats, needed: float) -> Floats:
    """Takes 0, `needed` and 1 to 0, 0.5 and 1, by comparing odds. So more is always better, and ties are rare."""
    needed = min(max(float(needed), 1e-9), 1 - 1e-6)
    ours = shares * (1 - needed)
    return ours / (ours + (1 - shares) * needed)


@inlined
def fetch_ahead(column: Array, rows: Array, number: int, width: int) -> None:
    """Asks for a row that comes soon. A scan otherwise spends most of its time waiting for memory."""
    start = rows[min(number + _AHEAD, len(rows) - 1)] * width
    for offset in range(0, width, _CACHE_LINE // column.itemsize):
        prefetch(column, start + offset)


@kernel
def _count(codes: Array, counts: Array, rows: Array, covered: Pixels) -> Array:
    totals = np.empty(len(rows), np.uint16)
    for number, row in enumerate(rows):
        fetch_ahead(codes, rows, number, ENTRIES)
        fetch_ahead(counts, rows, number, ENTRIES)
        own_codes, own_counts, total = codes[row], counts[row], 0
        for entry in range(ENTRIES):
            total += covered[own_codes[entry]] * own_counts[entry]
        totals[number] = total
    return totals


@kernel
def _mask(codes: Array, maps: Pixels, rows: Array, covered: Pixels) -> Array:
    masks = np.empty((len(rows), MAP_SIDE), np.uint32)
    entries = np.zeros(256, np.uint32)
    for number, row in enumerate(rows):
        fetch_ahead(codes, rows, number, ENTRIES)
        fetch_ahead(maps, rows, number, MAP_SIDE**2)
        for entry in range(ENTRIES):
            entries[entry] = covered[codes[row, entry]]
        for y in range(MAP_SIDE):
            line, bits = maps[row, y], 0
            for x in range(MAP_SIDE):
                bits |= entries[line[x]] << x
            masks[number, y] = bits
    return masks
