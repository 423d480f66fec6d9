"""`nearest` against numpy's exact answer, before and after its graphs are built, and vectors through the client.

python -m benchmarks.vectors [--images 100000] [--length 512] [--served 2000]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tables import Table, show
from coloseek import Client, VectorSpace, nearest
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.vectors import graphs
from coloseek_engine.channels.vectors.column import VectorColumn
from coloseek_engine.channels.vectors.matcher import NearestMatcher
from coloseek_engine.search.ranking import search
from coloseek_engine.snapshot import Snapshot

_SEGMENT_ROWS, _TOP, _QUERIES = 12_288, 10, 50
_FILTERS = {"all": 1.0, "50%": 0.5, "1%": 0.01}
_Finder = Callable[[Floats, Array], list[int]]


@dataclass(frozen=True, eq=False)
class _Segment:
    rows: int


def embeddings(images: int, length: int) -> tuple[Floats, dict[str, Floats]]:
    """Unit vectors and queries as from a network for images and text.

    Topics of very unequal size lie within themes, the spectrum falls off, and all share one direction. Words lie apart
    from the pictures, at a cosine of about 0.3 to the nearest.
    """
    random = np.random.default_rng(0)
    spectrum = np.arange(1, length + 1, dtype=np.float32) ** -0.4

    def unit(vectors: Floats) -> Floats:
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def noise(count: int) -> Floats:
        return unit(random.standard_normal((count, length), np.float32) * spectrum)

    topics = noise(40)[random.integers(40, size=2_000)] + noise(2_000)
    pictures, words = noise(2)
    shares = (sizes := np.arange(1, len(topics) + 1) ** -0.8) / sizes.sum()

    def draw(count: int, common: Floats) -> Floats:
        return unit(topics[random.choice(len(topics), count, p=shares)] + 1.2 * noise(count) + common)

    return draw(images, 1.5 * pictures), {"image": draw(_QUERIES, 1.5 * pictures), "text": draw(_QUERIES, 2.5 * words)}


def measure(points: Floats, queries: dict[str, Floats]) -> tuple[Table, Table]:
    """Recall at 10, and CPU milliseconds for a query."""
    parts = np.split(points, range(_SEGMENT_ROWS, len(points), _SEGMENT_ROWS))
    scanned, walked = ([VectorColumn(np.arange(len(part)), part) for part in parts] for _ in range(2))
    began = time.process_time()
    for column in walked:
        graphs.build(column)
    print(f"The graphs took {time.process_time() - began:.1f} CPU s to build.")
    finders: dict[str, _Finder] = {
        "numpy": partial(_scanned, points),
        "scan": _searching(scanned),
        "graphs": _searching(walked),
    }
    recalls = {name: dict[str, float]() for name in finders}
    costs = {name: dict[str, float]() for name in finders}
    draws = np.random.default_rng(1).random(len(points))
    for kind, sought in queries.items():
        products = sought @ points.T
        for label, share in _FILTERS.items():
            allowed, case = draws < share, f"{kind}, {label}"
            truths = np.argpartition(np.where(allowed, -products, np.inf), _TOP)[:, :_TOP]
            for name, find in finders.items():
                find(sought[0], allowed)
                began = time.process_time()
                found = [find(query, allowed) for query in sought]
                costs[name][case] = 1000 * (time.process_time() - began) / len(sought)
                recalls[name][case] = float(np.mean([np.isin(*it) for it in zip(truths, found, strict=True)]))
    return recalls, costs


def _scanned(points: Floats, query: Floats, allowed: Array) -> list[int]:
    return list(np.argpartition(np.where(allowed, -(points @ query), np.inf), _TOP)[:_TOP])


def snapshot_of(columns: list[VectorColumn]) -> Snapshot:
    """With nothing but its rows, whose ids are their numbers."""
    segments = cast(Any, [_Segment(len(it.entry_of)) for it in columns])
    rows = sum(len(it.entry_of) for it in columns)
    return Snapshot(cast(Any, None), segments, list(map(str, range(rows))), np.ones((rows, 2)), np.ones(rows, bool))


def _searching(columns: list[VectorColumn]) -> _Finder:
    snapshot = snapshot_of(columns)

    def find(query: Floats, allowed: Array) -> list[int]:
        hits = search(snapshot, NearestMatcher(query.tolist(), "cosine", columns), _TOP, allowed).hits
        return [int(hit.image_id) for hit in hits]

    return find


def served(points: Floats, queries: Floats) -> Table:
    """Milliseconds by the clock, through a client and an embedded server."""

    def timed(call: Callable[..., object], *arguments: Any) -> float:
        began = time.perf_counter()
        call(*arguments)
        return 1000 * (time.perf_counter() - began)

    with tempfile.TemporaryDirectory() as folder, Client.local(folder) as client:
        client.create_collection("default", vectors=[VectorSpace("host", points.shape[1])])
        ids = list(map(str, range(len(points))))
        client.add(dict.fromkeys(ids, np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)))
        client.wait(settled=True)
        writing = timed(client.set_vectors, "host", dict(zip(ids, points, strict=True)))
        asking = [timed(client.search, nearest("host", query)) for query in queries]

        def write_and_find(image_id: str, vector: Floats) -> None:
            client.set_vectors("host", {image_id: vector})
            assert client.search(nearest("host", vector)).hits[0].image_id == image_id

        both = [timed(write_and_find, *pair) for pair in zip(ids, queries, strict=False)]
    figures = {
        "write 1,000": writing * 1000 / len(ids),
        "search": np.median(asking),
        "write one and find it": np.median(both),
    }
    return {f"{len(ids):,} images": {name: float(it) for name, it in figures.items()}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--length", type=int, default=512)
    parser.add_argument("--served", type=int, default=0, metavar="IMAGES", help="also time a server with so many")
    options = parser.parse_args()
    threadpool_limits(1)
    points, queries = embeddings(options.images, options.length)
    recalls, costs = measure(points, queries)
    show("recall at 10", recalls, ".3f")
    show("CPU ms", costs, ".1f")
    if options.served:
        show("ms", served(points[: options.served], queries["text"]), ".1f")


if __name__ == "__main__":
    main()
