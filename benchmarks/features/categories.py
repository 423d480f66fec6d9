"""`similar` on Wang's 1,000 photos, in which N.jpg is in category N // 100. Every tenth is a query, itself excluded."""

import time
import timeit
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.features import changes
from benchmarks.features.trials import load
from benchmarks.tables import show
from coloseek.types.feature_specs import DEFAULT_SPECS, VIEWS
from coloseek_engine.arrays import Array, Arrays
from coloseek_engine.channels.features.matcher import SimilarMatcher, describe
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.features.registry import summarize
from coloseek_engine.channels.features.table import FeatureTable, build_feature_table
from coloseek_engine.color.reduction import reduced
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.model import FULL_SAMPLE

_ADDED = ("hsv/correlogram/manhattan", "hsv/histogram/manhattan", "lab/histogram/manhattan")
_ROWS, _TOP = np.arange(1000), 20
_CATEGORIES = _ROWS // 100
_QUERIES = _ROWS[::10].tolist()


class Photos:
    def __init__(self, folder: Path) -> None:
        self.pictures = [reduced(load(folder / f"{number}.jpg")) for number in _ROWS]
        summaries = [summarize(small, _ADDED) for small in self.pictures]
        sample = np.random.default_rng(1).permutation(_ROWS)[:FULL_SAMPLE]
        self.model = FeatureModel.fit([summaries[number] for number in sample], _ADDED)
        self.rows = [self.model.encode(summary) for summary in summaries]
        self.table = FeatureTable(build_feature_table(self.model, self.rows))

    def best(self, examples: Sequence[Arrays], weights: Sequence[float], feature: str, exclude: Sequence[int]) -> Array:
        scores = SimilarMatcher(self.model, examples, weights, feature=feature).scores(self.table, _ROWS)
        scores[list(exclude)] = -1
        return np.argsort(-scores, kind="stable")[:_TOP]

    def precision(self, feature: str, examples: Sequence[Arrays], queries: Sequence[int] = _QUERIES) -> float:
        found = [self.best([example], [1], feature, [query]) for example, query in zip(examples, queries, strict=True)]
        return float((_CATEGORIES[found] == _CATEGORIES[list(queries), None]).mean())

    def group_precisions(self, queries: Sequence[int] = _QUERIES) -> Array:
        """With four more photos of the category, and then also with the wrong hits as negative examples."""
        rng, precisions = np.random.default_rng(0), []
        for query in queries:
            kind = _CATEGORIES[query]
            liked = [query, *rng.choice(_ROWS[(kind == _CATEGORIES) & (query != _ROWS)], 4, replace=False)]
            wrong = [row for row in self._group(liked, [], liked) if _CATEGORIES[row] != kind][:5]
            # Both leave out the negative examples, so that the second does not gain by their absence alone.
            found = [self._group(liked, unliked, liked + wrong) for unliked in ([], wrong)]
            precisions.append((_CATEGORIES[found] == kind).mean(axis=1))
        return np.asarray(np.mean(precisions, axis=0))

    def _group(self, liked: list[int], unliked: list[int], exclude: list[int]) -> Array:
        examples = [self.rows[row] for row in liked + unliked]
        return self.best(examples, [1] * len(liked) + [-1] * len(unliked), "appearance", exclude)


def report(folder: Path) -> None:
    photos, rng = Photos(folder), np.random.default_rng(0)
    examples = {"unchanged": [photos.rows[query] for query in _QUERIES]}
    for change in (changes.brightness, changes.shading, changes.highlights, changes.light_color):
        examples[change.__name__] = [
            describe(photos.model, Picture(change(photos.pictures[query], rng))) for query in _QUERIES
        ]
    table = {
        feature: {name: photos.precision(feature, rows) for name, rows in examples.items()}
        for feature in (*VIEWS, *DEFAULT_SPECS, *_ADDED)
    }
    show(f"Precision at {_TOP}", table)
    print("\nFive examples: {:.3f}; with negative ones: {:.3f}".format(*photos.group_precisions()))
    print(f"Describing a 640×480 picture with the default set: {_milliseconds(folder):.2f} ms of CPU")


def _milliseconds(folder: Path) -> float:
    pictures = [changes.stretched(load(folder / f"{query}.jpg"), 640, 480) for query in _QUERIES]
    model = FeatureModel.fit([summarize(reduced(pixels)) for pixels in pictures])
    passes = timeit.repeat(
        lambda: [describe(model, Picture(pixels)) for pixels in pictures], timer=time.process_time, number=1
    )
    return min(passes) / len(pictures) * 1000
