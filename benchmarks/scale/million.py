"""python -m benchmarks.scale.million SUITE WORK: the index of `like` alone, up to a million images. Needs 12 GB.

It starts from the segments of `benchmarks.scale.engine`. Each further one is bred from a segment of collages: every
code takes half its numbers from another code of its list. The places and rows stay, and are shared in memory.
"""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.in_process import allowed_for, examples_of
from benchmarks.scale.engine import bring_into_memory, small_and_large, snapshot_around
from benchmarks.suite import Query, read_suite
from benchmarks.tables import show
from coloseek_engine.arrays import Array, Arrays, frozen
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.channels.windows.neighbors import find_neighbors
from coloseek_engine.kernels.codes import NUMBER_BITS, PROBE_BLOCK, UNIT, best_matches
from coloseek_engine.kernels.nibbles import widen
from coloseek_engine.matcher import best_rows
from coloseek_engine.search.like.example import prepare
from coloseek_engine.search.like.proposal import promise
from coloseek_engine.search.like.votes import Probes
from coloseek_engine.snapshot import Snapshot

_SEGMENTS, _QUERIES = (0, 8, 82), 100
_PROPOSED, _READS = 49, 3  # as for 20 hits


def main(folder: Annotated[Path, typer.Argument(metavar="SUITE", exists=True)], work: Path) -> None:
    threadpool_limits(1)
    suite = read_suite(folder)
    rng = np.random.default_rng(0)
    large = small_and_large(suite, work)[1]
    queries = suite.queries[:: max(1, len(suite.queries) // _QUERIES)]
    probes = [prepare(large.model, examples_of(query)[0]).probes for query in queries]
    segments = [segment.arrays for segment in large.segments[:3]]
    table = {}
    for count in _SEGMENTS:
        segments += [_bred(segments[1 + number % 2], rng) for number in range(len(segments), 1 + count)]
        snapshot = snapshot_around(suite, large.model, segments[: 1 + count])
        bring_into_memory(snapshot)
        promise(probes[0], snapshot, snapshot.live, _PROPOSED)
        took, found = np.mean([_propose(snapshot, *pair) for pair in zip(queries, probes, strict=True)], axis=0)
        size = sum(part.nbytes for it in snapshot.segments for kind in (SHAPE, COLOR_WINDOWS) for part in it[kind])
        table[f"{len(snapshot.ids):,}"] = {
            "ms": 1000 * took,
            "GB": size / 1e9,
            "true images proposed": found,
            "nearest windows found": _neighbor_recall(snapshot, [it[0] for it in probes]),
        }
    show("Images", table, ".2f")


def _bred(parent: Arrays, rng: np.random.Generator) -> Arrays:
    child = dict(parent)
    for name in (SHAPE.name, COLOR_WINDOWS.name):
        codes = parent[f"{name}/codes"]
        starts = parent[f"{name}/list_starts"].astype(np.int32)
        sizes = np.diff(starts)
        mates = np.arange(len(codes), dtype=np.int32)
        mates[: starts[-1]] = starts[:-1].repeat(sizes) + rng.integers(2**31, size=starts[-1]) % sizes.repeat(sizes)
        nibbles = rng.integers(2**32, size=codes.shape, dtype=np.uint32) & 0x11111111
        child[f"{name}/codes"] = codes ^ (codes ^ codes.take(mates, axis=0)) & (nibbles * 15).view(np.int32)
    return child


def _propose(snapshot: Snapshot, query: Query, probes: tuple[Probes, ...]) -> tuple[float, float]:
    allowed = allowed_for(snapshot, query) if query.exclude else snapshot.live
    start = time.process_time()
    rows = best_rows(promise(probes, snapshot, allowed, _PROPOSED), allowed, _PROPOSED)
    took = time.process_time() - start
    return took, sum(snapshot.ids[row] in query.relevant for row in rows) / min(len(query.relevant), _PROPOSED)


def _neighbor_recall(snapshot: Snapshot, examples: list[Probes]) -> float:
    """How often the lists hold the nearest of all stored windows, for one probe of each of some examples."""
    middles = [it.blocks[len(it.blocks) // 2, :, :, 0] for it in examples]
    chosen = np.resize(middles, (3, PROBE_BLOCK, *middles[0].shape))
    blocks = np.ascontiguousarray(np.moveaxis(chosen, 1, -1))
    tables = [it[SHAPE] for it in snapshot.segments]
    exact: Array = np.zeros(3 * PROBE_BLOCK, np.int32)
    for table in tables:
        cells = np.arange(len(table.cell_starts) - 1, dtype=np.uint8).repeat(np.diff(table.cell_starts))
        for start in range(0, len(cells), 2**NUMBER_BITS):
            own = cells[start : start + 2**NUMBER_BITS]
            matches = best_matches(own, widen(frozen(table.codes[start : start + len(own)])), blocks)
            exact = np.maximum(exact, matches[0] >> NUMBER_BITS)
    parts = [(table, np.ones(len(table.starts) - 1, bool)) for table in tables]
    floors = ((exact - 0.5) / UNIT).astype(np.float32)
    return len(find_neighbors(snapshot.model[SHAPE].lists, parts, blocks, floors, _READS, 1)[0]) / len(floors)


if __name__ == "__main__":
    typer.run(main)
