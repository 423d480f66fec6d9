"""Which images are worth examining for an example."""

import numpy as np

from coloseek.arrays import Array, Floats
from coloseek.index.neighbors import find_neighbors
from coloseek.index.segment import RowMask
from coloseek.search.like.evidence import SLACK
from coloseek.search.like.example import PreparedExample
from coloseek.search.like.votes import tally
from coloseek.search.snapshot import Snapshot

P = dict(shape=8, color=8, most=40, sumshape=0.1, sumcolor=0.5, bias=1.0)


def tallies(example: PreparedExample, snapshot: Snapshot, allowed: RowMask, limit: int) -> Floats:
    """(kinds, 2, rows): each row's support by agreeing votes, and its votes in all."""
    result = np.zeros((len(example.probes), 2, len(allowed)), np.float32)
    for number, (kind, probes) in enumerate(example.probes.items()):
        for segment, span in snapshot.spans():
            lists, most = P[kind] + limit // 100, P["most"] + limit // 4
            neighbors = find_neighbors(
                segment.tables[kind], probes.vectors, probes.blocks, probes.floors, allowed[span], lists, most
            )
            result[number, :, span] = tally(
                neighbors, probes.centers, probes.frames, probes.floors, segment.sizes, SLACK[kind], 6
            )
    return result


def promise(example: PreparedExample, snapshot: Snapshot, allowed: RowMask, limit: int) -> Floats:
    """For each row, a number that is higher the sooner it should be examined."""
    (shape, shapes), (color, colors) = tallies(example, snapshot, allowed, limit)
    result = np.zeros(len(allowed), np.float32)
    for votes, weight in ((shape + P["sumshape"] * shapes, 1), (color + P["sumcolor"] * colors, P["bias"])):
        best = np.argsort(-votes, kind="stable")[: 4 * limit]
        result[best] += (votes[best] > 0) * weight / (10 + np.arange(len(best)))
    return result
