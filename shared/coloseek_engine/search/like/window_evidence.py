"""What one image's windows say about an example: a pose for each kind of probe, and numbers that back it."""

from typing import Any

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.windows.neighbors import image_neighbors
from coloseek_engine.channels.windows.table import ImageWindows, WindowTable, grid_of, unpack_place, windows_of
from coloseek_engine.kernels.codes import cosine_of
from coloseek_engine.kernels.simd import f32, kernel
from coloseek_engine.search.like.evidence import EITHER, LOWERS, RAISES, Evidence, qualified, record_of
from coloseek_engine.search.like.poses import square
from coloseek_engine.search.like.votes import (
    COLOR_SLACK,
    SHAPE_SLACK,
    Probes,
    Votes,
    agreeing,
    agreement,
    best_seed,
    cast_votes,
    closeness,
    grow_pose,
    new_scratch,
    support,
)

SHAPE_POSE, NEGATIVE_POSE, COLOR_POSE = range(POSES := 3)
_TIGHT_SLACK = np.array([0.25, 0.08, 0.45], np.float32)
_USUAL_WINDOWS, _CROWDING = 500, 0.13  # chance comes nearer with this power of an image's number of windows
# Likeness all over an image speaks for the example, but less than a pose does that stands out from it.
_ANYWHERE = (
    Evidence("all_votes", "both", EITHER),
    Evidence("salient_votes", "both", EITHER),
    Evidence("all_likeness", "both", EITHER),  # of each probe's nearest window
    Evidence("salient_likeness", "both", EITHER),
    Evidence("best_likeness", "both", EITHER),
    Evidence("seed_support", "both", EITHER),
)
_BY_POSE = (
    Evidence("from_color", "both", EITHER),
    Evidence("from_negative", "shape", EITHER),
    Evidence("windows", "both", EITHER),
    Evidence("tight_support", "shape", RAISES),
    Evidence("tight_count", "shape", RAISES),
    Evidence("loose_support", "shape", EITHER),
    Evidence("loose_count", "shape", EITHER),
    Evidence("distinct_support", "shape", RAISES),  # from probes that have no other place to go
    Evidence("coverage", "shape", RAISES),
    Evidence("salient_support", "shape", RAISES),
    Evidence("inner_support", "shape", RAISES),  # from the probes that lie wholly in the example's middle
    Evidence("outer_support", "shape", EITHER),  # from the rest, which a shared frame has too
    Evidence("strongest_support", "shape", RAISES),
    Evidence("covered_windows", "shape", EITHER),  # those under the pose that a probe could have matched
    Evidence("explained", "shape", RAISES),  # the share of them that one did
    Evidence("color_support", "color", RAISES),
    Evidence("turn", "both", RAISES),
    Evidence("upright", "both", RAISES),
    Evidence("skew", "shape", LOWERS),
    Evidence("zoom", "both", LOWERS),
    Evidence("size_in_image", "both", EITHER),
    Evidence("size_in_pixels", "both", EITHER),
)
WINDOW_EVIDENCE = (*qualified("shape", _ANYWHERE, "shape"), *qualified("color", _ANYWHERE, "color"), *_BY_POSE)
_ANYWHERE_RECORD, _POSE_RECORD = record_of(_ANYWHERE), record_of(_BY_POSE)


