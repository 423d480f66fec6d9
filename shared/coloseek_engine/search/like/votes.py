"""From pairs of similar windows to poses.

A window's frame is its side and angle as one complex number. Dividing two frames gives the zoom and turn that one
pair votes for.
"""

from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.windows.table import grid_of, unpack_place
from coloseek_engine.kernels.simd import c64, f32, i32, inlined, kernel
from coloseek_engine.search.like.poses import square

# The room that a vote is given: for position, in window sides and per distance from an anchor; and for zoom and turn.
SHAPE_SLACK = np.array([0.45, 0.35, 0.6], np.float32)
COLOR_SLACK = np.array([0.7, 0.4, 0.7], np.float32)
_TURNED = 0.6  # most things are upright in most pictures, while chance pairs are turned any way
_HASHES, _MOST_VOTES = 1024, 2**14
_NOISE = f32(0.04)  # keeps the weight of a perfect pair finite


class Probes(NamedTuple):
    """An example's windows of one kind."""

    blocks: Array  # see `kernels.codes`
    far_cells: Array  # (blocks, cells): those that hardly ever hold a neighbor of a block's probes
    floors: Floats  # the cosine from which a pair counts
    centers: Array
    inverse_frames: Array
    gains: Floats  # scale their votes
    salience: Floats  # their shares of the example's foreground
    innerness: Floats  # 1 for those that lie well inside it, and 0 for those that reach its edge


class Votes(NamedTuple):
    """One image's votes, in the order of their probes. Complex numbers are two rows, which lets loops vectorize."""

    source: Floats  # in the example
    target: Floats  # in the image
    zoom: Floats
    side: Floats  # in the image
    weight: Floats
    probe: Array
    stored: Array  # a small hash of the stored window


@inlined
def closeness(cosine: float, floor: float) -> float:
    """How many times closer a pair is than its probe's floor, as about a logarithm; negative below the floor."""
    chance = f32(1) + _NOISE - floor
    pair = max(f32(1) + _NOISE - cosine, _NOISE)
    ratio = (chance - pair) / (chance + pair)
    return ratio * (f32(2) + ratio * ratio)


@kernel
def cast_votes(neighbors: Array, probes: Probes, floors: Floats, image: complex) -> Votes:
    """A vote for each neighbor in one image, whose working copy has the size `image`."""
    count, grid = len(neighbors), grid_of(image)
    floats, ints = np.empty((8, count), np.float32), np.empty((2, count), np.int32)
    for at in range(count):
        neighbor = neighbors[at]
        probe = neighbor.probe
        target, frame = unpack_place(neighbor.place, grid)
        source, zoom = probes.centers[probe], frame * probes.inverse_frames[probe]
        upright = (zoom.real > 0) & (zoom.real * zoom.real > 0.8 * square(zoom))
        floats[0, at], floats[1, at], floats[2, at], floats[3, at] = source.real, source.imag, target.real, target.imag
        floats[4, at] = zoom.real
        floats[5, at] = zoom.imag
        floats[6, at] = np.sqrt(square(frame))
        floats[7, at] = closeness(neighbor.cosine, floors[probe]) * probes.gains[probe] * (1 if upright else _TURNED)
        ints[0, at], ints[1, at] = probe, neighbor.place * 2654435761 >> 22 & _HASHES - 1
    return Votes(floats[0:2], floats[2:4], floats[4:6], floats[6], floats[7], ints[0], ints[1])


@kernel
def _at(rows: Floats, number: int) -> complex:
    return complex(rows[0, number], rows[1, number])


@kernel
def agreement(votes: Votes, pose: Array, anchor: complex, slack: Floats) -> Floats:
    """How well each vote fits a pose, from 0 to 1."""
    shift = c64(pose[0])
    zoom = c64(pose[1])
    skew = c64(pose[2])
    center = c64(anchor)
    size, zero, one = square(zoom), f32(0), f32(1)
    per_side = slack[0] * slack[0]
    per_distance = slack[1] * slack[1] * size
    per_zoom = slack[2] * slack[2] * slack[2] * slack[2] * size
    sources, targets, zooms, sides = votes.source, votes.target, votes.zoom, votes.side
    agreed = np.empty(len(sides), np.float32)
    for number in range(len(sides)):
        source, own = _at(sources, number), _at(zooms, number)
        turn = square(own - zoom) * square(own - zoom) / (per_zoom * square(own))
        miss = square(shift + zoom * source + skew * source.conjugate() - _at(targets, number))
        miss /= per_side * sides[number] * sides[number] + per_distance * square(source - center)
        agreed[number] = max(one - turn, zero) * max(one - miss, zero)
    return agreed


@kernel
def agreeing(votes: Votes, agreed: Floats) -> tuple[Votes, Array]:
    """The few votes that agree at all, and their numbers."""
    numbers, count = np.empty(len(agreed) + 1, np.int64), 0
    for at in range(len(agreed)):
        numbers[count], count = at, count + (agreed[at] > 0)
    floats, ints = np.empty((8, count), np.float32), np.empty((2, count), np.int32)
    for at in range(count):
        number = np.uint64(numbers[at])
        for part in range(2):
            floats[part, at], floats[2 + part, at] = votes.source[part, number], votes.target[part, number]
            floats[4 + part, at] = votes.zoom[part, number]
        floats[6, at], floats[7, at] = votes.side[number], votes.weight[number]
        ints[0, at], ints[1, at] = votes.probe[number], votes.stored[number]
    return Votes(floats[0:2], floats[2:4], floats[4:6], floats[6], floats[7], ints[0], ints[1]), numbers[:count]


