"""Feedback in the caller's own vectors, by Rocchio's rule. The rest of a round then starts from the steered query."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coloseek.query.leaves.nearest import Nearest
from coloseek.query.tree import Query, walk, with_leaves
from coloseek_engine.feedback.lessons import Mark
from coloseek_engine.search.leaves import Sources, sought_vector

_TOWARDS, _AWAY = 0.75, 0.25  # beside the query's own 1


def steered(query: Query, marks: Sequence[Mark], sources: Sources) -> Query:
    """Each wanted `nearest` moves towards the images that were judged right, and away from the others."""
    leaves = {number: it.leaf for number, it in enumerate(walk(query)) if it.wanted and isinstance(it.leaf, Nearest)}
    return with_leaves(query, {number: _steered(leaf, marks, sources) for number, leaf in leaves.items() if marks})


def _steered(leaf: Nearest, marks: Sequence[Mark], sources: Sources) -> Nearest:
    sought = np.array(sought_vector(leaf, sources), np.float64)
    stored = sources.vectors(leaf.name, {mark.image_id for mark in marks})
    is_directional = sources.vector_space(leaf.name).measure != "euclidean"
    total, weights = sought.copy(), 1.0
    for weight in (_TOWARDS, -_AWAY):
        if chosen := [mark for mark in marks if mark.level * weight > 0 and mark.image_id in stored]:
            points = np.array([stored[mark.image_id] for mark in chosen], np.float64)
            if is_directional:
                points *= np.linalg.norm(sought) / np.linalg.norm(points, axis=1, keepdims=True)
            total += weight * np.average(points, axis=0, weights=[abs(mark.level) for mark in chosen])
            weights += weight
    with np.errstate(over="ignore"):
        moved = (total / weights).astype(np.float32)
    return (
        replace(leaf, vector=tuple(moved.tolist()), image_id="") if moved.any() and np.isfinite(moved).all() else leaf
    )
