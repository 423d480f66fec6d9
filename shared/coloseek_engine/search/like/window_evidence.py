"""What one image's windows say about an example: a pose for each kind of window, and numbers that back it."""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.windows.neighbors import image_neighbors
from coloseek_engine.channels.windows.table import WindowTable
from coloseek_engine.kernels.simd import f32, kernel
from coloseek_engine.search.like.example import Probes
from coloseek_engine.search.like.poses import square
from coloseek_engine.search.like.votes import (
    COLOR_SLACK,
    SHAPE_SLACK,
    Votes,
    agreement,
    best_seed,
    cast_votes,
    closeness,
    grow_pose,
    new_scratch,
    support,
)

POSES = 2  # from shape windows, and from color windows
_TIGHT_SLACK = np.array([0.25, 0.08, 0.45], np.float32)
_BY_KIND = ("all votes", "salient votes", "all likeness", "salient likeness", "best likeness", "windows")
_BY_POSE = (
    "from color",
    "tight support",
    "tight count",
    "loose support",
    "loose count",
    "coverage",
    "salient support",
    "strongest support",
    "color support",
    "turn",
    "upright",
    "skew",
    "zoom",
    "size in image",
)
WINDOW_EVIDENCE = (
    *(f"{name} by {kind}" for kind in ("shape", "color") for name in _BY_KIND),
    "best support",
    *_BY_POSE,
)
_KIND, _COUNT = len(_BY_KIND), len(WINDOW_EVIDENCE)


@kernel
def weigh_windows(
    shape_table: WindowTable,
    color_table: WindowTable,
    sizes: Array,
    rows: Array,
    shape: Probes,
    color: Probes,
    size: complex,
) -> tuple[Array, Floats]:
    """For some rows of a segment, poses (rows, `POSES`, 3) and their `WINDOW_EVIDENCE`."""
    poses, evidence = np.zeros((len(rows), POSES, 3), np.complex128), np.zeros((len(rows), POSES, _COUNT), np.float32)
    scratch = new_scratch()
    for number, row in enumerate(rows):
        image, found = complex(sizes[row, 0], sizes[row, 1]), evidence[number]
        shapes = _votes(shape_table, row, sizes, shape, scratch, found[0])
        colors = _votes(color_table, row, sizes, color, scratch, found[0, _KIND:])
        poses[number, :, 0], poses[number, :, 1] = image / 2, min(image.real / size.real, image.imag / size.imag)
        seed, weight = best_seed(shapes, SHAPE_SLACK, 9, scratch)
        if seed >= 0:
            poses[number, 0] = grow_pose(shapes, seed, SHAPE_SLACK, 2.0, 3)
        found[0, 2 * _KIND] = np.log1p(weight)
        found[1] = found[0]
        seed, _ = best_seed(colors, COLOR_SLACK, 4, scratch)
        if seed >= 0:
            rough = grow_pose(colors, seed, COLOR_SLACK, 1e6, 1)
            poses[number, 1, 0], poses[number, 1, 1] = rough[0], abs(rough[1])
        for kind in range(POSES):
            part = found[kind, 2 * _KIND + 1 :]
            part[0] = kind
            _describe_pose(poses[number, kind], shapes, colors, shape, color, size, image, scratch, part)
    return poses, evidence


@kernel
def _votes(table: WindowTable, row: int, sizes: Array, probes: Probes, scratch: Floats, evidence: Floats) -> Votes:
    """The votes of one kind of window. Fills in `_BY_KIND`."""
    neighbors, best = image_neighbors(table, row, probes.blocks, probes.floors)
    votes = cast_votes(neighbors, probes, sizes)
    everyone = np.ones(len(neighbors), np.float32)
    evidence[0], evidence[1] = np.log1p(support(votes, everyone, scratch)[0]), _salient_vote(votes, everyone, probes)[0]
    mean = salient = most = f32(0)
    for probe in range(len(best)):
        likeness = max(closeness(best[probe], probes.floors[probe]), f32(-1))
        mean, salient, most = mean + likeness, salient + likeness * probes.salience[probe], max(most, likeness)
    evidence[2], evidence[3], evidence[4] = mean / max(len(best), 1), salient, most
    evidence[5] = np.log(min(table.starts[row + 1] - table.starts[row], 450) + 20)
    return votes


@kernel
def _describe_pose(
    pose: Array,
    shapes: Votes,
    colors: Votes,
    shape: Probes,
    color: Probes,
    size: complex,
    image: complex,
    scratch: Floats,
    evidence: Floats,
) -> None:
    """Fill in the rest of `_BY_POSE`."""
    for at, slack in ((1, _TIGHT_SLACK), (3, SHAPE_SLACK)):
        agreed = agreement(shapes, pose, 0j, slack)
        weight, windows = support(shapes, agreed, scratch)
        evidence[at], evidence[at + 1] = np.log1p(weight), np.log1p(windows)
    evidence[5] = _coverage(shapes, agreed, size)
    evidence[6], evidence[7] = _salient_vote(shapes, agreed, shape)
    evidence[8] = _salient_vote(colors, agreement(colors, pose, 0j, COLOR_SLACK), color)[0]
    zoom = np.sqrt(square(pose[1]))
    evidence[9], evidence[10] = pose[1].real / zoom, np.exp(-20 * (1 - pose[1].real / zoom))
    evidence[11], evidence[12] = np.sqrt(square(pose[2])) / zoom, abs(np.log(zoom))
    evidence[13] = np.log(zoom * np.sqrt(size.real * size.imag / (image.real * image.imag)))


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
def _coverage(votes: Votes, agreed: Floats, size: complex) -> float:
    """The root of the share of a 6×6 grid over the example that holds an agreeing vote."""
    tiles = np.zeros((6, 6), np.float32)
    for number in range(len(agreed)):
        if agreed[number] > 0:
            row = min(max(int(6 * (votes.source[1, number] / size.imag + 0.5)), 0), 5)
            column = min(max(int(6 * (votes.source[0, number] / size.real + 0.5)), 0), 5)
            tiles[row, column] = max(tiles[row, column], agreed[number])
    return np.sqrt(tiles.mean())