@kernel
def weigh_windows(
    shape_table: WindowTable,
    color_table: WindowTable,
    sizes: Array,
    rows: Array,
    hidden: Floats,
    probes: tuple[Probes, ...],
    size: complex,
    reach: float,
) -> tuple[Array, Array, Array]:
    """For some rows of a segment: poses (rows, `POSES`, 3), and the two parts of their `WINDOW_EVIDENCE` as records.

    Windows in a row's `hidden` boxes, (rows, boxes, 4) as in `Matches`, are left out.
    A pair of shapes votes only within `reach` times the distance of its probe's floor.
    """
    poses = np.zeros((len(rows), POSES, 3), np.complex128)
    scratch = new_scratch()
    anywhere = np.zeros((len(rows), POSES, 2), _ANYWHERE_RECORD)
    by_pose = np.zeros((len(rows), POSES, 1), _POSE_RECORD)
    for at, row in enumerate(rows):
        image = complex(sizes[row, 0], sizes[row, 1])
        found = anywhere[at]
        shapes = _shown(shape_table, row, image, hidden[at])
        colors = _shown(color_table, row, image, hidden[at])
        crowding = f32(max(len(shapes.places) / _USUAL_WINDOWS, 1) ** -_CROWDING)
        poses[at, :, 0] = image / 2
        poses[at, :, 1] = min(image.real / size.real, image.imag / size.imag)
        color_votes, _ = _vote(colors, probes[COLOR_POSE], crowding, image, scratch, found[0, 1])
        seed, weight = best_seed(color_votes, COLOR_SLACK, 4, scratch)
        if seed >= 0:
            rough = grow_pose(color_votes, seed, COLOR_SLACK, 1e6, 1)
            poses[at, COLOR_POSE, 0] = rough[0]
            poses[at, COLOR_POSE, 1] = abs(rough[1])
        found[0, 1].seed_support = np.log1p(weight)
        for kind in (SHAPE_POSE, NEGATIVE_POSE):
            votes, distinct = _vote(shapes, probes[kind], min(crowding, f32(reach)), image, scratch, found[kind, 0])
            seed, weight = best_seed(votes, SHAPE_SLACK, 5 if kind == NEGATIVE_POSE else 10, scratch)
            if seed >= 0:
                poses[at, kind] = grow_pose(votes, seed, SHAPE_SLACK, 2.0, 3)
            found[kind, 0].seed_support = np.log1p(weight)
            for backed in range(kind, POSES, 2):  # the color pose is held against the plain shape probes
                pose, evidence = poses[at, backed], by_pose[at, backed, 0]
                _back_pose(pose, votes, distinct, probes[kind], size, scratch, evidence)
                _place_pose(pose, shapes, size, image, evidence)
                agreed = agreement(color_votes, pose, 0j, COLOR_SLACK)
                evidence.color_support = _salient_vote(color_votes, agreed, probes[COLOR_POSE])[0]
                evidence.from_color, evidence.from_negative = backed == COLOR_POSE, backed == NEGATIVE_POSE
                found[backed, 0], found[backed, 1] = found[kind, 0], found[0, 1]
    return poses, anywhere, by_pose


@kernel
def _shown(table: WindowTable, row: int, image: complex, hidden: Floats) -> ImageWindows:
    windows = windows_of(table, row)
    if not len(hidden):
        return windows
    kept, grid = 0, grid_of(image)
    for at, place in enumerate(windows.places):
        center, is_shown = unpack_place(place, grid)[0], True
        for left, top, right, bottom in hidden:
            is_shown &= not (left <= center.real / image.real <= right and top <= center.imag / image.imag <= bottom)
        windows.cells[kept], windows.places[kept] = windows.cells[at], place
        for axis in range(windows.codes.shape[1]):
            windows.codes[kept, axis] = windows.codes[at, axis]
        kept += is_shown
    return ImageWindows(windows.cells[:kept], windows.codes[:kept], windows.places[:kept])


@kernel
def _vote(
    windows: ImageWindows, probes: Probes, crowding: float, image: complex, scratch: Floats, evidence: Any
) -> tuple[Votes, Floats]:
    """The votes of one kind of probe, and how far each one's pair is ahead of its probe's third. Fills `_ANYWHERE`."""
    floors = f32(1) - (f32(1) - probes.floors) * crowding
    neighbors, matches = image_neighbors(windows, 0, probes.blocks, floors, probes.far_cells)
    votes = cast_votes(neighbors, probes, floors, image)
    everyone = np.ones(len(neighbors), np.float32)
    evidence.all_votes = np.log1p(support(votes, everyone, scratch)[0])
    evidence.salient_votes = _salient_vote(votes, everyone, probes)[0]
    mean = salient = most = f32(0)
    for probe in range(len(floors)):
        likeness = max(closeness(cosine_of(matches[0, probe]), floors[probe]), f32(-1))
        mean = mean + likeness
        salient = salient + likeness * probes.salience[probe]
        most = max(most, likeness)
    evidence.all_likeness = mean / max(len(floors), 1)
    evidence.salient_likeness = salient
    evidence.best_likeness = most
    ahead = everyone
    for at in range(len(neighbors)):
        probe = neighbors[at].probe
        ahead[at] = closeness(neighbors[at].cosine, max(cosine_of(matches[2, probe]), floors[probe]))
    return votes, ahead


