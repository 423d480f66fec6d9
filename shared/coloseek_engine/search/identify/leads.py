"""Which stored images are worth seeking in a photo: those whose windows agree with many of the photo's on one pose."""

from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS
from coloseek_engine.channels.shape.channel import SHAPE, described, stored_measures
from coloseek_engine.channels.shape.descriptor import negatives
from coloseek_engine.channels.windows.pyramids import Windows
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.matcher import best_rows
from coloseek_engine.search.like.example import PROBING, make_probes
from coloseek_engine.search.like.network_evidence import nearest_rows
from coloseek_engine.search.like.poses import boxes_of
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.search.like.votes import Probes
from coloseek_engine.search.like.window_evidence import COLOR_POSE, weigh_windows
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

_SCREENED = 40, 160, 640  # rows; the next is taken while a quarter of them are strong, as on a full shelf
_STRONG = 12.0
_KIN = 3
_EVERYWHERE = np.ones((64, 64), np.float32)
_CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])


class Lead(NamedTuple):
    row: int
    support: float  # chance gives about 3
    corners: Floats  # where in the photo it would lie, as in `Matches`


def find_leads(snapshot: Snapshot, picture: Picture, shapes: Windows, colors: Windows, allowed: RowMask) -> list[Lead]:
    """The strongest first. The probes are the windows that the photo would be stored with, which cost nothing more."""
    windows = shapes, described(Windows(*negatives(*picture.once(stored_measures)))), colors
    probes = tuple(
        make_probes(snapshot.model[kind.channel], kind, cut, complex(*picture.size), _EVERYWHERE)
        for kind, cut in zip(PROBING, windows, strict=True)
    )
    leads: dict[int, Lead] = {}
    for limit in _SCREENED:
        rows = np.flatnonzero(allowed)
        if is_cut := len(rows) > limit:
            rows = best_rows(promise(probes, snapshot, allowed, limit, is_dense=False), allowed, limit)
        leads |= {it.row: it for it in _screen(snapshot, np.setdiff1d(rows, list(leads)), probes, picture.size)}
        if not is_cut or 4 * sum(it.support >= _STRONG for it in leads.values()) < limit:
            break
    return sorted(leads.values(), key=lambda it: (-it.support, snapshot.ids[it.row]))


def find_kin(snapshot: Snapshot, vector: Array, allowed: RowMask) -> list[int]:
    """The rows that the network finds most like the whole photo. A pet in another pose leaves no lead by windows."""
    return list(nearest_rows(vector, snapshot, allowed, _KIN).tolist())


def _screen(snapshot: Snapshot, rows: Array, probes: tuple[Probes, ...], size: tuple[int, int]) -> list[Lead]:
    leads: list[Lead] = []
    for segment, positions, numbers in snapshot.split(rows):
        stored = segment[SHAPE], segment[COLOR_WINDOWS], segment.sizes
        nothing = np.empty((len(numbers), 0, 4))
        poses, _, evidence = weigh_windows(*stored, numbers, nothing, probes, complex(*size), 1.0)
        supports = np.expm1(evidence["tight_support"][:, :COLOR_POSE, 0])
        back = _inverses(poses[np.arange(len(poses)), supports.argmax(axis=1)])
        back[:, 0] += complex(*size) / 2
        boxes = boxes_of(back, segment.sizes[numbers, None] * _CORNERS @ np.array([1, 1j]), np.array(size))
        leads += map(Lead, rows[positions].tolist(), supports.max(axis=1).tolist(), boxes)
    return leads


def _inverses(poses: Array) -> Array:
    shift, zoom, skew = poses.T
    zoom, skew = np.array([zoom.conj(), -skew]) / (abs(zoom) ** 2 - abs(skew) ** 2)
    return np.column_stack([-zoom * shift - skew * shift.conj(), zoom, skew])
