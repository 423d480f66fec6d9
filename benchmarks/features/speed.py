"""A scan against a graph in one full segment, whose images are random pieces of a folder's photos."""

import time
from pathlib import Path

import numpy as np

from benchmarks.features import changes
from benchmarks.features.trials import load
from benchmarks.tables import show
from coloseek.types.feature_specs import DEFAULT_SPECS, parse_spec
from coloseek_engine.arrays import Array
from coloseek_engine.channels.features.matcher import SimilarMatcher
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.features.registry import summarize
from coloseek_engine.channels.features.table import FeatureTable, build_feature_table
from coloseek_engine.color.reduction import reduced
from coloseek_engine.model import FULL_SAMPLE
from coloseek_engine.search.ranking import candidates_for

_ADDED = ("hsv/correlogram/intersection", "lab/histogram/quadratic", "lab/quadtree/manhattan")
_ROWS, _QUERIES, _TOP = 12_288, 40, 20


def report(folder: Path) -> None:
    rng = np.random.default_rng(0)
    photos = [reduced(load(path)) for path in sorted(folder.glob("*.jpg"))]
    pieces = (
        changes.reframed(changes.reframed(photos[n], rng), rng) for n in rng.choice(len(photos), _ROWS + _QUERIES)
    )
    summaries = [summarize(piece, _ADDED) for piece in pieces]
    model = FeatureModel.fit(summaries[:FULL_SAMPLE], _ADDED)
    rows = [model.encode(summary) for summary in summaries]
    start = time.process_time()
    arrays = build_feature_table(model, rows[:_ROWS])
    seconds = time.process_time() - start
    graphs = [part for name, part in arrays.items() if name.startswith("graphs/")]
    nodes = _ROWS * len(_ADDED)
    size = sum(part.nbytes for part in graphs)
    print(f"A graph takes {seconds / nodes * 1e6:.0f} µs and {size // nodes} bytes an image")
    table, results = FeatureTable(arrays), {}
    for feature in ("appearance", *DEFAULT_SPECS, *_ADDED):
        width = table.columns[parse_spec(feature).column if "/" in feature else "vector"].shape[1]
        figures = [_race(SimilarMatcher(model, [row], [1], feature=feature), table) for row in rows[_ROWS:]]
        scan, short, _ = np.median(figures, axis=0)
        kept = np.mean(figures, axis=0)[2]
        results[feature] = {"Bytes": width, "Scan, ms": scan, "Shortlist, ms": short, f"Best {_TOP} kept": kept}
    show("Feature", results)


def _race(matcher: SimilarMatcher, table: FeatureTable) -> Array:
    start = time.process_time()
    scores = matcher.scores(table, np.arange(_ROWS))
    middle = time.process_time()
    listed = matcher.shortlist(table, np.ones(_ROWS, bool), candidates_for(_TOP))
    matcher.scores(table, np.flatnonzero(listed))
    end = time.process_time()
    return np.array([1000 * (middle - start), 1000 * (end - middle), listed[np.argsort(-scores)[:_TOP]].mean()])