@kernel
def support(votes: Votes, agreed: Floats, scratch: Floats) -> tuple[float, float]:
    """The weight and the number of agreeing votes, where no window on either side counts twice.

    `scratch` comes from `new_scratch`, and is left as it was.
    """
    by_probe = by_stored = count = best = zero = f32(0)
    probe, weights, probes, hashes = -1, votes.weight, votes.probe, votes.stored
    for number in range(len(agreed)):
        if agreed[number] > 0:
            weight = agreed[number] * weights[number]
            stored = np.uint32(hashes[number])
            best = best if probes[number] == probe else zero
            probe = probes[number]
            by_probe = by_probe + max(weight - best, zero)
            best = max(weight, best)
            count += agreed[number] if scratch[stored] == 0 else zero
            by_stored += max(weight - scratch[stored], zero)
            scratch[stored] = max(weight, scratch[stored])
    scratch[:] = 0
    return np.sqrt(by_probe * by_stored), count


@kernel
def new_scratch() -> Floats:
    return np.zeros(_HASHES, np.float32)


@kernel
def _pose_of(votes: Votes, seed: int) -> Array:
    pose = np.zeros(3, np.complex128)
    pose[0] = _at(votes.target, seed) - _at(votes.zoom, seed) * _at(votes.source, seed)
    pose[1] = _at(votes.zoom, seed)
    return pose


@kernel
def best_seed(votes: Votes, slack: Floats, tries: int, scratch: Floats) -> tuple[int, float]:
    """The vote, among `tries` heavy and distinct ones, that most others agree with (or -1), and its support."""
    untried = votes.weight[:_MOST_VOTES].copy()
    weights = votes.weight
    best = -1
    most = 0.0
    bits = untried.view(np.int32)
    for _ in range(min(tries, len(untried))):
        heaviest = i32(0)
        # Positive floats sort as their bits do, whose last ones give way to a number.
        for number in range(len(untried)):
            heaviest = max(heaviest, i32(bits[number] & i32(-_MOST_VOTES) | i32(number)))
        if heaviest < _MOST_VOTES:
            break
        seed = heaviest & _MOST_VOTES - 1
        agreed = agreement(votes, _pose_of(votes, seed), _at(votes.source, seed), slack)
        bound = f32(0)
        for number in range(len(untried)):
            bound += agreed[number] * weights[number]
            untried[number] = untried[number] if agreed[number] < f32(0.3) else f32(0)
        found = support(votes, agreed, scratch)[0] if bound > most else 0.0
        if found > most:
            best, most = seed, found
    return best, most


@kernel
def grow_pose(votes: Votes, seed: int, slack: Floats, rigidity: float, rounds: int) -> Array:
    """The affine map that best fits the votes agreeing with a seed. A high `rigidity` allows no skew."""
    pose = _pose_of(votes, seed)
    anchor = complex(_at(votes.source, seed))
    for _ in range(rounds):
        anchor = _fit(votes, agreement(votes, pose, anchor, slack), rigidity, pose)
    return pose


@kernel
def _fit(votes: Votes, agreed: Floats, rigidity: float, pose: Array) -> complex:
    """Weighted least squares. Each vote's own zoom counts too, so one vote is enough. Returns the votes' center."""
    sources, targets, zooms, sides = votes.source, votes.target, votes.zoom, votes.side
    weights = agreed * votes.weight / sides
    members: Array = np.flatnonzero(weights)
    mass, source, target = 0.0, 0j, 0j
    for at in members:
        mass = mass + weights[at]
        source = source + weights[at] * _at(sources, at)
        target = target + weights[at] * _at(targets, at)
    if mass <= 0:
        return 0j
    source, target = source / mass, target / mass
    spread, stiff, elongation, along, mirrored = 0.0, 0.0, 0j, 0j, 0j
    for at in members:
        weight = weights[at]
        own = 0.1 * sides[at] ** 2 / square(_at(zooms, at))
        p, q = _at(sources, at) - source, _at(targets, at) - target
        spread = spread + weight * (square(p) + own)
        stiff = stiff + weight * (square(p) + own * rigidity)
        elongation, mirrored = elongation + weight * p * p, mirrored + weight * q * p
        along += weight * (q * p.conjugate() + own * _at(zooms, at))
    determinant = spread * stiff - square(elongation)
    zoom = (along * stiff - mirrored * elongation.conjugate()) / determinant
    skew = (mirrored * spread - along * elongation) / determinant
    if square(skew) > 0.25 * square(zoom):  # more than 3:1 is no view of the same thing
        zoom, skew = along / spread, 0j
    pose[0] = target - zoom * source - skew * source.conjugate()
    pose[1] = zoom
    pose[2] = skew
    return source
