"""Laying two pictures over each other, to a fraction of a pixel, and mapping where they disagree."""

from dataclasses import dataclass

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.search.duplicates.prints import Print, moved, zoom_of

_LEAST_SIDE = 16
_TRACKED, _LEAST_TRACKED, _TRACKING_WINDOW = 60, 0.3, (13, 13)
_SAMPLES = 2000  # pixels that a change of tones is fitted on
_FINE, _COARSE, _WINDOW = 0.9, 2.5, 2.0  # the band of detail that is compared, and over what reach, in pixels
NOISE = 14.0  # the energy of detail that compression may make or destroy


@dataclass(frozen=True, eq=False)
class View:
    """Some rendering of an image."""

    image: Print
    planes: Pixels  # luma and chroma

    @property
    def pose(self) -> Array:
        return self.image.onto(self.planes)


@dataclass(frozen=True)
class Overlay:
    """Two pictures on one grid, which covers what they share, as finely as the coarser one allows."""

    first: Pixels
    second: Pixels
    inside: Array  # where both are seen
    grid: Array  # the pose from the first original to the grid


@dataclass(frozen=True)
class Energies:
    """Maps of the detail in each picture, and in their difference once their tones are matched."""

    first: Floats
    second: Floats
    difference: Floats

    @property
    def discord(self) -> Floats:
        """0 where they agree or both are plain, and about 1 where they show unrelated things."""
        return self.difference / (self.first + self.second + NOISE)


def lay_over(first: View, second: View, pose: Array) -> Overlay | None:
    """None if they share too few pixels."""
    theirs = moved(second.image.corners, np.linalg.inv(pose))
    low = np.maximum(theirs.min(axis=0), 0)
    high = np.minimum(theirs.max(axis=0), first.image.corners[2])
    zoom = min(zoom_of(first.pose), zoom_of(second.pose @ pose))
    width, height = np.rint((high - low) * zoom).astype(int).tolist()
    if min(width, height) < 1 or width * height < _LEAST_SIDE**2 / 2:
        return None
    grid = np.array([(zoom, 0, -0.5 - zoom * low[0]), (0, zoom, -0.5 - zoom * low[1]), (0, 0, 1)])
    inside = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(inside, np.rint(moved(theirs, grid)).astype(np.int32), 1)
    inside = cv2.erode(inside, np.ones((5, 5), np.uint8), borderValue=int(min(width, height) < _LEAST_SIDE))
    drawn = _drawn(first, grid, (width, height)), _drawn(second, grid @ np.linalg.inv(pose), (width, height))
    return Overlay(*drawn, inside > 0, grid) if inside.any() else None


def _drawn(view: View, pose: Array, size: tuple[int, int]) -> Pixels:
    planes = view.planes
    if (excess := zoom_of(view.pose) / zoom_of(pose)) > 1.15:
        smaller = max(1, round(planes.shape[1] / excess)), max(1, round(planes.shape[0] / excess))
        planes = np.asarray(cv2.resize(planes, smaller, interpolation=cv2.INTER_AREA))
    warp = (pose @ np.linalg.inv(view.image.onto(planes)))[:2]
    return np.asarray(cv2.warpAffine(planes, warp, size, borderMode=cv2.BORDER_REPLICATE))


def refined(overlay: Overlay, pose: Array) -> Array | None:
    """The pose that most corners follow, or None if they do not move together.

    `like` aligns a whole template at once, which a caption would pull askew.
    """
    first, second = (_evened(it[..., 0]) for it in (overlay.first, overlay.second))
    spacing = (overlay.inside.sum() / _TRACKED) ** 0.5 / 1.5
    corners = cv2.goodFeaturesToTrack(first, _TRACKED, 0.02, spacing, mask=overlay.inside.view(np.uint8))
    if corners is None or len(corners) < 8:
        return pose
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03
    tracked = cv2.calcOpticalFlowPyrLK(
        first, second, corners, corners.copy(), winSize=_TRACKING_WINDOW, maxLevel=2, criteria=stop
    )[0]
    change, following = cv2.estimateAffine2D(corners, tracked, ransacReprojThreshold=0.7, maxIters=150)
    if change is None or following.mean() < _LEAST_TRACKED or abs(change[:, :2] - np.eye(2)).max() > 0.4:
        return None
    return np.asarray(pose @ np.linalg.inv(overlay.grid) @ np.vstack([change, (0, 0, 1)]) @ overlay.grid)


def _evened(luma: Pixels) -> Pixels:
    """With the same brightness and contrast everywhere."""
    detail = luma - np.asarray(cv2.blur(luma, (9, 9)), np.float32)
    evened = 128 + 48 * detail / (cv2.blur(np.abs(detail), (9, 9)) + np.float32(3))
    return np.asarray(evened.clip(0, 255), np.uint8)


def energies(overlay: Overlay) -> Energies:
    """The luma of the duller picture is foretold from the colors of the other, which undoes most recoloring."""
    pictures = [_blurred(it.astype(np.float32), _FINE) for it in (overlay.first, overlay.second)]
    spreads = [np.sum(cv2.meanStdDev(it, mask=overlay.inside.view(np.uint8))[1].T * (0.3, 1, 1)) for it in pictures]
    rich = int(spreads[1] > spreads[0])
    luma, red, blue = cv2.split((pictures[rich] - np.float32(128)) / np.float32(128))
    terms = [luma, luma * luma, luma * luma * luma, red, blue, np.hypot(red, blue)]
    target = np.ascontiguousarray(pictures[1 - rich][..., 0])
    seen = overlay.inside.astype(np.float32)
    reach = _blurred(seen, _COARSE) + np.float32(1e-3)

    def detail(plane: Array) -> Floats:
        return np.asarray((plane - _blurred(plane * seen, _COARSE) / reach) * seen)

    samples = np.flatnonzero(overlay.inside)[:: max(1, int(seen.sum()) // _SAMPLES) | 1]
    known = np.column_stack([*(it.ravel()[samples] for it in terms), np.ones(len(samples))])
    factors = _fitted(known, target.ravel()[samples]).astype(np.float32)
    foretold = detail(sum((it * factor for it, factor in zip(terms, factors, strict=False)), seen * 0))
    actual = detail(target)
    first, second = (actual, foretold) if rich else (foretold, actual)
    return Energies(*(_blurred(it * it, _WINDOW) for it in (first, second, first - second)))


def _fitted(known: Array, wanted: Array) -> Array:
    """Least squares that pass over outliers, and lean toward leaving the luma as it is."""
    prior = np.array([128.0, 0, 0, 0, 0, 0, 128])
    rest = wanted - known @ prior
    weights = np.ones(len(wanted))
    misses = rest - np.median(rest)
    change = np.zeros(len(prior))
    for _ in range(4):
        weights = 1 / (1 + (misses / (2 * np.median(abs(misses)) + 1)) ** 2) ** 2
        normal = (known.T * weights) @ known + 2e-5 * weights.sum() * np.eye(len(prior))
        change = np.linalg.solve(normal, known.T @ (weights * rest))
        misses = rest - known @ change
    return prior + change


def _blurred(values: Array, sigma: float) -> Floats:
    side = 2 * round(2 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(values, (side, side), sigma))
