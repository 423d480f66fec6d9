"""From pairs of similar windows to poses: places where the example may lie in an image.

Points are complex numbers, and so is a window's frame (side and angle). Dividing two frames gives the zoom and turn
that one pair votes for. A pose is an affine map, three complex numbers: p ↦ shift + zoom·p + skew·conj(p), from
example pixels (origin at its center) to working pixels.
"""

import numpy as np

from coloseek.arrays import Array, Floats
from coloseek.index.places import unpack_place
from coloseek.simd import inlined, kernel

VOTE = np.dtype(
    [
        ("source", np.complex64),  # in the example
        ("target", np.complex64),  # in the image
        ("zoom", np.complex64),
        ("side", np.float32),  # in the image
        ("weight", np.float32),
        ("probe", np.int32),
        ("stored", np.int32),  # a small hash of the stored window
    ]
)
_HASHES = 1024
_NOISE = 0.04  # keeps the weight of a perfect pair finite


@kernel
def cast_votes(neighbors: Array, centers: Array, frames: Array, floors: Floats, long_side: int) -> Array:
    """One image's votes, in the order of `neighbors`. A pair weighs by how much closer it is than its probe's floor."""
    votes = np.empty(len(neighbors), VOTE)
    for number in range(len(neighbors)):
        neighbor, vote = neighbors[number], votes[number]
        vote.target, frame = unpack_place(neighbor.place, long_side)
        own = frames[neighbor.probe]
        vote.source, vote.zoom, vote.side = (
            centers[neighbor.probe],
            frame * own.conjugate() * (1 / square(own)),
            np.sqrt(square(frame)),
        )
        vote.weight = np.log((1 + _NOISE - floors[neighbor.probe]) / max(1 + _NOISE - neighbor.cosine, _NOISE))
        vote.probe, vote.stored = neighbor.probe, neighbor.place * 2654435761 >> 22 & _HASHES - 1
    return votes


@inlined
def square(number: complex) -> float:
    return number.real * number.real + number.imag * number.imag


@kernel
def agreement(votes: Array, pose: Array, anchor: complex, slack: Floats, agreed: Floats) -> None:
    """Fill in how well each vote fits a pose, from 0 to 1.

    `slack` is the room given: for position, in window sides and per distance from `anchor`; and for zoom and turn.
    """
    shift, zoom, skew, anchor = (
        np.complex64(pose[0]),
        np.complex64(pose[1]),
        np.complex64(pose[2]),
        np.complex64(anchor),
    )
    size, one = square(zoom), np.float32(1)
    for number in range(len(votes)):
        vote = votes[number]
        turn = square(vote.zoom - zoom) / (slack[2] * slack[2] * np.sqrt(size * square(vote.zoom)))
        miss = square(shift + zoom * vote.source + skew * vote.source.conjugate() - vote.target)
        miss /= (slack[0] * vote.side) ** 2 + slack[1] * slack[1] * size * square(vote.source - anchor)
        agreed[number] = max(one - turn * turn, np.float32(0)) * max(one - miss, np.float32(0))


@kernel
def support(votes: Array, agreed: Floats, scratch: Floats) -> tuple[float, float]:
    """The weight and the number of agreeing votes, where no window on either side counts twice.

    Votes are in the order of their probes. `scratch` is zeros, and is left so.
    """
    by_probe = by_stored = count = best = 0.0
    probe = -1
    for number in range(len(votes)):
        if agreed[number] > 0:
            vote = votes[number]
            weight = agreed[number] * vote.weight
            if vote.probe != probe:
                probe, best = vote.probe, 0.0
            by_probe, best = by_probe + max(weight - best, 0), max(weight, best)
            count += agreed[number] * (scratch[vote.stored] == 0)
            by_stored += max(weight - scratch[vote.stored], 0)
            scratch[vote.stored] = max(weight, scratch[vote.stored])
    for number in range(len(votes)):
        scratch[votes[number].stored] = 0
    return np.sqrt(by_probe * by_stored), count


@kernel
def new_scratch() -> Floats:
    return np.zeros(_HASHES, np.float32)


