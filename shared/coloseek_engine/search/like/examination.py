"""Gathering the evidence that images give for one example. Each image's part reads only the model and that image."""

from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Array, Floats, frozen
from coloseek_engine.channels.thumbnail.channel import THUMBNAIL, read_thumbnail
from coloseek_engine.channels.windows.table import WindowTable, centers_of
from coloseek_engine.search.like.example import KINDS, TRAITS, PreparedExample
from coloseek_engine.search.like.pixel_evidence import PIXEL_EVIDENCE, weigh_pixels
from coloseek_engine.search.like.window_evidence import POSES, WINDOW_EVIDENCE, weigh_windows
from coloseek_engine.snapshot import Snapshot

FIRST_EVIDENCE = TRAITS + WINDOW_EVIDENCE
ALL_EVIDENCE = FIRST_EVIDENCE + PIXEL_EVIDENCE
_AGREEING = FIRST_EVIDENCE.index("tight count")
_FIRM = np.log1p(6)


@dataclass(frozen=True)
class Findings:
    poses: Array  # (images, POSES, 3)
    evidence: Floats  # (images, POSES, kinds of evidence)

    def take(self, images: Array) -> "Findings":
        return Findings(self.poses[images], self.evidence[images])


def examine_windows(
    example: PreparedExample, snapshot: Snapshot, rows: Array, hidden: Floats | None = None
) -> Findings:
    """The quick step: `FIRST_EVIDENCE`. With a single row, the windows in some boxes can be `hidden`."""
    poses, evidence = (
        np.empty((len(rows), POSES, 3), complex),
        np.empty((len(rows), POSES, len(FIRST_EVIDENCE)), np.float32),
    )
    evidence[..., : len(TRAITS)] = example.traits
    for segment, positions, numbers in snapshot.split(rows):
        tables = [segment[KINDS[kind]] for kind in example.probes]
        if hidden is not None:
            tables = [_without(table, numbers[0], segment.sizes[numbers[0]], hidden) for table in tables]
        shape, color = example.probes.values()
        found = weigh_windows(tables[0], tables[1], segment.sizes, numbers, shape, color, example.appearance.size)
        poses[positions], evidence[positions, :, len(TRAITS) :] = found
    return Findings(poses, evidence)


def examine_pixels(
    example: PreparedExample, snapshot: Snapshot, rows: Array, first: Findings, wanted: Array
) -> Findings:
    """The slow step, for the poses that are `wanted`: `ALL_EVIDENCE`."""
    poses, evidence = first.poses.copy(), np.zeros((len(rows), POSES, len(PIXEL_EVIDENCE)), np.float32)
    firm = (first.evidence[:, 0, _AGREEING] > _FIRM).tolist()
    for segment, positions, numbers in snapshot.split(rows):
        for at, number, size in zip(positions.tolist(), numbers.tolist(), segment.sizes[numbers].tolist(), strict=True):
            if not wanted[at].any():
                continue
            mosaic = read_thumbnail(segment[THUMBNAIL], number)
            weigh_pixels(mosaic, complex(*size), example.appearance, poses[at], wanted[at], firm[at], evidence[at])
    return Findings(poses, np.concatenate([first.evidence, evidence], axis=2))


def _without(table: WindowTable, row: int, size: Array, boxes: Floats) -> WindowTable:
    """A table in which `row` lacks the windows whose centers lie in the boxes. Other rows must not be read from it."""
    slots = table.slots[table.starts[row] : table.starts[row + 1]]
    points = (centers_of(table.places[slots], int(size.max())) / size)[:, None]
    inside: Array = (points >= boxes[:, :2]) & (points <= boxes[:, 2:])
    kept = ~np.any(np.all(inside, axis=2), axis=1)
    starts = np.append(np.zeros(row + 1, np.int64), kept.sum())
    return table._replace(starts=frozen(starts), slots=frozen(slots[kept]))
