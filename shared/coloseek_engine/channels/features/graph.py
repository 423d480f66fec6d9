"""An hnswlib graph over the leading principal components of some points, built once and kept as plain arrays."""

import json

import hnswlib
import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, group, nest
from coloseek_engine.learning.pca import principal_axes

_DIMENSIONS, _SAMPLE = 32, 400
_LINKS, _BUILD_EFFORT = 8, 32


def build_graph(points: Floats) -> Arrays:
    # Copies share a node: many equal nodes would link only to each other.
    numbers: dict[bytes, int] = {}
    owners = np.array([numbers.setdefault(point.tobytes(), len(numbers)) for point in points], np.uint32)
    points = points[np.unique(owners, return_index=True)[1]]
    sample = np.random.default_rng(0).choice(points, _SAMPLE)
    centered = sample - sample.mean(axis=0)
    axes = (principal_axes(centered @ centered.T, min(_DIMENSIONS, points.shape[1]))[1] @ centered).T
    axes /= np.linalg.norm(axes, axis=0) + 1e-9
    nodes = points @ axes
    index = hnswlib.Index("l2", nodes.shape[1])
    index.init_index(len(nodes), M=_LINKS, ef_construction=_BUILD_EFFORT)
    index.add_items(nodes, num_threads=1)
    # The state is numbers and arrays. Unlike `save_index`, taking it cannot fail silently.
    state = index.__getstate__()[0]
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    settings = json.dumps({name: value for name, value in state.items() if name not in arrays})
    own = {"settings": np.frombuffer(settings.encode(), np.uint8), "axes": axes, "owners": owners}
    return own | nest("state", arrays)


class Graph:
    def __init__(self, arrays: Arrays) -> None:
        self._index = hnswlib.Index(json.loads(arrays["settings"].tobytes()) | group("state", arrays))
        self._axes, self._owners = arrays["axes"], arrays["owners"]

    def near(self, points: Floats, count: int) -> Array | None:
        """A mask of the points at the `count` nodes nearest to each of these, or None if so many cannot be reached."""
        try:
            nodes = self._index.knn_query(points @ self._axes, count, num_threads=1)[0]
        except RuntimeError:
            return None
        found = np.zeros(self._index.element_count, bool)
        found[nodes] = True
        return found[self._owners]
