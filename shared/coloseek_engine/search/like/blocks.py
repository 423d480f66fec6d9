"""Comparing a template with a thumbnail block by block, each free to move a little.

A thing seen from elsewhere agrees in many blocks, which move as their neighbors do. A look-alike agrees very well in
some blocks and not at all in others.
"""

from typing import Any

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.kernels.simd import LANES, f32, inlined, kernel, load, root, splat, store
from coloseek_engine.search.like.evidence import EITHER, LOWERS, RAISES, Evidence
from coloseek_engine.search.like.sampling import Mipmap, pitch_of, sample

BLOCKS = (
    Evidence("texture", "shape", EITHER),  # how many blocks show something of their own
    Evidence("in_place", "shape", RAISES),  # mean correlations: within a step, and within reach
    Evidence("nearby", "shape", RAISES),
    Evidence("margin", "shape", RAISES),  # over the best correlation well away, which repeated structure has too
    Evidence("peaks", "shape", RAISES),
    Evidence("coherence", "shape", RAISES),  # of neighbors that move alike
    Evidence("best_mismatch", "shape", LOWERS),
    Evidence("inner_mismatch", "shape", LOWERS),
    Evidence("unevenness", "shape", LOWERS),  # how much worse the worst blocks are than the best
    Evidence("hollowness", "shape", LOWERS),  # the same for the inner ones
    Evidence("unexplained", "shape", LOWERS),  # the share of either picture's texture that the other lacks
)
_SIDE, _REACH, _MIDDLE = 6, 3, LANES // 2  # a block moves `_REACH` up or down, and up to `_MIDDLE` across
_ROWS = 2 * _REACH + 1
_NOISE = f32(6)  # a variance of luma that counts as plain
_STEPS = np.maximum(abs(np.arange(LANES) - _MIDDLE), abs(np.arange(_ROWS) - _REACH)[:, None]).ravel()
_NEAR, _AWAY = np.flatnonzero(_STEPS <= _REACH), np.flatnonzero(_STEPS >= 3)
_FOUND = np.dtype([(name, np.float32) for name in ("weight", "in_place", "nearby", "move_x", "move_y", "strength")])


@kernel
def rate_blocks(template: Floats) -> Floats:
    """(3, rows, columns): each block's weight, its variance, and how unlike it is to itself when moved, up to 1."""
    _, height, width = template.shape
    padded = np.empty((height + 2 * _REACH, width + LANES), np.float32)
    for y in range(len(padded)):
        for x in range(width + LANES):
            padded[y, x] = template[0, min(max(y - _REACH, 0), height - 1), min(max(x - _MIDDLE, 0), width - 1)]
    ratings = np.empty((3, max(1, round(height / _SIDE)), max(1, round(width / _SIDE))), np.float32)
    scores = np.empty((2, len(_STEPS)), np.float32)
    for row in range(ratings.shape[1]):
        for column in range(ratings.shape[2]):
            top, bottom, left, right = _span(template, ratings, row, column)
            variance = _correlate(template[0], padded, top, bottom, left, right, scores)
            rival = f32(0)
            for at in _NEAR:
                rival = max(rival, scores[0, at]) if _STEPS[at] >= 2 else rival
            ratings[0, row, column] = template[3, top:bottom, left:right].mean()
            ratings[1, row, column] = variance
            ratings[2, row, column] = min(max(3 * (variance / (variance + _NOISE) - rival), 0), 1)
    return ratings


