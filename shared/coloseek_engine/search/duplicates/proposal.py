"""Asking the index which images may be copies of a print, with a few dozen large probes from its thumbnail."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.shape.channel import SHAPE, described
from coloseek_engine.channels.shape.descriptor import salient_points, shape_windows
from coloseek_engine.channels.thumbnail.channel import THUMBNAIL
from coloseek_engine.channels.windows.neighbors import find_neighbors, image_neighbors
from coloseek_engine.channels.windows.pyramids import Windows, joined
from coloseek_engine.channels.windows.table import WindowTable, windows_of
from coloseek_engine.imaging.pyramid import build_pyramid
from coloseek_engine.kernels.simd import kernel
from coloseek_engine.search.duplicates.prints import Print
from coloseek_engine.search.like.example import PROBING, make_probes
from coloseek_engine.search.like.votes import Probes, agreement, best_seed, cast_votes, grow_pose, new_scratch, support
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

MOST = 16  # proposals for one print
_MEAN_SIDE, _LEAST_SIDE = 166, 24  # of the picture that probes are cut from
_POINTS = (16, 14, 12, 10, 8, 7, 6, 5)  # on levels that are 2^¼ apart
_EVERYWHERE = np.ones((1, 1), np.float32)
_RIVALRY, _READS, _NEIGHBORS, _STRICTER = 0.8, 3, 24, 0.4
_SLACK = np.array([0.25, 0.1, 0.5], np.float32)  # see `votes`; copies differ by no perspective
_LEAST_SUPPORT = 6.0


class Proposal(NamedTuple):
    support: float
    row: int
    pose: Array


def propose(snapshot: Snapshot, allowed: RowMask, image: Print) -> list[Proposal]:
    """The likeliest first. A symmetric picture may come twice, once as its mirror image."""
    planes = image.planes()
    zoom = _MEAN_SIDE / (planes.shape[0] * planes.shape[1]) ** 0.5
    size = max(_LEAST_SIDE, round(planes.shape[1] * zoom)), max(_LEAST_SIDE, round(planes.shape[0] * zoom))
    planes = np.asarray(cv2.resize(planes, size, interpolation=cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_LINEAR))
    found = list(_twins(snapshot, allowed, image))
    for side in (1, -1):
        centering = np.array([(side / image.width, 0, -side / 2), (0, 1 / image.height, -0.5)]) * np.array([size]).T
        for it in _by_windows(snapshot, allowed, np.ascontiguousarray(planes[:, ::side])):
            found.append(it._replace(pose=it.pose @ np.vstack([centering, (0, 0, 1)])))
    return sorted(found, key=lambda it: -it.support)[:MOST]


def _twins(snapshot: Snapshot, allowed: RowMask, image: Print) -> Iterator[Proposal]:
    """Those with the very same thumbnail, which may have no windows or a thousand look-alikes."""
    for segment, span in snapshot.spans():
        table = segment[THUMBNAIL]
        for number in np.flatnonzero((np.diff(table["starts"]) == len(image.thumbnail)) & allowed[span]).tolist():
            if THUMBNAIL.row(table, number)["bytes"].tobytes() == image.thumbnail:
                width, height = snapshot.sizes[span.start + number]
                yield Proposal(np.inf, span.start + number, np.diag([width / image.width, height / image.height, 1]))


def _by_windows(snapshot: Snapshot, allowed: RowMask, planes: Pixels) -> Iterator[Proposal]:
    """Their poses start from the center of `planes`."""
    levels = build_pyramid(planes, 1, len(_POINTS) + 4, 4)
    codebook = snapshot.model[SHAPE]
    cut = joined(
        shape_windows(level, salient_points(half, count, _EVERYWHERE), _RIVALRY)
        for level, half, count in zip(levels, levels[4:], _POINTS, strict=False)
    )
    if not len(cut.places):
        return
    probes = make_probes(codebook, PROBING[0], described(Windows(*cut)), complex(*planes.shape[1::-1]), _EVERYWHERE)
    floors = probes.floors + np.float32(_STRICTER) * (1 - probes.floors)
    parts = [(segment[SHAPE], allowed[span]) for segment, span in snapshot.spans()]
    found, _ = find_neighbors(codebook.lists, parts, probes.blocks, floors, _READS, _NEIGHBORS)
    rows, owners = np.unique(found["row"], return_inverse=True)
    margins = np.bincount(owners, ((found["cosine"] - floors[found["probe"]]) / (1 - floors[found["probe"]])) ** 2)
    rows = rows[np.argsort(-margins, kind="stable")[: 2 * MOST]].astype(np.int64)
    for segment, positions, numbers in snapshot.split(rows):
        supports, poses = _poses(segment[SHAPE], segment.sizes, numbers, probes)
        for at in np.flatnonzero(supports >= _LEAST_SUPPORT):
            row = int(rows[positions[at]])
            shift, zoom, skew = poses[at]
            columns = np.array([zoom + skew, 1j * (zoom - skew), shift])
            across, down = snapshot.sizes[row] / segment.sizes[numbers[at]]
            yield Proposal(float(supports[at]), row, np.array([across * columns.real, down * columns.imag, (0, 0, 1)]))


@kernel
def _poses(table: WindowTable, sizes: Array, rows: Array, probes: Probes) -> tuple[Floats, Array]:
    """For each row, the support of the pose that most of its own windows vote for, and that pose."""
    supports = np.zeros(len(rows), np.float32)
    poses = np.zeros((len(rows), 3), np.complex128)
    scratch = new_scratch()
    slack = _SLACK.copy()
    for at, row in enumerate(rows):
        neighbors = image_neighbors(windows_of(table, row), row, probes.blocks, probes.floors)[0]
        votes = cast_votes(neighbors, probes, probes.floors, complex(sizes[row, 0], sizes[row, 1]))
        seed = best_seed(votes, slack, 4, scratch)[0]
        if seed >= 0:
            poses[at] = grow_pose(votes, seed, slack, 10.0, 3)
            supports[at] = support(votes, agreement(votes, poses[at], 0j, slack), scratch)[0]
    return supports, poses
