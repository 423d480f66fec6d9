"""Learning a codebook from a collection's own pictures.

The common space is a discriminant one: a second view of each picture shows which changes of a descriptor mean
nothing, and those directions are shrunk before the principal components are taken.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen
from coloseek_engine.channel import SecondView
from coloseek_engine.channels.windows.codebook import CHANCE_GROUP_SIZE, CHANCE_GROUPS, Codebook, unit
from coloseek_engine.channels.windows.pyramids import Windows
from coloseek_engine.kernels.codes import CODE_LENGTH
from coloseek_engine.kernels.nibbles import padded, round_codes
from coloseek_engine.kernels.simd import kernel
from coloseek_engine.learning.clustering import quantize
from coloseek_engine.learning.pca import fit_local_pca, principal_axes

# A code's numbers are clipped at this many standard deviations, but leave room for windows unlike the sample's.
_REACH, _LEAST_REACH = 2.9, 0.25
_CHANCE_WINDOWS, _COPY = CHANCE_GROUPS * CHANCE_GROUP_SIZE, 0.95
_PER_LIST, _PER_GROWN_LIST = 12, 24  # windows of the sample
MOST_STUDIED = 600  # windows of one picture, so that large pictures neither rule a sample nor fill the memory


@dataclass(frozen=True)
class Design:
    """How one kind of window is learned."""

    weights: tuple[tuple[slice, float], ...]  # of the descriptor's parts, where they are not 1
    trust: float  # 0 trusts the second views fully; a large value keeps the weights as they are
    flatten: float  # axes are divided by this power of their variance
    dimensions: int
    cells: int
    slack: tuple[float, float]  # the shift, in sides, and the log of the zoom within which two windows show one spot
    drift: float  # the mean descriptors of two samples of one collection seldom lie further apart


def changes_between(first: Windows, second: Windows, view: SecondView, design: Design) -> Floats:
    """(pairs, dimensions): differences between the descriptors of windows that show the same spot in two views."""
    moved, matrix = first.places.copy(), view.matrix
    moved[:, :2] = first.places[:, :2] @ matrix[:, :2].T + matrix[:, 2]
    moved[:, 2] *= np.sqrt(np.linalg.det(matrix[:, :2]))
    moved[:, 3] += view.turn
    partners = partners_of(moved, second.places, *design.slack)
    found = partners >= 0
    return first.descriptors[found].astype(np.float32) - second.descriptors[partners[found]]


@kernel
def partners_of(places: Floats, others: Floats, shift: float, zoom: float) -> Array:
    """For each place, the nearest of the others that is within the slack and turned alike, or -1."""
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


def fit_codebook(descriptors: Pixels, changes: Floats, design: Design, rng: np.random.Generator) -> Codebook:
    """From a sample's (windows, dimensions) descriptors, and the `changes_between` its pictures' two views."""
    mean = descriptors.mean(axis=0, dtype=np.float32)
    centered = descriptors - mean
    projection = _common_space(centered, changes, design)
    vectors = unit(centered @ projection)
    local = fit_local_pca(vectors, design.cells, CODE_LENGTH - 1, rng)
    spans = np.concatenate([local.means[:, None], local.components], axis=1)
    bases = np.linalg.qr(spans.transpose(0, 2, 1))[0].transpose(0, 2, 1)
    reach = np.clip(_REACH * np.sqrt(local.eigenvalues), _LEAST_REACH, 1)
    steps = np.column_stack([np.ones(len(reach)), reach]).astype(np.float32) / 127
    unset: Array = np.empty(0)
    codebook = Codebook(mean, projection, local.means, frozen(bases), frozen(steps), local.eigenvalues, *[unset] * 7)
    codebook = _with_chance(codebook, vectors[rng.permutation(len(vectors))[: 2 * _CHANCE_WINDOWS]])
    return replace(_with_lists(codebook, vectors, rng), loadings=vectors[::8].T @ centered[::8] / len(vectors[::8]))


def grow_lists(codebook: Codebook, rows: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    """The codebook's fields for as many lists as these images' rows can place."""
    kept = [rng.permutation(len(row["lists"]))[:MOST_STUDIED] for row in rows]
    cells = codebook.lists.cells[np.concatenate([row["lists"][at] for row, at in zip(rows, kept, strict=True)])]
    codes = np.concatenate([row["codes"][at] for row, at in zip(rows, kept, strict=True)])
    members = (codebook.decode(cells[cells == cell], codes[cells == cell]) for cell in range(len(codebook.bases)))
    starts, centers, _ = _place_lists(codebook, members, _PER_GROWN_LIST, rng)
    return {"grown_starts": starts, "grown_centers": centers}


def _place_lists(
    codebook: Codebook, members: Iterable[Floats], per_list: int, rng: np.random.Generator
) -> tuple[Array, Array, Floats]:
    """From each cell's windows: the lists' starts and packed centers, and those centers in the common space."""
    own_middle = np.eye(1, CODE_LENGTH, dtype=np.float32)  # for a cell that no window is nearest to
    centers = [
        unit(quantize(unit(local), max(1, len(local) // per_list), rng, rounds=3)) if len(local) else own_middle
        for local in members
    ]
    starts = np.cumsum([0, *map(len, centers)])
    owners = np.repeat(np.arange(len(centers), dtype=np.uint8), np.diff(starts))
    packed = padded(starts[-1])
    packed[: starts[-1]] = round_codes(np.concatenate(centers), owners, codebook.steps)
    common = np.concatenate([part @ basis for part, basis in zip(centers, codebook.bases, strict=True)])
    return frozen(starts), frozen(packed), common


def _with_lists(codebook: Codebook, vectors: Floats, rng: np.random.Generator) -> Codebook:
    cells, local = codebook.locate(vectors)
    members = (local[cells == cell] for cell in range(len(codebook.bases)))
    starts, centers, common = _place_lists(codebook, members, _PER_LIST, rng)
    chances = codebook.chance(codebook.probes(common))[: len(common)]
    codebook = replace(codebook, list_starts=starts, list_centers=centers, list_chances=chances)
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


def _common_space(centered: Floats, changes: Floats, design: Design) -> Floats:
    weights = np.ones(centered.shape[1], np.float32)
    for part, weight in design.weights:
        weights[part] = weight
    changes = changes * weights
    values, axes = principal_axes(changes.T @ changes, len(weights))
    whitening = weights[:, None] * axes.T / np.sqrt(values / (values.mean() + 1e-9) + design.trust)
    variances, axes = principal_axes(whitening.T @ (centered.T @ centered) @ whitening, design.dimensions)
    return np.asarray(whitening @ axes.T / (variances / variances[0] + 1e-4) ** design.flatten, np.float32)