@kernel
def _back_pose(
    pose: Array, votes: Votes, ahead: Floats, probes: Probes, size: complex, scratch: Floats, evidence: Any
) -> None:
    loose = agreement(votes, pose, 0j, SHAPE_SLACK)
    votes, numbers = agreeing(votes, loose)
    tight = agreement(votes, pose, 0j, _TIGHT_SLACK)
    loose = loose[numbers]
    ahead = ahead[numbers]
    weight, count = support(votes, tight, scratch)
    evidence.tight_support, evidence.tight_count = np.log1p(weight), np.log1p(count)
    weight, count = support(votes, loose, scratch)
    evidence.loose_support, evidence.loose_count = np.log1p(weight), np.log1p(count)
    evidence.coverage = _coverage(votes, loose, size)
    evidence.salient_support, evidence.strongest_support = _salient_vote(votes, loose, probes)
    evidence.inner_support, evidence.outer_support = _inner_and_outer(votes, loose, probes)
    evidence.distinct_support = np.log1p(support(votes, loose * np.maximum(ahead, f32(0)), scratch)[0])


@kernel
def _place_pose(pose: Array, windows: ImageWindows, size: complex, image: complex, evidence: Any) -> None:
    """How a pose lies in its image. Comes after `_back_pose`."""
    zoom, grid = np.sqrt(square(pose[1])), grid_of(image)
    side = zoom * np.sqrt(size.real * size.imag)
    back = 1 / pose[1]
    covered = 0
    least, most = (side * side / 28**2, side * side)
    for place in windows.places:
        center, frame = unpack_place(place, grid)
        point = (center - pose[0]) * back
        covered += (
            (2 * abs(point.real) < size.real) & (2 * abs(point.imag) < size.imag) & (least < square(frame) < most)
        )
    evidence.windows = np.log(len(windows.places) + 20)
    evidence.covered_windows = np.log1p(covered)
    evidence.explained = np.sqrt(np.expm1(evidence.tight_count) / (covered + 4))
    evidence.turn = pose[1].real / zoom
    evidence.upright = np.exp(-20 * (1 - pose[1].real / zoom))
    evidence.skew = np.sqrt(square(pose[2])) / zoom
    evidence.zoom = abs(np.log(zoom))
    evidence.size_in_image = np.log(side / np.sqrt(image.real * image.imag))
    evidence.size_in_pixels = np.log(side)


@kernel
def _salient_vote(votes: Votes, agreed: Floats, probes: Probes) -> tuple[float, float]:
    """Of each probe's heaviest agreeing vote: the root of the mean by salience, and the greatest."""
    probe, best, salient, most = -1, 0.0, 0.0, 0.0
    for number in range(len(agreed)):
        if agreed[number] > 0:
            best, probe = best * (votes.probe[number] == probe), votes.probe[number]
            weight = votes.weight[number] * agreed[number]
            salient += max(weight - best, 0) * probes.salience[probe]
            best, most = max(best, weight), max(most, weight)
    return np.sqrt(salient), most


@kernel
def _inner_and_outer(votes: Votes, agreed: Floats, probes: Probes) -> tuple[float, float]:
    """Of each probe's heaviest agreeing vote, the root of the mean over the inner probes, and over the others."""
    best = np.zeros(len(probes.floors), np.float32)
    for number in range(len(agreed)):
        best[votes.probe[number]] = max(best[votes.probe[number]], votes.weight[number] * agreed[number])
    inner = outer = inside = f32(0)
    for probe, share in enumerate(probes.innerness):
        inner = inner + share * best[probe]
        outer = outer + (f32(1) - share) * best[probe]
        inside = inside + share
    return np.sqrt(inner / (inside + 2)), np.sqrt(outer / (len(best) - inside + 2))


@kernel
def _coverage(votes: Votes, agreed: Floats, size: complex) -> float:
    """The root of the share of a 6×6 grid over the example that holds an agreeing vote."""
    tiles = np.zeros((6, 6), np.float32)
    for number in range(len(agreed)):
        if agreed[number] > 0:
            row = min(max(int(6 * (votes.source[1, number] / size.imag + 0.5)), 0), 5)
            column = min(max(int(6 * (votes.source[0, number] / size.real + 0.5)), 0), 5)
            tiles[row, column] = max(tiles[row, column], agreed[number])
    return np.sqrt(tiles.mean())
