import numpy as np
import pytest

from coloseek_engine.arrays import pack, unpack
from coloseek_engine.graph import Graph, build_graph


def opened(points, space="l2"):
    return Graph(unpack(pack(build_graph(points, space, 8, 40))), points, space)


def exact(points, queries, space):
    return -queries @ points.T if space == "ip" else ((queries[:, None] - points) ** 2).sum(axis=2)


@pytest.mark.parametrize("space", ["l2", "ip"])
def test_a_graph_finds_the_nearest_allowed_rows_among_many_copies(space):
    rng = np.random.default_rng(0)
    points, queries = rng.normal(size=(5000, 7)).astype(np.float32), rng.normal(size=(40, 7)).astype(np.float32)
    points[::4] = points[0]
    graph, truth = opened(points, space), exact(points, queries, space)
    for allowed in (np.ones(5000, bool), rng.random(5000) < 0.6, rng.random(5000) < 0.01, points[:, 0] > 0.2):
        rows, distances = graph.search(queries, 10, allowed, effort=32)
        assert allowed[rows].all()
        assert all(len(set(found)) == 10 for found in rows)
        assert (np.diff(distances) >= 0).all()
        assert distances == pytest.approx(np.take_along_axis(truth, rows, axis=1), abs=1e-4)
        assert (distances <= np.sort(truth[:, allowed])[:, 9:10] + 1e-4).mean() > 0.98


@pytest.mark.parametrize("size", [1, 3, 2000])
def test_equal_points_are_all_found_and_missing_rows_are_padded(size):
    graph, query = opened(np.ones((size, 2), np.float32)), np.zeros((1, 2), np.float32)
    rows, distances = graph.search(query, 5)
    assert rows[0].tolist() == [*range(size), -1, -1, -1, -1][:5]
    assert distances[0].tolist() == [*[2] * size, *[np.inf] * 4][:5]
    assert graph.search(query, 2, np.arange(size) == size - 1)[0].tolist() == [[size - 1, -1]]
    assert graph.search(query, 2, np.zeros(size, bool))[0].tolist() == [[-1, -1]]
    with pytest.raises(ValueError, match="do not fit"):
        graph.search(np.zeros((1, 3), np.float32), 1)
