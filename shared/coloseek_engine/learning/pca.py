"""Principal components, and local PCA: a separate set of them in each cell (Heidemann §3)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from coloseek_engine.arrays import Floats
from coloseek_engine.learning.clustering import nearest, quantize

Axes = Callable[[Floats, int], tuple[Floats, Floats]]  # centered vectors and a count -> eigenvalues and components
_ROUNDS = 6  # of subspace iteration, with twice as many vectors as are wanted


@dataclass(frozen=True)
class LocalPca:
    means: Floats  # (cells, dimensions)
    components: Floats  # (cells, components, dimensions), orthonormal in each cell
    eigenvalues: Floats  # (cells, components), falling


def principal_axes(covariance: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues, and their eigenvectors as rows."""
    values, vectors = np.linalg.eigh(covariance.astype(np.float64))
    return np.maximum(values[::-1][:count], 0).astype(np.float32), vectors.T[::-1][:count].astype(np.float32)


def fit_local_pca(vectors: Floats, cells: int, components: int, rng: np.random.Generator) -> LocalPca:
    """Exact PCA in each of at most `cells` cells."""
    winners = nearest(vectors, quantize(vectors[rng.permutation(len(vectors))[: 1000 * cells]], cells, rng))
    return fit_cells((vectors[winners == cell] for cell in np.unique(winners)), components, _narrow_axes)


def fit_cells(cells: Iterable[Floats], components: int, find_axes: Axes) -> LocalPca:
    """PCA of each cell's vectors, which are centered in place."""
    means, eigenvalues, axes = [], [], []
    for members in cells:
        means.append(members.mean(axis=0))
        members -= means[-1]
        values, directions = find_axes(members, components)
        eigenvalues.append(values)
        axes.append(directions)
    return LocalPca(np.array(means), np.array(axes), np.array(eigenvalues))


def wide_axes(centered: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Exact PCA of vectors that are too long to decompose their whole covariance. Axes beyond their rank are zero."""
    few = len(centered) < centered.shape[1]
    products = centered @ centered.T if few else centered.T @ centered  # both have the same eigenvalues
    basis = rng.standard_normal((len(products), 2 * count), np.float32)
    for _ in range(_ROUNDS):
        basis = np.linalg.qr(products @ basis)[0]
    values, turns = principal_axes(basis.T @ products @ basis, count)
    rank = int((values > 1e-6 * values[0] + 1e-3).sum())
    values, axes = values[:rank], turns[:rank] @ basis.T
    if few:
        axes = axes @ centered / np.sqrt(values)[:, None]
    return np.pad(values / len(centered), (0, count - rank)), np.pad(axes, ((0, count - rank), (0, 0)))


def _narrow_axes(centered: Floats, count: int) -> tuple[Floats, Floats]:
    return principal_axes(centered.T @ centered / len(centered), count)
