"""Where something lies in each of n images: (n, 32) integers, one for each line of the map. Bit x is column x."""

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.colormap.channel import MAP_SIDE

CELLS = MAP_SIDE**2
_STRAYS = 0.03  # of a mask's cells, on each side, that its box leaves out


def of_boxes(boxes: Array) -> Array:
    """From left, top, right and bottom in shares of the image. A box has at least one cell."""
    starts = np.clip(np.rint(boxes[:, :2] * MAP_SIDE), 0, MAP_SIDE - 1).astype(np.int64)
    ends = np.clip(np.rint(boxes[:, 2:] * MAP_SIDE).astype(np.int64), starts + 1, MAP_SIDE)
    lines = np.arange(MAP_SIDE)
    bits = (1 << ends[:, :1]) - (1 << starts[:, :1])
    return (bits * ((lines >= starts[:, 1:]) & (lines < ends[:, 1:]))).astype(np.uint32)


def boxes_of(masks: Array) -> Floats:
    """The box around each mask but for strays. That of an empty mask is the whole image."""
    counts = np.stack([line_counts(transposed(masks)), line_counts(masks)], axis=1)
    passed = counts.cumsum(axis=2)
    strays = _STRAYS * passed[..., -1:]
    starts = np.where(passed[..., -1] > 0, (passed <= strays).sum(axis=2), 0)
    ends = MAP_SIDE - np.where(passed[..., -1] > 0, (passed[..., -1:] - passed + counts <= strays).sum(axis=2), 0)
    return (np.hstack([starts, ends]) / MAP_SIDE).astype(np.float32)


def line_counts(masks: Array) -> Floats:
    return np.bitwise_count(masks).astype(np.float32)


def areas(masks: Array) -> Floats:
    """In cells."""
    return line_counts(masks) @ np.ones(MAP_SIDE, np.float32)


def transposed(masks: Array) -> Array:
    """Lines become columns, by swapping ever smaller blocks."""
    lines = masks.T.copy()
    width = MAP_SIDE // 2
    low = 0xFFFF
    while width:
        first, second = lines.reshape(MAP_SIDE // (2 * width), 2, width, len(masks)).swapaxes(0, 1)
        differing = ((first >> width) ^ second) & np.uint32(low)
        first ^= differing << width
        second ^= differing
        width //= 2
        low ^= low << width & 0xFFFFFFFF
    return lines.T


def grown(masks: Array, cells: int) -> Array:
    """With everything that is at most so many cells away, across and down."""
    lines, done = masks.T.copy(), 0
    while done < cells:
        step = min(done + 1, cells - done)
        lines |= lines << step | lines >> step
        lines[step:] |= lines[:-step]
        lines[:-step] |= lines[step:]
        done += step
    return lines.T


def enclosed(masks: Array) -> Array:
    """With the cells that have some of the mask on all four sides."""
    lines = masks.T.copy()
    leftward, above, below = lines.copy(), lines.copy(), lines.copy()
    for step in (1, 2, 4, 8, 16):
        leftward |= leftward >> step
    for line in range(1, MAP_SIDE):
        above[line] |= above[line - 1]
        below[-line - 1] |= below[-line]
    return ((lines | -lines) & leftward & above & below).T


def share_above(first: Array, second: Array) -> Floats:
    """Of all pairs of a cell from each, the share in which the first's is higher. Level ones count half."""
    ours, theirs = line_counts(first), line_counts(second)
    lower = theirs @ (np.tri(MAP_SIDE, dtype=np.float32) - np.eye(MAP_SIDE, dtype=np.float32) / 2)
    return np.einsum("ij,ij->i", ours, lower) / np.maximum(areas(first) * areas(second), 1)
