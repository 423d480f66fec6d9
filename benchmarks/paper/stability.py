"""Whether interest points stay (Table 3), and whether the windows that stay are found again (Table 5)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchmarks.paper.disturbances import WHOLE_PICTURE, occlude
from benchmarks.paper.indexing import scan, table_of
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.pattern.codebook import PatternCodebook
from coloseek_engine.channels.pattern.matcher import prototypes
from coloseek_engine.channels.pattern.table import encode_patterns
from coloseek_engine.channels.pattern.windows import HARRIS, SYMMETRY, Patterns, cut_patterns

GALLERY = 20  # pictures searched at a time, as the paper has 20 objects
ACROSS = "across cells"  # the default training, searched as the product does
CONDITIONS = (*WHOLE_PICTURE, "occlusion")
DETECTORS = {
    (SYMMETRY, 128): "symmetry, R = 50",
    (SYMMETRY, 64): "symmetry, R = 25",
    (SYMMETRY, 32): "symmetry, R = 12",
    (HARRIS, 32): "Harris",
}
_TOLERANCE = 4  # ε of eq. 21

Tally = dict[tuple[str, str], list[float]]


@dataclass
class Stability:
    repeated: Tally = field(default_factory=lambda: defaultdict(list))  # by detector and condition
    found: Tally = field(default_factory=lambda: defaultdict(list))  # by training and condition
    sure: Tally = field(default_factory=lambda: defaultdict(list))  # by "own" or "other" picture, and condition


def measure(photos: Sequence[Pixels], patches: Sequence[Pixels], codebooks: Mapping[str, PatternCodebook]) -> Stability:
    result, rng = Stability(), np.random.default_rng(0)
    thresholds = codebooks["default"].thresholds  # the same for every training
    for start in range(0, len(photos), GALLERY):
        gallery = photos[start : start + GALLERY]
        references = [cut_patterns(pixels) for pixels in gallery]
        for condition in CONDITIONS:
            trials = [
                list(_trials(pixels, reference, condition, thresholds, patches, rng))
                for pixels, reference in zip(gallery, references, strict=True)
            ]
            _tally(result, condition, references, trials, codebooks)
    return result


def _trials(
    pixels: Pixels,
    reference: Patterns,
    condition: str,
    thresholds: Floats,
    patches: Sequence[Pixels],
    rng: np.random.Generator,
) -> Iterator[tuple[Patterns, Array]]:
    """Disturbed pictures, each with the reference's windows that it tests. Every occluded window gets its own."""
    local = reference.accepted(thresholds)[1:]
    if condition in WHOLE_PICTURE:
        yield cut_patterns(WHOLE_PICTURE[condition](pixels, rng)), local
        return
    for window in local[reference.detectors[local] == SYMMETRY]:
        patch = patches[int(rng.integers(len(patches)))]
        yield cut_patterns(occlude(pixels, reference.places[window], patch, rng)), np.array([window])


def _tally(
    result: Stability,
    condition: str,
    references: Sequence[Patterns],
    trials: Sequence[Sequence[tuple[Patterns, Array]]],
    codebooks: Mapping[str, PatternCodebook],
) -> None:
    for name, codebook in codebooks.items():
        rows = [encode_patterns(codebook, own[0][0] if own else it) for own, it in zip(trials, references, strict=True)]
        for number, reference in enumerate(references):
            for disturbed, windows in trials[number]:
                table = table_of([*rows[:number], encode_patterns(codebook, disturbed), *rows[number + 1 :]])
                kept = disturbed.accepted(codebook.thresholds)
                for window in windows:
                    same = _same(disturbed.places[kept], reference.places[window])
                    detector = reference.detectors[window]
                    stays = (same & (disturbed.detectors[kept] == detector)).any()
                    if name == "default" and (kind := DETECTORS.get((detector, reference.places[window, 2]))):
                        result.repeated[kind, condition].append(stays)
                    if not stays:
                        continue
                    sought = prototypes(codebook, [reference.pixels[window]], [1])
                    for row in (ACROSS, name) if name == "default" else (name,):
                        scores, nearest = scan(codebook, table, sought, one_cell=row != ACROSS)
                        is_first = scores.argmax() == number and scores[number] > 0
                        result.found[row, condition].append(is_first and same[nearest[number] - table.starts[number]])
                    if name == "default":
                        result.sure["own", condition].append(scores[number] >= SURE_SCORE)
                        result.sure["other", condition].append((np.delete(scores, number) >= SURE_SCORE).mean())


def _same(places: Array, place: Array) -> Array:
    gaps = places.astype(int) - place
    return np.asarray((gaps[:, 2] == 0) & (np.hypot(gaps[:, 0], gaps[:, 1]) <= _TOLERANCE))
