"""Finding a picture again among others after a change, by every feature that is asked for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.features import changes
from coloseek.types.feature_specs import VIEWS, Spec
from coloseek_engine.arrays import Floats, Pixels, group
from coloseek_engine.channels.features.advisor import CONDITIONS
from coloseek_engine.channels.features.columns import Column
from coloseek_engine.channels.features.measures import MEASURES
from coloseek_engine.channels.features.registry import COLUMN_AREA, FEATURE_KINDS, Colors, summarize
from coloseek_engine.channels.features.vectors import Projection, vector_distances, view_weights
from coloseek_engine.color.reduction import reduced
from coloseek_engine.color.spaces import SPACES

_PHOTOS, _OTHERS, _QUERIES = 160, 40, 50


@dataclass(frozen=True)
class Trials:
    """`reduced` pictures: the stored ones, the same in clutter, and each condition's queries for the first of them."""

    pictures: list[Pixels]
    stored: int

    def ranks(self, distances: Callable[[int, slice], Floats]) -> list[float]:
        """For each condition, the mean reciprocal rank, given the distances from a picture to some others."""
        means = []
        for number, condition in enumerate(CONDITIONS):
            among = slice(self.stored, 2 * self.stored) if condition == "clutter" else slice(self.stored)
            first = 2 * self.stored + number * _QUERIES
            table = np.array([distances(first + query, among) for query in range(_QUERIES)])
            means.append(float((1 / (table <= table.diagonal()[:, None]).sum(axis=1)).mean()))
        return means


def load(path: Path) -> Pixels:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def trials_by_domain(photos: Path, coil: Path, check: bool) -> dict[str, Trials]:
    """Photos are the broad domain and turntable objects the narrow one. A `check` takes other objects and views."""
    rng = np.random.default_rng(int(check))
    files = sorted(photos.glob("*.jpg"))
    chosen = [load(files[number]) for number in rng.permutation(len(files))[: _PHOTOS + _OTHERS]]
    stored, others = chosen[:_PHOTOS], chosen[_PHOTOS:]

    def shot(number: int, turned: bool) -> Pixels:
        return changes.reframed(stored[number], rng, 0.2 * turned)

    def view(number: int, degrees: int) -> Pixels:
        return load(coil / f"obj{(number + 50 * check) % 100 + 1}__{180 * check + degrees}.jpg")

    views = [view(number, 0) for number in range(100)]
    return {
        "broad": _trials(stored, shot, others, rng),
        "narrow": _trials(views, lambda number, turned: view(number, 60 if turned else 20), others, rng),
    }


def _trials(
    stored: list[Pixels], again: Callable[[int, bool], Pixels], others: list[Pixels], rng: np.random.Generator
) -> Trials:
    pictures = [*map(reduced, stored), *(reduced(changes.clutter(pixels, others, rng)) for pixels in stored)]
    for condition in CONDITIONS:
        for number in range(_QUERIES):
            pixels = again(number, condition == "viewpoint")
            if condition == "occlusion":
                pixels = changes.occlusion(pixels, others, rng)
            elif condition not in ("viewpoint", "clutter"):
                pixels = getattr(changes, condition)(pixels, rng)
            pictures.append(reduced(pixels))
    return Trials(pictures, len(stored))


def measure_views(trials: Trials) -> dict[str, list[float]]:
    appearances = [group("vector", summarize(pixels)) for pixels in trials.pictures]
    projection = Projection.fit(appearances[: trials.stored])
    vectors = np.array([projection.encode(one) for one in appearances])
    rows = np.arange(2 * trials.stored)

    def ranks(table: Floats) -> list[float]:
        return trials.ranks(lambda query, among: table[query, among])

    return {view: ranks(vector_distances(vectors, vectors, rows, view_weights(view))) for view in VIEWS}


def measure_specs(trials: Trials, specs: Sequence[Spec]) -> dict[str, list[float]]:
    tiny = [reduced(pixels, COLUMN_AREA) for pixels in trials.pictures]
    results: dict[str, list[float]] = {}
    for space in dict.fromkeys(spec.space for spec in specs):
        colors = [Colors.of(pixels, SPACES[space]) for pixels in tiny]
        for feature in dict.fromkeys(spec.feature for spec in specs if spec.space == space):
            rows = np.array([FEATURE_KINDS[feature].describe(one) for one in colors], np.float32)
            results |= _measure_column(trials, rows, [spec for spec in specs if spec[:2] == (space, feature)])
    return results


def _measure_column(trials: Trials, rows: Floats, specs: Sequence[Spec]) -> Iterable[tuple[str, list[float]]]:
    column = Column.fit(specs[0], rows[: trials.stored])
    codes = np.array([column.encode(row) for row in rows])
    for spec in specs:
        yield str(spec), _ranks(trials, column.placing(spec.measure)(codes), spec.measure)


def _ranks(trials: Trials, points: Floats, measure: str) -> list[float]:
    return trials.ranks(lambda query, among: MEASURES[measure].distance(points[query], points[among]))
