"""Principal components, and local PCA: a separate set of them in each cell (Heidemann §3)."""

from dataclasses import dataclass

import numpy as np

from coloseek.arrays import Floats
from coloseek.model.clustering import nearest, quantize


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
    means, eigenvalues, axes = [], [], []
    for cell in np.unique(winners):
        members = vectors[winners == cell]
        means.append(members.mean(axis=0))
        members -= means[-1]
        values, directions = principal_axes(members.T @ members / len(members), components)
        eigenvalues.append(values)
        axes.append(directions)
    return LocalPca(np.array(means), np.array(axes), np.array(eigenvalues))
