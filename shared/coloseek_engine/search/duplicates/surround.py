"""What an image has around the picture that it shares with another: a crop leaves no seam, and pasting does."""

from itertools import pairwise
from typing import Literal

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Pixels

Surround = Literal["none", "scene", "frame", "caption", "pictures"]
MOSTLY = 0.62  # of an image: what a picture must cover for the rest to be its frame, whatever that shows
PLAIN = 14  # levels from the color of a ground


def surround_of(planes: Pixels, outline: Array, shared: float) -> Surround:
    """The picture's `outline` is in rows and columns of `planes`, of which it covers the share `shared`."""
    covered = np.zeros(planes.shape[:2], np.uint8)
    cv2.fillConvexPoly(covered, np.rint(outline).astype(np.int32), 1)
    rest = planes[cv2.dilate(covered, np.ones((5, 5), np.uint8)) == 0]
    if len(rest) < 0.01 * covered.size:
        return "none"
    ground = np.median(rest, axis=0)
    gaps = abs(rest - ground).max(axis=1)
    plain = np.mean(gaps < PLAIN)
    has_ground = np.mean(gaps < PLAIN / 2) > 0.4
    has_seam = _has_seam(planes, outline, ground if has_ground else None)
    if np.mean(gaps < 3) > 0.9 or (has_seam and plain > 0.95):
        return "frame"
    if has_seam and has_ground:
        return "caption" if shared > 0.35 or plain > 0.75 else "pictures"
    if shared > MOSTLY:
        return "frame" if has_seam else "scene"
    is_divided = _is_divided(planes, covered) or _is_divided(planes.swapaxes(0, 1), covered.T)
    return "pictures" if has_seam or is_divided else "scene"


def _has_seam(planes: Pixels, outline: Array, ground: Array | None) -> bool:
    """Whether the colors jump along a side of the outline, or the ground begins just there."""
    for start, end in pairwise([*outline, outline[0]]):
        outward = np.array([end[1] - start[1], start[0] - end[0]]) / np.hypot(*(end - start))
        outward *= np.sign(outward @ (start - outline.mean(axis=0)))
        points = np.rint(np.linspace(start, end, 40)[:, None] + np.array([-5.5, -2, 2])[:, None] * outward).astype(int)
        points = points[((points >= 0) & (points <= np.array(planes.shape[1::-1]) - 1)).all(axis=(1, 2))]
        if len(points) >= 12:
            colors = planes[points[..., 1], points[..., 0]]
            within, over = abs(np.diff(colors.astype(np.int16), axis=1)).sum(axis=2).T
            jumps = over > 2 * within + 8
            if ground is not None:
                _, inner, outer = abs(colors - ground).max(axis=2).T
                jumps |= (outer < PLAIN / 2) & (inner > PLAIN)
            if jumps.mean() > 0.6:
                return True
    return False


def _is_divided(planes: Pixels, covered: Array) -> bool:
    """Whether the colors jump all along some column that has the picture on one side, as between a collage's tiles."""
    jumps = abs(planes[:, 2:].astype(np.int16) - planes[:, :-2]).sum(axis=2)
    beside = np.minimum(jumps[:, :-8], jumps[:, 8:])
    is_seam = np.mean(jumps[:, 4:-4] > 2 * beside + 8, axis=0) > 0.7
    before = (covered.sum(axis=0).cumsum() / max(1, covered.sum()))[5:-5]
    is_inner = abs(np.linspace(-1, 1, len(before))) < 0.7
    return bool((is_seam & is_inner & (abs(before - 0.5) > 0.25)).any())
