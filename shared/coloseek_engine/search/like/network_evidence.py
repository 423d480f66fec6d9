"""What the optional network says about an example: how alike it finds the whole image, its patches, and one box."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels
from coloseek_engine.channels.network.channel import DIMENSIONS, NETWORK, patch_signs
from coloseek_engine.kernels.simd import f32, kernel
from coloseek_engine.matcher import Candidates, best_rows
from coloseek_engine.search.like.evidence import EITHER, RAISES, Evidence, qualified, record_of, side_by_side
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

_CELLS, _LENGTH = 36, 127  # an example's patches are pooled into about so many cells, as whole numbers of this length
_LEAST_SIDE, _GROWTH = 2.5, 1.3  # of the boxes that are tried, in patches
_PEAK = 12  # patches
_ANYWHERE = (
    Evidence("global_cosine", "both", RAISES),
    Evidence("uniformity", "both", EITHER),  # of the example: its cells' likeness to each other
    Evidence("all_cells", "both", RAISES),  # the mean cosine of each cell with its best patch
    Evidence("middle_cells", "both", RAISES),
    Evidence("salient_cells", "both", RAISES),
    Evidence("best_cell", "both", RAISES),
    Evidence("all_pairs", "both", EITHER),
    Evidence("all_patches", "both", RAISES),  # the mean cosine of each patch with its best cell
    Evidence("peak_patches", "both", RAISES),
    Evidence("mutual_cells", "both", RAISES),
    Evidence("same_box", "both", RAISES),  # how far the two boxes overlap
)
_IN_BOX = (
    Evidence("in_place", "both", RAISES),  # each cell with the patch under it
    Evidence("cells", "both", RAISES),
    Evidence("patches", "both", RAISES),
    Evidence("size", "both", EITHER),
)
NETWORK_EVIDENCE = (*_ANYWHERE, *qualified("window_box", _IN_BOX), *qualified("patch_box", _IN_BOX))
_ANYWHERE_RECORD, _BOX_RECORD = record_of(_ANYWHERE), record_of(_IN_BOX)


class Meaning(NamedTuple):
    """An example as the network sees it."""

    vector: Array
    cells: Floats  # (DIMENSIONS, cells)
    places: Floats  # (2, cells): x and y, as shares of the example
    weights: Floats  # (3, cells): even; towards the middle; and also towards what the global vector stands for
    aspect: float


def prepare_meaning(described: Arrays, mask: Pixels | None) -> Meaning:
    """From what `describe_example` gave, or from a stored row."""
    height, width = described["grid"].tolist()
    down, across = (_pooling(side, round(side * (_CELLS / (height * width)) ** 0.5)) for side in (height, width))
    cells = np.kron(down, across) @ patch_signs(described["patches"], described["grid"])
    cells = np.rint(cells * (_LENGTH / (np.linalg.norm(cells, axis=1, keepdims=True) + 1e-9)))
    shape = len(across), len(down)
    places = np.array(np.meshgrid(*((np.arange(side) + 0.5) / side for side in shape)), np.float32).reshape(2, -1)
    present = (
        np.ones(len(cells)) if mask is None else cv2.resize(mask, shape, interpolation=cv2.INTER_AREA).ravel() + 1.0
    )
    middle = present * np.exp(-6 * np.square(places - 0.5).sum(axis=0))
    kinship = cells @ described["vector"] / _LENGTH**2
    weights = np.array([present, middle, middle * (kinship - kinship.min() + 0.02) ** 2], np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    return Meaning(described["vector"], np.ascontiguousarray(cells.T), places, weights, width / height)


def nearest_rows(vector: Array, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
    """By their global vectors."""
    cosines = np.zeros(len(allowed), np.float32)
    found = np.zeros_like(allowed)
    for segment, span in snapshot.spans():
        rows, own = segment[NETWORK].nearest(vector, allowed[span], limit)
        cosines[span][rows], found[span][rows] = own, True
    return best_rows(cosines, found, limit)


def examine_network(meaning: Meaning, snapshot: Snapshot, rows: Array, boxes: Floats) -> tuple[Floats, Floats]:
    """Each row's `NETWORK_EVIDENCE`, given the box that windows found; and the box where the patches fit best."""
    anywhere = np.zeros((len(rows), 1, 1), _ANYWHERE_RECORD)
    in_box = np.zeros((len(rows), 1, 2), _BOX_RECORD)
    both = np.stack([boxes, boxes], axis=1, dtype=float)
    anywhere["uniformity"] = np.linalg.norm(meaning.cells @ meaning.weights[1]) / _LENGTH
    for segment, positions, numbers in snapshot.split(rows):
        table = segment[NETWORK]
        anywhere["global_cosine"][positions, 0, 0] = table.cosines(meaning.vector, numbers)
        for at, number in zip(positions.tolist(), numbers.tolist(), strict=True):
            # Sums of whole numbers are exact, so they do not depend on the processor.
            products = patch_signs(table.patches[number], table.grid[number]) @ meaning.cells
            given = meaning.places, meaning.weights, meaning.aspect, int(table.grid[number, 1])
            _weigh(products / f32(_LENGTH * DIMENSIONS**0.5), *given, both[at], anywhere[at, 0], in_box[at, 0])
    return side_by_side(anywhere, in_box)[:, 0], both[:, 1]


