"""What a whole picture looks like: its colors, its textures and their layout.

The picture is cut into cells of 8×8 pixels, each measured by its color, its place, and its grain at three scales.
The logarithm of the cells' covariance then says what goes with what: smooth with blue and high, rough with green.
Histograms of colors and of local binary patterns add what a covariance cannot hold.
"""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels
from coloseek_engine.color.histograms import BINS, add_color
from coloseek_engine.color.reduction import resized
from coloseek_engine.color.spaces import luma_chroma
from coloseek_engine.kernels.simd import LANES, f32, inlined, kernel, load, magnitude, splat, store

_CELL, _SCALES, _GRID = 8, 3, 6
_LEAST_CELLS, _MOST_CELLS = 4, 32  # along a side
_CHANGES = 7  # of luma in four directions, its Laplacian, and of each chroma
_FOCUS = 0.5  # how much less the border counts than the middle
_STEPS = (6, 1, 1)  # by which a neighbor must exceed a pixel to set a bit of its pattern, in each channel

# A cell's measurements. From the logarithms of its changes come: the grain's strength, its leaning to upright and to
# a diagonal, its fineness, and the strength of each chroma's grain.
_GRAIN = np.array(
    [
        [0.25, 0.25, 0.25, 0.25, 0, 0, 0],
        [1.5, -1.5, 0, 0, 0, 0, 0],
        [0, 0, 1.5, -1.5, 0, 0, 0],
        [-0.5, -0.5, -0.5, -0.5, 2, 0, 0],
        [0, 0, 0, 0, 0, 0.8, 0],
        [0, 0, 0, 0, 0, 0, 0.8],
    ],
    np.float32,
)
_DIAGONAL = 2
_USUAL_GRAIN = np.array([[2.3], [0], [0.4], [0], [0.8], [0.8]], np.float32)
_KINDS = np.array(["color"] * 4 + ["texture"] * _SCALES * len(_GRAIN) + ["layout"] * 2)  # the first is a constant


def _blocks() -> Arrays:
    """The entries of the covariance in each part: that of the later of their two measurements."""
    rows, columns = np.triu_indices(len(_KINDS))
    return {kind: (rows * len(_KINDS) + columns)[_KINDS[columns] == kind] for kind in ("color", "texture", "layout")}


def _pattern_bins() -> Array:
    """A bin for each pattern of eight neighbors, shared with its mirror image. Those of many runs go by their count."""
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    mirrored = bits[:, [2, 1, 0, 7, 6, 5, 4, 3]] @ (1 << np.arange(8))
    simple = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 4
    keys = np.where(simple, np.minimum(np.arange(256), mirrored), 256 + bits.sum(axis=1))
    return np.unique(keys, return_inverse=True)[1].astype(np.uint8)


_BLOCKS, _PATTERN_BINS = _blocks(), _pattern_bins()
_PATTERNS = int(_PATTERN_BINS.max()) + 1


class Cutout(NamedTuple):
    """What a picture with transparency has beside its pixels."""

    colors: Pixels  # its own, `reduced`
    present: Floats  # of any size: 1 where it is there, and 0 elsewhere

    def presence_at(self, rows: int, columns: int) -> Floats:
        """How much of each cell of a grid is there; never quite nothing, since weights are divided by."""
        return np.asarray(cv2.resize(self.present, (columns, rows), interpolation=cv2.INTER_AREA)) + np.float32(1e-6)


