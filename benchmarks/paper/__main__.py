"""python -m benchmarks.paper PHOTOS COIL repeats Heidemann's experiments. Both are suites."""

import argparse
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.paper import coil, stability
from benchmarks.paper.indexing import read_picture, train_each
from benchmarks.suite import read_suite
from benchmarks.tables import Table, show
from coloseek.types.pattern_training import DEFAULT_TRAINING
from coloseek_engine.arrays import Floats
from coloseek_engine.channels.pattern.training import fit_patterns
from coloseek_engine.channels.pattern.windows import PATTERN_SIDE, cut_patterns

_PHOTOS, _PATCHES, _PAPERS_WINDOWS = 100, 20, 222_302


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("coil", type=Path)
    arguments = parser.parse_args()
    threadpool_limits(1)
    cv2.setNumThreads(1)
    paths = list(read_suite(arguments.photos).images.values())
    objects = read_suite(arguments.coil)

    codebooks = train_each(paths)
    chosen = [
        read_picture(paths[number]) for number in np.random.default_rng(1).permutation(len(paths))[: _PHOTOS + _PATCHES]
    ]
    stable = stability.measure(chosen[:_PHOTOS], chosen[-_PATCHES:], codebooks)
    _show("Repeated points", _means(stable.repeated, stability.DETECTORS.values()))
    print("Points:", {kind: len(stable.repeated[kind, "noise"]) for kind in stability.DETECTORS.values()})
    _show("Score 0.5 or more", _means(stable.sure, ("own", "other")))
    found = _means(stable.found, codebooks)
    coil_codebooks = train_each(list(objects.images.values()))
    _show("Found again", {name: found[name] | {"30°": coil.turned(objects, it)} for name, it in coil_codebooks.items()})
    _show("Found again", _means(stable.found, [stability.ACROSS]))
    across = coil.precisions(objects, {stability.ACROSS: coil_codebooks["default"]}, one_cell=False)
    _show("COIL-100", coil.precisions(objects, coil_codebooks) | across)
    _time_training([*paths, *objects.images.values()], codebooks["default"].thresholds)


def _time_training(paths: Sequence[Path], thresholds: Floats) -> None:
    """On all 30 points of each detector, since the accepted ones would be too few."""
    windows = np.empty((_PAPERS_WINDOWS, PATTERN_SIDE, PATTERN_SIDE, 3), np.uint8)
    count = 0
    for path in paths:
        more = cut_patterns(read_picture(path)).pixels[: len(windows) - count]
        windows[count : count + len(more)] = more
        if (count := count + len(more)) == len(windows):
            break
    start = time.process_time()
    codebook = fit_patterns(windows[:count], thresholds, DEFAULT_TRAINING, np.random.default_rng(0))
    print(f"\n{count:,} windows, {len(codebook.means)} cells: {time.process_time() - start:.1f} s of CPU")


def _means(tally: stability.Tally, rows: Iterable[str]) -> coil.Figures:
    return {row: {it: float(np.mean(tally[row, it] or np.nan)) for it in stability.CONDITIONS} for row in rows}


def _show(title: str, figures: Table) -> None:
    show(title, {name: {column: 100 * it for column, it in row.items()} for name, row in figures.items()}, ".1f")


if __name__ == "__main__":
    main()