def _pooling(count: int, pooled: int) -> Floats:
    return np.asarray(
        cv2.resize(np.eye(count, dtype=np.float32), (count, max(pooled, 2)), interpolation=cv2.INTER_AREA)
    )


@kernel
def _weigh(
    cosines: Floats,
    places: Floats,
    weights: Floats,
    aspect: float,
    width: int,
    boxes: Floats,
    anywhere: Any,
    in_box: Any,
) -> None:
    """`cosines` are (patches, cells). Finds the second of the two `boxes`, and fills in the records."""
    patches, cells = cosines.shape
    height, middle, evidence = patches // width, weights[1], anywhere[0]
    by_cell, by_patch = np.full(cells, f32(-1)), np.full(patches, f32(-1))
    partners = np.zeros(cells, np.int64)
    for patch in range(patches):
        for cell in range(cells):
            cosine = cosines[patch, cell]
            evidence.all_pairs += middle[cell] * cosine / patches
            by_patch[patch] = max(by_patch[patch], cosine)
            if cosine > by_cell[cell]:
                by_cell[cell], partners[cell] = cosine, patch
        evidence.all_patches += by_patch[patch] / patches
    for cell in range(cells):
        evidence.all_cells += weights[0, cell] * by_cell[cell]
        evidence.middle_cells += middle[cell] * by_cell[cell]
        evidence.salient_cells += weights[2, cell] * by_cell[cell]
        evidence.best_cell = max(evidence.best_cell, by_cell[cell])
        evidence.mutual_cells += middle[cell] * (by_patch[partners[cell]] == by_cell[cell])
    evidence.peak_patches = np.sort(by_patch)[-_PEAK:].mean()
    _slide(cosines, places, middle, aspect, width, boxes[1])
    for which in range(2):
        left, top, right, bottom = boxes[which]
        record, inside, by_cell[:] = in_box[which], 0, 0
        for row in range(int(top * height), min(int(bottom * height) + 1, height)):
            for patch in range(row * width + int(left * width), row * width + min(int(right * width) + 1, width)):
                record.patches, inside = record.patches + by_patch[patch], inside + 1
                for cell in range(cells):
                    by_cell[cell] = max(by_cell[cell], cosines[patch, cell])
        record.patches /= max(inside, 1)
        for cell in range(cells):
            record.cells += middle[cell] * by_cell[cell]
        record.in_place = _in_place(cosines, places, middle, width, left, top, right - left, bottom - top)
        record.size = np.log((right - left) * (bottom - top) + 1e-3) / 2
    first, second = boxes[0], boxes[1]
    shared = 1.0
    covered = (first[2] - first[0]) * (first[3] - first[1]) + (second[2] - second[0]) * (second[3] - second[1])
    for axis in range(2):
        shared *= max(min(first[2 + axis], second[2 + axis]) - max(first[axis], second[axis]), 0)
    evidence.same_box = shared / (covered - shared)


@kernel
def _slide(cosines: Floats, places: Floats, weights: Floats, aspect: float, width: int, box: Floats) -> None:
    """Sets `box` to the one of the example's proportions whose patches fit its cells best."""
    height = len(cosines) // width
    side = _LEAST_SIDE
    best = -2.0
    while side < 1.2 * np.sqrt(len(cosines)) or best < -1:
        wide = min(side * np.sqrt(aspect) / width, 1.0)
        high = min(side / np.sqrt(aspect) / height, 1.0)
        across, down = int((1 - wide) * width) + 1, int((1 - high) * height) + 1
        for row in range(down):
            for column in range(across):
                left, top = (1 - wide) * (column + 0.5) / across, (1 - high) * (row + 0.5) / down
                fit = _in_place(cosines, places, weights, width, left, top, wide, high)
                if fit > best:
                    best, box[0], box[1], box[2], box[3] = fit, left, top, left + wide, top + high
        side *= _GROWTH


@kernel
def _in_place(
    cosines: Floats, places: Floats, weights: Floats, width: int, left: float, top: float, wide: float, high: float
) -> float:
    height, fit = len(cosines) // width, 0.0
    for cell in range(len(weights)):
        column = min(int((left + places[0, cell] * wide) * width), width - 1)
        row = min(int((top + places[1, cell] * high) * height), height - 1)
        fit += weights[cell] * cosines[row * width + column, cell]
    return fit