@kernel
def compare_blocks(
    mipmap: Mipmap, pose: Array, template: Floats, ratings: Floats, size: complex, sign: float, evidence: Any
) -> None:
    """Fill in a record of `BLOCKS`. A `sign` of -1 expects the template's negative."""
    patch = sample(mipmap, pose, pitch_of(template, size), template.shape[1] + 2 * _REACH, template.shape[2] + LANES, 1)
    _, rows, columns = ratings.shape
    found = np.zeros((rows, columns), _FOUND)
    scores = np.empty((2, len(_STEPS)), np.float32)
    spreads = np.zeros((3, found.size), np.float32)  # each block's weight, and its spread in either picture
    usual = _NOISE + f32(0.1) * ratings[1].mean()
    margin = f32(0)
    for row in range(rows):
        for column in range(columns):
            top, bottom, left, right = _span(template, ratings, row, column)
            weight = ratings[0, row, column] * patch[1, (top + bottom) // 2 + _REACH, (left + right) // 2 + _MIDDLE]
            if weight == 0:
                continue
            block = found[row, column]
            variance = _correlate(template[0], patch[0], top, bottom, left, right, scores)
            rival = _best_moves(scores[0], f32(sign), block)
            textured, distinct = variance / (variance + usual), ratings[2, row, column]
            block.weight = weight * textured * (f32(0.2) + distinct)
            block.strength = np.sqrt(weight) * textured * distinct * max(f32(2) * block.nearby - f32(1), f32(0))
            margin += block.weight * (block.nearby - rival)
            at = row * columns + column
            spreads[0, at] = weight
            spreads[1, at] = np.sqrt(variance)
            spreads[2, at] = np.sqrt(scores[1, _REACH * LANES + _MIDDLE])
    _sum_up(found, margin, evidence)
    evidence.unexplained = _unexplained(found.reshape(-1), spreads)


@inlined
def _span(template: Floats, ratings: Floats, row: int, column: int) -> tuple[int, int, int, int]:
    (_, height, width), (_, rows, columns) = template.shape, ratings.shape
    return row * height // rows, (row + 1) * height // rows, column * width // columns, (column + 1) * width // columns


@kernel
def _correlate(luma: Floats, patch: Floats, top: int, bottom: int, left: int, right: int, scores: Floats) -> float:
    """For each move of a block, fill in its correlation with the patch, and the patch's variance. Returns its own."""
    each = f32(1 / ((bottom - top) * (right - left)))
    mean = f32(0)
    variance = f32(0)
    stride = patch.shape[1]
    for y in range(top, bottom):
        for x in range(left, right):
            mean, variance = mean + luma[y, x] * each, variance + luma[y, x] * luma[y, x] * each
    variance = max(variance - mean * mean, f32(0))
    for down in range(_ROWS):
        products, sums, squares = splat(0), splat(0), splat(0)
        for y in range(top, bottom):
            for x in range(left, right):
                values = load(patch, (y + down) * stride + x)
                products += values * splat(luma[np.uint64(y), np.uint64(x)] - mean)
                sums, squares = sums + values, squares + values * values
        theirs = max((squares - sums * sums * splat(each)) * splat(each), splat(0))
        store(scores, down * LANES, products * splat(each) / root((theirs + splat(_NOISE)) * splat(variance + _NOISE)))
        store(scores, (_ROWS + down) * LANES, theirs)
    return variance


@inlined
def _best_moves(scores: Floats, sign: float, block: Any) -> float:
    """Note how a block fits best. Returns the best correlation of the moves that are well away."""
    best = 0
    in_place = f32(-1)
    nearby = f32(-2)
    rival = f32(-1)
    for at in _NEAR:
        score = sign * scores[at]
        in_place = max(in_place, score) if _STEPS[at] <= 1 else in_place
        score -= f32(0.008) * f32(_STEPS[at] ** 2)
        best = int(at) if score > nearby else best
        nearby = max(score, nearby)
    for at in _AWAY:
        rival = max(rival, sign * scores[at])
    block.in_place, block.nearby, block.move_y, block.move_x = in_place, nearby, best // LANES, best % LANES
    return rival


@kernel
def _sum_up(found: Array, margin: float, evidence: Any) -> None:
    rows, columns = found.shape
    mass = inner_mass = 1e-3
    in_place = nearby = inner = peaks = coherence = 0.0
    for row in range(rows):
        for column in range(columns):
            block = found[row, column]
            off_center = ((row + 0.5) / rows - 0.5) ** 2 + ((column + 0.5) / columns - 0.5) ** 2
            central = block.weight * max(1 - 4 * off_center, 0) ** 3
            mass, inner_mass, inner = mass + block.weight, inner_mass + central, inner + central * block.in_place
            in_place, nearby = in_place + block.weight * block.in_place, nearby + block.weight * block.nearby
            peaks += block.strength * block.nearby**2
            for y, x in ((row - 1, column), (row, column - 1)):
                if (
                    min(y, x) >= 0
                    and abs(found[y, x].move_x - block.move_x) + abs(found[y, x].move_y - block.move_y) < 2
                ):
                    coherence += block.strength * found[y, x].strength
    evidence.texture = np.log1p(mass)
    evidence.peaks = np.log1p(peaks)
    evidence.coherence = np.log1p(3 * coherence)
    evidence.in_place, evidence.nearby, evidence.margin = in_place / mass, nearby / mass, margin / mass
    worst, best = _quartile_means(found.reshape(-1), mass)
    evidence.best_mismatch = np.log(1.03 - best)
    evidence.inner_mismatch = np.log(1.03 - inner / inner_mass)
    evidence.unevenness = np.log(1.03 - worst) - evidence.best_mismatch
    evidence.hollowness = evidence.inner_mismatch - evidence.best_mismatch


@kernel
def _quartile_means(found: Array, mass: float) -> tuple[float, float]:
    """The mean correlation in place of the worst quarter of the blocks by weight, and of the best."""
    weights, sums = np.zeros(64), np.zeros(64)
    for block in found:
        level = int(31.5 * (1 + block.in_place))
        weights[level], sums[level] = weights[level] + block.weight, sums[level] + block.weight * block.in_place
    below = worst = best = 0.0
    for level in range(64):
        mean, above = sums[level] / (weights[level] + 1e-9), below + weights[level]
        worst += mean * max(min(above, mass / 4) - below, 0)
        best += mean * max(above - max(below, 3 * mass / 4), 0)
        below = above
    return 4 * worst / mass, 4 * best / mass


@kernel
def _unexplained(found: Array, spreads: Floats) -> float:
    own = theirs = 1e-3
    for at, block in enumerate(found):
        trust = spreads[0, at] * max(block.in_place, 0.1) ** 4
        own, theirs = own + trust * spreads[1, at], theirs + trust * spreads[2, at]
    lacking, whole = 0.0, 1.0
    for at, block in enumerate(found):
        first, second = spreads[1, at], spreads[2, at] * own / theirs
        energy = first**2 + second**2
        lacking += spreads[0, at] * (energy - 2 * block.in_place * first * second) / np.sqrt(energy + 4 * _NOISE)
        whole += spreads[0, at] * np.sqrt(energy)
    return np.log(0.02 + lacking / whole)