@kernel
def best_seeds(votes: Array, slack: Floats, tries: int, wanted: int, scratch: Floats) -> tuple[Array, Floats]:
    """The `wanted` single votes, among `tries` heavy and distinct ones, that most others agree with; and their support."""
    untried, agreed = np.empty(len(votes), np.float32), np.empty(len(votes), np.float32)
    for number in range(len(votes)):
        untried[number] = votes[number].weight
    seeds, supports, pose = np.full(wanted, -1), np.zeros(wanted, np.float32), np.zeros(3, np.complex128)
    for _ in range(min(tries, len(votes))):
        seed = np.argmax(untried)
        if untried[seed] <= 0:
            break
        pose[0], pose[1] = votes[seed].target - votes[seed].zoom * votes[seed].source, votes[seed].zoom
        agreement(votes, pose, votes[seed].source, slack, agreed)
        for number in range(len(votes)):
            untried[number] *= agreed[number] < 0.3
        found, slot = support(votes, agreed, scratch)[0], wanted - 1
        if found > supports[slot]:
            while slot and found > supports[slot - 1]:
                seeds[slot], supports[slot] = seeds[slot - 1], supports[slot - 1]
                slot -= 1
            seeds[slot], supports[slot] = seed, found
    return seeds, supports


@kernel
def grow_pose(votes: Array, seed: int, slack: Floats, rigidity: float, agreed: Floats) -> Array:
    """The affine map that best fits the votes agreeing with a seed. Leaves their agreement in `agreed`."""
    pose = np.zeros(3, np.complex128)
    pose[0], pose[1] = votes[seed].target - votes[seed].zoom * votes[seed].source, votes[seed].zoom
    anchor = complex(votes[seed].source)
    agreement(votes, pose, anchor, slack, agreed)
    for _ in range(3):
        anchor = _fit(votes, agreed, rigidity, pose)
        agreement(votes, pose, anchor, slack, agreed)
    return pose


@kernel
def _fit(votes: Array, agreed: Floats, rigidity: float, pose: Array) -> complex:
    """Weighted least squares. Each vote's own zoom counts too, so a single vote is enough. Returns the votes' center."""
    mass, source, target = 0.0, 0j, 0j
    for number in range(len(votes)):
        weight = agreed[number] * votes[number].weight / votes[number].side
        mass, source, target = (
            mass + weight,
            source + weight * votes[number].source,
            target + weight * votes[number].target,
        )
    if mass <= 0:
        return 0j
    source, target = source / mass, target / mass
    spread, stiff, elongation, along, mirrored = 0.0, 0.0, 0j, 0j, 0j
    for number in range(len(votes)):
        if agreed[number] > 0:
            vote = votes[number]
            weight, own = agreed[number] * vote.weight / vote.side, 0.1 * vote.side**2 / square(vote.zoom)
            p, q = vote.source - source, vote.target - target
            spread, stiff = spread + weight * (square(p) + own), stiff + weight * (square(p) + own * rigidity)
            elongation, mirrored = elongation + weight * p * p, mirrored + weight * q * p
            along += weight * (q * p.conjugate() + own * vote.zoom)
    determinant = spread * stiff - square(elongation)
    zoom = (along * stiff - mirrored * elongation.conjugate()) / determinant
    skew = (mirrored * spread - along * elongation) / determinant
    if square(skew) > 0.25 * square(zoom):  # more than 3:1 is no view of the same thing
        zoom, skew = along / spread, 0j
    pose[0], pose[1], pose[2] = target - zoom * source - skew * source.conjugate(), zoom, skew
    return source


@kernel
def tally(
    neighbors: Array, centers: Array, frames: Array, floors: Floats, sizes: Array, slack: Floats, tries: int
) -> tuple[Floats, Floats]:
    """For each row of a segment, the support of its best seed, and the sum of each probe's heaviest vote."""
    starts = np.zeros(len(sizes) + 2, np.int64)
    for neighbor in neighbors:
        starts[neighbor.row + 2] += 1
    starts, by_row = np.cumsum(starts), np.empty_like(neighbors)
    for neighbor in neighbors:
        by_row[starts[neighbor.row + 1]] = neighbor
        starts[neighbor.row + 1] += 1
    supports, sums, scratch = np.zeros(len(sizes), np.float32), np.zeros(len(sizes), np.float32), new_scratch()
    everyone = np.ones(len(neighbors), np.float32)
    for row in range(len(sizes)):
        if starts[row + 1] > starts[row]:
            votes = cast_votes(
                by_row[starts[row] : starts[row + 1]], centers, frames, floors, max(sizes[row, 0], sizes[row, 1])
            )
            sums[row] = support(votes, everyone, scratch)[0]
            supports[row] = best_seeds(votes, slack, tries, 1, scratch)[1][0] if len(votes) > 1 else sums[row]
    return supports, sums