def describe_appearance(small: Pixels, cutout: Cutout | None = None) -> Arrays:
    """Groups of numbers named `part/what`, from a `reduced` sRGB picture. Only the grid tells left from right.

    A cut-out's outline on its ground counts as texture, but its colors are its own.
    """
    rows, columns = (min(_MOST_CELLS, max(_LEAST_CELLS, round(side / _CELL))) for side in small.shape[:2])
    picture = luma_chroma(resized(small, columns * _CELL, rows * _CELL))
    places, weights = _places(rows, columns)
    histogram, patterns, changes, means = _measure(picture, weights)
    if cutout:
        weights = weights * cutout.presence_at(rows, columns).ravel()
        weights /= weights.sum()
        histogram, _, _, means = _measure(luma_chroma(resized(cutout.colors, columns * _CELL, rows * _CELL)), weights)
    grain = _GRAIN @ np.log1p(changes)
    grain[:, _DIAGONAL] = abs(grain[:, _DIAGONAL])
    colors = np.vstack([(means[0] - 110) / 40, 1.5 * np.arcsinh((means[1:] - 128) / (means[0] + 64) / 0.12)])
    cells = np.vstack([np.ones_like(weights), colors, (grain - _USUAL_GRAIN).reshape(-1, len(weights)), places])
    values, axes = np.linalg.eigh((cells * weights) @ cells.T)
    covariance = ((axes * np.log(values + 0.005)) @ axes.T).ravel()
    grid = cv2.resize(cells[1:5].T.reshape(rows, columns, 4), (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    return {f"{part}/covariance": covariance[block] for part, block in _BLOCKS.items()} | {
        "color/histogram": np.sqrt(histogram),
        "texture/luma": np.sqrt(patterns[0]),
        "texture/chroma": np.sqrt(patterns[1:].ravel()),
        "layout/grid": grid.ravel(),
    }


@functools.lru_cache(64)
def _places(rows: int, columns: int) -> tuple[Floats, Floats]:
    """Each cell's height and distance from the middle column, and its weight."""
    down, across = (axis.ravel() for axis in np.mgrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j].astype(np.float32))
    weights = np.exp(-_FOCUS * (down**2 + across**2))
    return np.array([down, abs(across) - 0.5]), weights / weights.sum()


@kernel
def _measure(picture: Pixels, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Histograms of colors and of each channel's patterns; each cell's mean changes at each scale, and its color."""
    height, width = picture.shape[:2]
    rows, columns = height // _CELL, width // _CELL
    planes = np.zeros((3, height + 2, width + 2 + LANES), np.float32)  # with a rim, and room for a last whole vector
    for y in range(height):
        source = picture[y].ravel()
        luma = planes[0, y + 1, 1:]
        red = planes[1, y + 1, 1:]
        blue = planes[2, y + 1, 1:]
        for x in range(width):
            luma[x], red[x], blue[x] = source[3 * x], source[3 * x + 1], source[3 * x + 2]
    histogram = np.zeros(BINS, np.float32)
    for y in range(0, height, 2):
        for x in range(y & 2, width, 4):
            weight = weights[y // _CELL * columns + x // _CELL] * f32(8 / _CELL**2)
            add_color(histogram, picture[y, x, 0], picture[y, x, 1], picture[y, x, 2], weight)
    patterns = _count_patterns(planes, height, width)
    changes = np.zeros((_SCALES, _CHANGES, rows * columns), np.float32)
    for scale in range(_SCALES):
        _add_changes(planes, rows, columns, _CELL >> scale, changes[scale])
        _halve(planes, height >> scale + 1, width >> scale + 1)
    means = np.empty((3, rows * columns), np.float32)
    for channel in range(3):
        for cell in range(rows * columns):
            means[channel, cell] = planes[channel, cell // columns + 1, cell % columns + 1]
    return histogram, patterns, changes, means


@kernel
def _count_patterns(planes: Floats, height: int, width: int) -> Floats:
    counts = np.zeros((3, _PATTERNS), np.float32)
    codes = np.empty(width - 2, np.uint8)
    for channel in range(3):
        tally = np.zeros((2, 256), np.int32)
        step = f32(_STEPS[channel])
        for y in range(2, height, 2):
            up, row, down = planes[channel, y - 1], planes[channel, y], planes[channel, y + 1]
            for x in range(width - 2):
                level = row[x + 2] + step
                codes[x] = (
                    (up[x + 1] > level) | (up[x + 2] > level) << 1 | (up[x + 3] > level) << 2
                    | (row[x + 3] > level) << 3 | (down[x + 3] > level) << 4 | (down[x + 2] > level) << 5
                    | (down[x + 1] > level) << 6 | (row[x + 1] > level) << 7
                )  # fmt: skip
            for x in range(width - 2):
                tally[x & 1, codes[x]] += 1  # two tallies, so that a run of one pattern does not wait for itself
        for code in range(256):
            counts[channel, _PATTERN_BINS[code]] += (tally[0, code] + tally[1, code]) / ((height / 2 - 1) * (width - 2))
    return counts


@kernel
def _add_changes(planes: Floats, rows: int, columns: int, cell: int, changes: Floats) -> None:
    height, width, stride = rows * cell, columns * cell, planes.shape[2]
    for plane in planes:
        for x in range(1, width + 1):
            plane[0, x], plane[height + 1, x] = plane[1, x], plane[height, x]
        for y in range(height + 2):
            plane[y, 0], plane[y, width + 1] = plane[y, 1], plane[y, width]
    sums = np.empty((_CHANGES, stride), np.float32)
    red = planes.shape[1] * stride
    for row in range(rows):
        for x in range(0, width, LANES):
            across = down = falling = rising = peaks = reds = blues = splat(0)
            for y in range(row * cell, (row + 1) * cell):
                at = (y + 1) * stride + x + 1
                here, right, below = load(planes, at), load(planes, at + 1), load(planes, at + stride)
                across += magnitude(here - right)
                down += magnitude(here - below)
                falling += magnitude(here - load(planes, at + stride + 1))
                rising += magnitude(here - load(planes, at + stride - 1))
                peaks += magnitude(splat(4) * here - right - below - load(planes, at - 1) - load(planes, at - stride))
                reds += _change(planes, at + red, stride)
                blues += _change(planes, at + 2 * red, stride)
            for kind, column_sums in enumerate((across, down, falling, rising, peaks, reds, blues)):
                store(sums, kind * stride + x, column_sums * splat(1 / cell**2))
        for kind in range(_CHANGES):
            for offset in range(cell):
                for column in range(columns):
                    changes[kind, np.uint32(row * columns + column)] += sums[kind, np.uint32(column * cell + offset)]


@inlined
def _change(planes: Floats, at: int, stride: int) -> Floats:
    here = load(planes, at)
    return magnitude(here - load(planes, at + 1)) + magnitude(here - load(planes, at + stride))


@kernel
def _halve(planes: Floats, height: int, width: int) -> None:
    """In place, to the given size."""
    halved = np.empty(width, np.float32)
    for plane in planes:
        for y in range(height):
            upper, lower, target = plane[2 * y + 1], plane[2 * y + 2], plane[y + 1]
            for x in range(width):
                halved[x] = f32(0.25) * (upper[2 * x + 1] + upper[2 * x + 2] + lower[2 * x + 1] + lower[2 * x + 2])
            for x in range(width):
                target[x + 1] = halved[x]
