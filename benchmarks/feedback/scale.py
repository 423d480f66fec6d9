"""One shard's work in a round, on 100,000 vectors that are blends of real ones, and what its shortlist loses."""

import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from coloseek_engine.arrays import Array
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.features.registry import summarize
from coloseek_engine.channels.features.vectors import LENGTH
from coloseek_engine.color.reduction import reduced
from coloseek_engine.feedback.category import Estimate
from coloseek_engine.feedback.grouping import Zoom, representatives
from coloseek_engine.feedback.guided import Guide, GuidedSearch
from coloseek_engine.feedback.likeness import EVEN, cosines
from coloseek_engine.feedback.target import Posterior
from coloseek_engine.imaging.decode import decode_example
from coloseek_engine.snapshot import Snapshot

_IMAGES, _SEGMENTS, _TRIALS = 100_000, 9, 5


def report(photos: Sequence[Path]) -> None:
    """`photos` are Wang's, in their order."""
    rng = np.random.default_rng(0)
    summaries = [summarize(reduced(decode_example(path.read_bytes()))) for path in photos]
    model = FeatureModel.fit(summaries)
    real = np.array([model.encode(summary)["vector"] for summary in summaries], np.float32)
    parents = rng.integers(len(real), size=(3, _IMAGES))
    blends = real[parents[0]] + 0.6 * real[parents[1]] + 0.4 * real[parents[2]]
    vectors = np.rint(LENGTH * blends / np.linalg.norm(blends, axis=1, keepdims=True)).astype(np.int8)
    segments: list[Any] = [
        SimpleNamespace(rows=len(it), features=SimpleNamespace(vectors=it)) for it in np.array_split(vectors, _SEGMENTS)
    ]
    no_model: Any = None
    ids = [str(row) for row in range(_IMAGES)]
    snapshot = Snapshot(no_model, segments, ids, np.ones((_IMAGES, 2)), np.ones(_IMAGES, bool))
    hashes = rng.integers(2**64, size=_IMAGES, dtype=np.uint64)
    trials = [_guides(vectors, parents[0] // 100, start, rng) for start in range(_TRIALS)]
    for name in trials[0]:
        seconds, kept = [], []
        for guide, top in (trial[name] for trial in trials):
            began = time.process_time()
            hits = GuidedSearch(snapshot, hashes, guide).run(top).hits
            seconds.append(time.process_time() - began)
            exact = guide.scores(vectors, ((hashes >> 32) + 0.5) / 2**32)
            kept.append(np.isin([int(hit.image_id) for hit in hits], (-exact).argsort()[: len(hits)]).mean())
        print(f"{name:34} {1000 * statistics.median(seconds):4.0f} ms; {np.mean(kept):.1%} as in a full scan")


def _guides(vectors: Array, kinds: Array, start: int, rng: np.random.Generator) -> dict[str, tuple[Guide, int]]:
    guides: dict[str, tuple[Guide, int]] = {}
    nearest = (-cosines(vectors, vectors[[start]])[:, 0]).argsort()
    for count in 20, 100, 400:
        judged = rng.choice(nearest[:8000], count, replace=False)
        levels = np.where(kinds[judged] == kinds[start], 1.0, -1.0)
        guides[f"category, {count} judgements"] = Estimate.fit(vectors[judged], levels), 20
    weighted = np.linspace(0.5, 1.5, len(EVEN), dtype=np.float32)
    guides["associative, 100 judgements"] = Estimate.fit(vectors[judged[:100]], levels[:100], weighted), 20
    for count in 3, 10, 30:
        places = [rng.choice(_IMAGES // (1 + screen), 9, replace=False) for screen in range(count)]
        shown = vectors[nearest[np.sort(places, axis=1).ravel()]]
        sizes = np.full(count, 9, np.float32)
        guides[f"target, {count} choices"] = Posterior(shown, sizes, vectors[:0], np.empty(0, np.float32), EVEN), 257
    groups = vectors[representatives(vectors[:1000], 12)[0]]
    guides["overview of a group"] = Zoom(groups, np.array([len(groups)]), np.array([start])), 1001
    return guides
