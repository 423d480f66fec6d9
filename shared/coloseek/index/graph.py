"""An hnswlib graph of unit vectors, built once and then only read, kept as plain arrays."""

import json

import hnswlib
import numpy as np

from coloseek.arrays import Array, Arrays, Floats

_LINKS, _BUILD_EFFORT, _SEARCH_EFFORT = 10, 40, 12


def build_graph(vectors: Floats) -> Arrays:
    index = hnswlib.Index("ip", vectors.shape[1])
    index.init_index(len(vectors), M=_LINKS, ef_construction=_BUILD_EFFORT)
    index.add_items(vectors, num_threads=1)
    # The state is numbers and arrays. Unlike `save_index`, taking it cannot fail silently.
    state = index.__getstate__()[0]
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    settings = json.dumps({name: value for name, value in state.items() if name not in arrays})
    return arrays | {"settings": np.frombuffer(settings.encode(), np.uint8)}


class Graph:
    def __init__(self, arrays: Arrays) -> None:
        self._index = hnswlib.Index(json.loads(arrays["settings"].tobytes()) | arrays)
        self._index.set_ef(_SEARCH_EFFORT)

    def nearest(self, vectors: Floats, count: int) -> Array | None:
        """The numbers of `count` near nodes for each vector, or None if so many cannot be reached."""
        try:
            return np.asarray(self._index.knn_query(vectors, count, num_threads=1)[0], np.int64)
        except RuntimeError:
            return None
