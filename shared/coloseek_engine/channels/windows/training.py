"""Learning a model from a collection's own pictures.

The common space is a discriminant one: a second view of each picture shows which changes of a descriptor mean
nothing, and those directions are shrunk before the principal components are taken.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from coloseek.types.pattern_training import DEFAULT_TRAINING, PatternTraining
from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen, group
from coloseek_engine.channels.color_windows import descriptor as colors
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.pattern.training import train_patterns
from coloseek_engine.channels.pattern.windows import Patterns
from coloseek_engine.channels.shape import descriptor as shape
from coloseek_engine.channels.windows.codebook import CHANCE_GROUP_SIZE, CHANCE_GROUPS, Codebook, unit
from coloseek_engine.channels.windows.extraction import (
    DIMENSIONS,
    KINDS,
    Windows,
    extract,
    extracted_patterns,
    extracted_windows,
    stored_windows,
)
from coloseek_engine.channels.windows.lists import list_centers
from coloseek_engine.color.spaces import luma_chroma
from coloseek_engine.imaging.synthetic import dead_leaves, second_view
from coloseek_engine.kernels.codes import CODE_LENGTH
from coloseek_engine.kernels.nibbles import padded, round_codes
from coloseek_engine.kernels.simd import kernel
from coloseek_engine.learning.pca import fit_local_pca, principal_axes
from coloseek_engine.model import Model

FULL_SAMPLE = 200
_LEAST_SAMPLE = 24  # made-up scenes fill a smaller sample, so that the model knows what chance looks like
_VIEWED_EVERY = 3
# A code's numbers are clipped at this many standard deviations, but leave room for windows unlike the sample's.
_REACH, _LEAST_REACH = 2.9, 0.25
_CHANCE_WINDOWS, _COPY = CHANCE_GROUPS * CHANCE_GROUP_SIZE, 0.95


@dataclass(frozen=True)
class _Design:
    weights: tuple[tuple[slice, float], ...]  # of the descriptor's parts
    trust: float  # 0 trusts the second views fully; a large value keeps the weights as they are
    flatten: float  # axes are divided by this power of their variance
    dimensions: int
    cells: int


_DESIGNS = {
    "shape": _Design(
        ((shape.GRADIENTS, 1), (shape.LUMA, 0.4), (shape.CHROMA, 0.8), (shape.TONE, 0.4)), 0.1, 0.1, 64, 16
    ),
    "color": _Design(((colors.COLORS, 1), (colors.GRAIN, 0.7), (colors.LAYOUT, 0.08)), 1, 0.0, 96, 32),
}


def train_model(
    pictures: Iterable[Pixels],
    seed: int = 0,
    training: PatternTraining = DEFAULT_TRAINING,
    features: Sequence[str] = (),
) -> Model:
    """Learn from sRGB working copies. Any number of them is enough; the same pictures and seed give the same model."""
    return train_on_extracted(((pixels, extract(pixels, 1, features)) for pixels in pictures), seed, training, features)


def train_on_extracted(
    sample: Iterable[tuple[Pixels, Arrays]],
    seed: int = 0,
    training: PatternTraining = DEFAULT_TRAINING,
    features: Sequence[str] = (),
) -> Model:
    """The same, for pictures that come with what `extract` gave at detail 1."""
    rng = np.random.default_rng(seed)
    samples: dict[str, list[Pixels]] = {kind: [] for kind in KINDS}
    changes: dict[str, list[Floats]] = {kind: [] for kind in KINDS}
    own_patterns: list[Patterns] = []
    stand_ins: list[Patterns] = []
    summaries = []
    for number, (pixels, extracted, is_own) in enumerate(_topped_up(sample, rng)):
        (own_patterns if is_own else stand_ins).append(extracted_patterns(extracted))
        summaries += [group("summary", extracted)] if is_own else []
        windows = extracted_windows(extracted)
        for kind in KINDS:
            samples[kind].append(windows[kind].descriptors)
        if number < _LEAST_SAMPLE or number % _VIEWED_EVERY == 0:
            turn = rng.normal(0, 0.15)
            view, matrix = second_view(pixels, turn, rng)
            for kind, seen in stored_windows(luma_chroma(view)).items():
                changes[kind].append(_changes(windows[kind], seen, matrix, turn, exact=kind == "shape"))
    patterns = train_patterns(own_patterns, stand_ins, training, np.random.default_rng(seed))
    del own_patterns, stand_ins
    descriptors = {kind: np.concatenate(samples[kind]) for kind in KINDS}
    codebooks = {kind: _fit(descriptors[kind], np.concatenate(changes[kind]), kind, rng) for kind in KINDS}
    some = descriptors["shape"][::8]
    loadings = codebooks["shape"].embed(some).T @ (some - codebooks["shape"].mean) / len(some)
    return Model.from_arrays(Model(codebooks, loadings, patterns, FeatureModel.fit(summaries, features)).to_arrays())


def _topped_up(
    sample: Iterable[tuple[Pixels, Arrays]], rng: np.random.Generator
) -> Iterable[tuple[Pixels, Arrays, bool]]:
    rich = 0
    for pixels, extracted in sample:
        rich += min(pixels.shape[:2]) >= 64 and pixels[::8, ::8].std(axis=(0, 1)).max() > 8
        yield pixels, extracted, True
    for _ in range(rich, _LEAST_SAMPLE):
        scene = dead_leaves(rng)
        yield scene, extract(scene), False


def _changes(first: Windows, second: Windows, matrix: Array, turn: float, exact: bool) -> Floats:
    """Differences between the descriptors of windows that show the same spot in two views."""
    moved = first.places.copy()
    moved[:, :2] = first.places[:, :2] @ matrix[:, :2].T + matrix[:, 2]
    moved[:, 2] *= np.sqrt(np.linalg.det(matrix[:, :2]))
    moved[:, 3] += turn
    partners = _partners(moved, second.places, 0.16 if exact else 0.3, 0.2 if exact else 0.4)
    found = partners >= 0
    return first.descriptors[found].astype(np.float32) - second.descriptors[partners[found]]


@kernel
def _partners(places: Floats, others: Floats, shift: float, zoom: float) -> Array:
    partners = np.full(len(places), -1)
    for number, (x, y, side, angle) in enumerate(places):
        least = (shift * side) ** 2
        for other in range(len(others)):
            distance = (others[other, 0] - x) ** 2 + (others[other, 1] - y) ** 2
            if (
                distance < least
                and abs(np.log(others[other, 2] / side)) < zoom
                and np.cos(others[other, 3] - angle) > 0.9
            ):
                partners[number], least = other, distance
    return partners


def _fit(descriptors: Pixels, changes: Floats, kind: str, rng: np.random.Generator) -> Codebook:
    design = _DESIGNS[kind]
    mean = descriptors.mean(axis=0, dtype=np.float32)
    centered = descriptors - mean
    projection = _common_space(centered, changes, kind)
    vectors = unit(centered @ projection)
    local = fit_local_pca(vectors, design.cells, CODE_LENGTH - 1, rng)
    spans = np.concatenate([local.means[:, None], local.components], axis=1)
    bases = np.linalg.qr(spans.transpose(0, 2, 1))[0].transpose(0, 2, 1)
    reach = np.clip(_REACH * np.sqrt(local.eigenvalues), _LEAST_REACH, 1)
    steps = np.column_stack([np.ones(len(reach)), reach]).astype(np.float32) / 127
    unset: Array = np.empty(0)
    codebook = Codebook(mean, projection, local.means, frozen(bases), frozen(steps), local.eigenvalues, *[unset] * 6)
    codebook = _with_chance(codebook, vectors[rng.permutation(len(vectors))[: 2 * _CHANCE_WINDOWS]])
    return _with_lists(codebook, vectors, rng)


def _with_lists(codebook: Codebook, vectors: Floats, rng: np.random.Generator) -> Codebook:
    cells, local = codebook.locate(vectors)
    own_middle = np.eye(1, CODE_LENGTH, dtype=np.float32)  # for a cell that no window is nearest to
    centers = [
        unit(list_centers(unit(local[cells == cell]), rng)) if cell in cells else own_middle
        for cell in range(len(codebook.bases))
    ]
    starts = np.cumsum([0, *map(len, centers)])
    owners, packed = np.repeat(np.arange(len(centers), dtype=np.uint8), np.diff(starts)), padded(starts[-1])
    packed[: starts[-1]] = round_codes(np.concatenate(centers), owners, codebook.steps)
    common = np.concatenate([part @ basis for part, basis in zip(centers, codebook.bases, strict=True)])
    chances = codebook.chance(codebook.probes(common))[: len(common)]
    codebook = replace(codebook, list_starts=frozen(starts), list_centers=frozen(packed), list_chances=chances)
    lists, cosines = codebook.nearest_lists(vectors[:: 1 + len(vectors) // 2000])
    return replace(codebook, usual_chance=(chances[lists] * cosines).mean(keepdims=True))


def _with_chance(codebook: Codebook, vectors: Floats) -> Codebook:
    """Add the windows that stand for chance. Copies are passed over: what is on every page is still worth finding."""
    repeats = np.zeros(len(vectors), bool)
    for start in range(0, len(vectors), 256):
        cosines = vectors[start : start + 256] @ vectors[: start + 256].T
        repeats[start : start + 256] = np.tril(cosines > _COPY, start - 1).any(axis=1)
    cells, codes = codebook.encode(np.resize(vectors[~repeats], (_CHANCE_WINDOWS, vectors.shape[1])))
    order = np.lexsort((cells, np.arange(len(cells)) // CHANCE_GROUP_SIZE))
    return replace(codebook, chance_cells=frozen(cells[order]), chance_codes=frozen(codes[order]))


def _common_space(centered: Floats, changes: Floats, kind: str) -> Floats:
    design, weights = _DESIGNS[kind], np.ones(DIMENSIONS[kind], np.float32)
    for part, weight in design.weights:
        weights[part] = weight
    changes = changes * weights
    values, axes = principal_axes(changes.T @ changes, len(weights))
    whitening = weights[:, None] * axes.T / np.sqrt(values / (values.mean() + 1e-9) + design.trust)
    variances, axes = principal_axes(whitening.T @ (centered.T @ centered) @ whitening, design.dimensions)
    return np.asarray(whitening @ axes.T / (variances / variances[0] + 1e-4) ** design.flatten, np.float32)
