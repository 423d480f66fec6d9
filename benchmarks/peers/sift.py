"""Classic instance search: RootSIFT keypoints vote through a faiss inverted file, and RANSAC checks the leaders."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import faiss
import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.base import Answer, Floats, Peer, Picture, normalized
from coloseek.types.boxes import Box

_KEYPOINTS = 1_000
_DIMENSIONS = 128
_LISTS, _PROBED_LISTS = 2_048, 8
_TRAINING_VECTORS, _TRAINING_ROUNDS = 90_000, 6
_NEIGHBORS = 20
_FARTHEST = 4.0  # squared distance between unit vectors
_VERIFIED_PICTURES = 30
_MIN_INLIERS = 4
_MIN_ZOOM = 0.05  # a smaller one means that the keypoints collapsed onto one spot


@dataclass(frozen=True)
class _Fit:
    inliers: int
    zoom: float
    box: Box


def create(keypoints: int = _KEYPOINTS) -> Peer:
    return _Sift(keypoints)


class _Sift:
    def __init__(self, keypoints: int) -> None:
        self._detector = cv2.SIFT.create(nfeatures=keypoints)

    def index(self, pictures: Iterable[Picture]) -> int:
        described = [self._keypoints(picture) for picture in pictures]
        counts = np.array([len(positions) for positions, _ in described])
        self._positions = np.concatenate([positions for positions, _ in described])
        self._picture_of = np.arange(len(counts), dtype=np.int32).repeat(counts)
        self._busyness = (counts + 50.0) ** 0.25  # a picture with many keypoints collects votes by chance
        self._lists = _inverted_file(np.concatenate([descriptors for _, descriptors in described]))
        faiss_bytes = self._lists.ntotal * (self._lists.code_size + 8) + self._lists.nlist * _DIMENSIONS * 4
        return int(faiss_bytes + self._positions.nbytes + self._picture_of.nbytes)

    def search(self, example: Picture) -> Answer:
        positions, descriptors = self._keypoints(example)
        if not len(positions):
            return Answer(np.zeros(len(self._busyness), np.float32))
        distances, neighbors = self._lists.search(descriptors, _NEIGHBORS)
        pictures = np.where(neighbors >= 0, self._picture_of[neighbors], -1)
        scores = self._votes(distances, pictures)
        boxes = {}
        for picture in np.argsort(-scores)[:_VERIFIED_PICTURES].tolist():
            keypoint, rank = np.nonzero(pictures == picture)
            fit = _fit(example, keypoint, positions[keypoint], self._positions[neighbors[keypoint, rank]])
            if fit:
                boxes[picture] = fit.box
                if fit.inliers >= _MIN_INLIERS and fit.zoom > _MIN_ZOOM:
                    scores[picture] += fit.inliers
        return Answer(scores, boxes)

    def _keypoints(self, picture: Picture) -> tuple[Floats, Floats]:
        found, histograms = self._detector.detectAndCompute(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), None)
        if not found:
            return np.empty((0, 2), np.float32), np.empty((0, _DIMENSIONS), np.float32)
        return np.asarray(cv2.KeyPoint.convert(found), np.float32), normalized(np.sqrt(histograms, dtype=np.float32))

    def _votes(self, distances: Floats, pictures: NDArray[np.int32]) -> Floats:
        """Each keypoint votes once per picture, by how much nearer it is there than its last neighbor."""
        margins = distances[:, -1:].clip(max=_FARTHEST) - distances
        repeated = np.tril(pictures[:, :, None] == pictures[:, None, :], k=-1).any(axis=2)
        voting = (pictures >= 0) & ~repeated
        totals = np.bincount(pictures[voting], margins[voting], minlength=len(self._busyness))
        return np.asarray(totals / self._busyness, np.float32)


def _inverted_file(descriptors: Floats) -> faiss.IndexIVFScalarQuantizer:
    lists = min(_LISTS, max(1, len(descriptors) // 40))  # k-means needs some points for each
    index = faiss.IndexIVFScalarQuantizer(
        faiss.IndexFlatL2(_DIMENSIONS), _DIMENSIONS, lists, faiss.ScalarQuantizer.QT_8bit
    )
    index.cp.niter = _TRAINING_ROUNDS
    index.nprobe = _PROBED_LISTS
    index.train(descriptors[:: max(1, len(descriptors) // _TRAINING_VECTORS)])
    index.add(descriptors)
    return index


def _fit(example: Picture, keypoints: NDArray[np.intp], sources: Floats, targets: Floats) -> _Fit | None:
    """The similarity transform that most matches agree on, and where it puts the example."""
    if len(keypoints) < 3:
        return None
    matrix, mask = cv2.estimateAffinePartial2D(sources, targets, ransacReprojThreshold=8, maxIters=500)
    if matrix is None:
        return None
    agreeing = np.flatnonzero(mask)
    distinct_targets = {(round(x), round(y)) for x, y in targets[agreeing].tolist()}
    inliers = min(len(np.unique(keypoints[agreeing])), len(distinct_targets))  # many-to-one matches count once
    zoom = math.hypot(matrix[0, 0], matrix[1, 0])
    height, width = example.shape[:2]
    center_x, center_y = (matrix @ np.array([width / 2, height / 2, 1])).tolist()
    return _Fit(
        inliers, zoom, Box(center_x - zoom * width / 2, center_y - zoom * height / 2, zoom * width, zoom * height)
    )
