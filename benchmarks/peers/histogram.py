"""The classic baseline: one HSV histogram per picture, square-rooted so that the cosine is the Hellinger kernel."""

import cv2
import numpy as np

from benchmarks.peers.base import Floats, Peer, Picture, VectorPeer

_BINS = (16, 4, 4)
_RANGES = (0, 180, 0, 256, 0, 256)


def create() -> Peer:
    return VectorPeer(_root_histogram)


def _root_histogram(picture: Picture) -> Floats:
    counts = cv2.calcHist([cv2.cvtColor(picture, cv2.COLOR_BGR2HSV)], range(3), None, _BINS, _RANGES)
    return np.sqrt(counts, dtype=np.float32).reshape(-1)
