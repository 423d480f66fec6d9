"""Run a peer over a suite on one thread, timed from files on disk like ColoSeek, but without its start-up."""

import importlib
import time
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.costs import Costs
from benchmarks.peers.base import Answer, Peer, Picture
from benchmarks.scoring import DEPTH, RunHit, run_line
from benchmarks.suite import Query, Suite
from coloseek.types.boxes import Box

PEERS = ("histogram", "sift", "dino")


def run_peer(name: str, suite: Suite, run_file: Path) -> Costs:
    peer: Peer = importlib.import_module(f"benchmarks.peers.{name}").create()  # each needs other libraries
    cv2.setNumThreads(1)
    ids, searching = list(suite.images), 0.0
    with threadpool_limits(1), run_file.open("w") as output:
        start = time.process_time()
        index_bytes = peer.index(_read(path) for path in suite.images.values())
        indexing = time.process_time() - start
        for query in suite.queries:
            start = time.process_time()
            answers = [peer.search(_read(example.file, example.box)) for example in query.examples]
            searching += time.process_time() - start
            print(run_line(query, _hits(query, answers, ids)), file=output)
    search_ms = 1000 * searching / len(suite.queries)  # a peer scores every picture, however few are asked for
    return Costs(1000 * indexing / len(ids), search_ms, search_ms, index_bytes / len(ids))


def _read(path: Path, box: Box | None = None) -> Picture:
    picture = cv2.imread(str(path))
    if picture is None:
        raise ValueError(f"OpenCV cannot read {path}")
    if box:
        picture = picture[round(box.y) : round(box.bottom), round(box.x) : round(box.right)]
    return np.asarray(picture, np.uint8)


def _hits(query: Query, answers: list[Answer], ids: list[str]) -> list[RunHit]:
    """The leading pictures, each judged by the example that suits it best."""
    table = np.stack([answer.scores for answer in answers])
    best, chosen = table.max(axis=0), table.argmax(axis=0)
    order = [number for number in np.argsort(-best, kind="stable").tolist() if ids[number] not in query.exclude]
    return [RunHit(ids[n], float(best[n]), answers[chosen[n]].boxes.get(n)) for n in order[:DEPTH]]
