"""COIL-100: an object's other 69 views from three (§5.4.3), and windows after a turn of 30° (Table 5)."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from benchmarks.paper.indexing import read_picture, scan, table_of
from benchmarks.paper.stability import GALLERY
from benchmarks.suite import Suite
from coloseek_engine.arrays import Arrays, Pixels
from coloseek_engine.channels.pattern.codebook import PatternCodebook
from coloseek_engine.channels.pattern.matcher import prototypes
from coloseek_engine.channels.pattern.table import encode_patterns
from coloseek_engine.channels.pattern.windows import Patterns, cut_patterns

Figures = dict[str, dict[str, float]]  # by training, then by column


def precisions(suite: Suite, codebooks: Mapping[str, PatternCodebook], one_cell: bool = True) -> Figures:
    """The share of right images among as many hits as there are right ones."""
    rows: dict[str, list[Arrays]] = defaultdict(list)
    for path in suite.images.values():
        patterns = cut_patterns(read_picture(path))
        for name, codebook in codebooks.items():
            rows[name].append(encode_patterns(codebook, patterns))
    ids = np.array(list(suite.images))
    views = [[cut_patterns(read_picture(example.file)) for example in query.examples] for query in suite.queries]
    figures: Figures = {}
    for name, codebook in codebooks.items():
        table, shares = table_of(rows[name]), defaultdict(list)
        for query, examples in zip(suite.queries, views, strict=True):
            excluded, right = np.isin(ids, list(query.exclude)), np.isin(ids, list(query.relevant))
            for per_view in (1, 4):
                windows = [window for patterns in examples for window in _placed(patterns)[:per_view]]
                weights = [1.0] * len(windows)
                by_cell = prototypes(codebook, windows, weights)
                each = prototypes(codebook, windows, weights, each=True)
                for way, sought in (("majority", by_cell[:1]), ("all", by_cell), ("each", each)):
                    scores = np.where(excluded, -1, scan(codebook, table, sought, one_cell)[0])
                    best = np.argsort(-scores, kind="stable")[: right.sum()]
                    shares[f"{3 * per_view}, {way}"].append(right[best].mean())
        figures[name] = {column: float(np.mean(values)) for column, values in shares.items()}
    return figures


def _placed(patterns: Patterns) -> list[Pixels]:
    """In place of a person: the global window, then those of 64 px in the detectors' order."""
    return [patterns.pixels[0], *patterns.pixels[patterns.places[:, 2] == 64]]


def turned(suite: Suite, codebook: PatternCodebook) -> float:
    """The share of windows at 0° whose nearest window, among 20 objects at 30°, is on the same object."""
    names = sorted({image_id.partition("__")[0] for image_id in suite.images})
    found = []
    for start in range(0, len(names), GALLERY):
        before, after = (
            [cut_patterns(read_picture(suite.images[f"{name}__{angle}.jpg"])) for name in names[start:][:GALLERY]]
            for angle in (0, 30)
        )
        table = table_of(encode_patterns(codebook, patterns) for patterns in after)
        for number, patterns in enumerate(before):
            for window in patterns.pixels[patterns.accepted(codebook.thresholds)]:
                scores, _ = scan(codebook, table, prototypes(codebook, [window], [1]))
                found.append(scores.argmax() == number and scores[number] > 0)
    return float(np.mean(found))
