"""Gathering the evidence that images give for one example. Each image's part reads only the model and that image."""

from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.channels.thumbnail.channel import THUMBNAIL, by_saturation, read_thumbnail
from coloseek_engine.search.like.evidence import side_by_side
from coloseek_engine.search.like.example import TRAITS, PreparedExample
from coloseek_engine.search.like.pixel_evidence import BLOCKS_RECORD, PIXEL_EVIDENCE, WHOLE_RECORD, weigh_pixels
from coloseek_engine.search.like.window_evidence import COLOR_POSE, NEGATIVE_POSE, POSES, WINDOW_EVIDENCE, weigh_windows
from coloseek_engine.snapshot import Snapshot

FIRST_EVIDENCE = TRAITS + WINDOW_EVIDENCE
ALL_EVIDENCE = FIRST_EVIDENCE + PIXEL_EVIDENCE
_COLUMNS = {kind.name: column for column, kind in enumerate(ALL_EVIDENCE)}
_REACH = 0.74  # weaker pairs are most of the votes, and tell the verdict nothing
_FIRM = np.log1p(8)
_ONLY_NEGATIVE = np.arange(POSES) == NEGATIVE_POSE


@dataclass(frozen=True)
class Findings:
    poses: Array  # (images, POSES, 3)
    evidence: Floats  # (images, POSES, kinds of evidence)

    def take(self, images: Array) -> "Findings":
        return Findings(self.poses[images], self.evidence[images])

    def of(self, name: str) -> Floats:
        """(images, POSES): one kind of evidence."""
        return self.evidence[..., _COLUMNS[name]]


def examine_windows(
    example: PreparedExample, snapshot: Snapshot, rows: Array, hidden: Floats | None = None
) -> Findings:
    """The quick step: `FIRST_EVIDENCE`. Windows in some boxes, (rows, boxes, 4) as in `Matches`, can be `hidden`."""
    hidden = np.empty((len(rows), 0, 4)) if hidden is None else hidden
    poses = np.empty((len(rows), POSES, 3), complex)
    evidence = np.empty((len(rows), POSES, len(FIRST_EVIDENCE)), np.float32)
    evidence[..., : len(TRAITS)] = example.traits
    for segment, positions, numbers in snapshot.split(rows):
        stored = segment[SHAPE], segment[COLOR_WINDOWS], segment.sizes, numbers
        sought = example.probes, example.appearance.size, _REACH
        poses[positions], *records = weigh_windows(*stored, hidden[positions], *sought)
        evidence[positions, :, len(TRAITS) :] = side_by_side(*records)
    return Findings(poses, evidence)


def examine_pixels(
    example: PreparedExample, snapshot: Snapshot, rows: Array, first: Findings, wanted: Array
) -> Findings:
    """The slow step, for the poses that are `wanted`: `ALL_EVIDENCE`."""
    poses = first.poses.copy()
    firm = first.of("tight_count") > _FIRM
    firm[:, COLOR_POSE] = False
    whole = np.zeros((len(rows), POSES, 1), WHOLE_RECORD)
    blocks = np.zeros((len(rows), POSES, 2), BLOCKS_RECORD)
    for segment, positions, numbers in snapshot.split(rows):
        for at, number, size in zip(positions.tolist(), numbers.tolist(), segment.sizes[numbers].tolist(), strict=True):
            if not wanted[at].any():
                continue
            mosaic = read_thumbnail(segment[THUMBNAIL], number)
            given = complex(*size), example.appearance
            weigh_pixels(mosaic, *given, poses[at], wanted[at], firm[at], whole[at], blocks[at])
            if wanted[at, NEGATIVE_POSE] and first.of("masked")[at, NEGATIVE_POSE]:
                # A vivid mark may be as bright as what it is printed on. By saturation it shows as its own negative.
                pose, own, parts = first.poses[at].copy(), whole[at].copy(), blocks[at].copy()
                weigh_pixels(by_saturation(mosaic), *given, pose, _ONLY_NEGATIVE, firm[at], own, parts)
                if parts["in_place"][NEGATIVE_POSE].sum() > blocks["in_place"][at, NEGATIVE_POSE].sum():
                    poses[at, NEGATIVE_POSE], whole[at], blocks[at] = pose[NEGATIVE_POSE], own, parts
    return Findings(poses, np.concatenate([first.evidence, side_by_side(whole, blocks)], axis=2))
