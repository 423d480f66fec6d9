"""Whole-image likeness to one example or to a group of them (Worring and Gevers §5.2)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from coloseek.errors import InvalidInputError, PreconditionError
from coloseek.types.feature_specs import DEFAULT_SPECS, VIEWS, Spec, checked_feature, is_stored, parse_spec
from coloseek.types.needs import Needs
from coloseek_engine.arrays import Array, Arrays, Floats
from coloseek_engine.channels.features.advisor import advise
from coloseek_engine.channels.features.calibration import Calibration
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.channels.features.measures import MEASURES
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.features.registry import summarize_picture
from coloseek_engine.channels.features.table import FeatureTable, outlines
from coloseek_engine.channels.features.vectors import vector_distances, view_weights
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.matcher import Candidates, ScanningMatcher, best_rows
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot

_USUAL = Needs()
_NEARNESS = 4  # a group's distance is a mean of this negative power, in which the nearest examples count most
_REPULSION = 2  # an image that is nearer to the negative examples is pushed back by this power of how much nearer
_COLORLESS = 5  # an example that is less colorful has next to no hue
_LEAST_WEIGHT = 1e-30  # beside the greatest; a smaller one would round to 0
_TOUCHING = 1e-4  # of the distance that scores 0.5

_BLOCK = 1 << 16  # numbers compared at a time, to stay in the cache
_SPARE_SHARE, _SPARE_ROWS = 4, 100  # a graph knows only outlines, so it is asked for more rows than are wanted


def describe(model: FeatureModel, picture: Picture) -> Arrays:
    """The row that a picture would be stored as."""
    return model.encode(summarize_picture(picture, model.specs))


class SimilarMatcher(ScanningMatcher):
    """`rows` come from `describe` or from a feature table. An example of negative weight is one to stay away from.

    Without a `feature`, the advisor picks a stored one for the `needs`, and `note` says if another would be better.
    """

    def __init__(
        self,
        model: FeatureModel,
        rows: Sequence[Arrays],
        weights: Sequence[float],
        needs: Needs = _USUAL,
        feature: str | None = None,
    ) -> None:
        self._group = group = Group(rows, weights)
        if any(row["colorful"][0] < _COLORLESS for row in compress(group.rows, group.is_wanted)):
            needs = replace(needs, dark_or_white=True)  # or all gray pictures would be the same
        self.feature, self.note = _chosen(model, needs, feature)
        self.is_cheap = self.feature in (*VIEWS, *DEFAULT_SPECS)
        self._by = (
            ByVector(model, self.feature, group.rows)
            if self.feature in VIEWS
            else ByColumn(model, parse_spec(self.feature), group.rows)
        )

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        promise = np.zeros(len(allowed), np.float32)
        listed = allowed.copy()
        for segment, span in snapshot.spans():
            listed[span] = self.shortlist(segment[FEATURES], allowed[span], limit)
        promise[listed] = self.scan(snapshot, np.flatnonzero(listed))
        return best_rows(promise, listed, limit)

    def scan(self, snapshot: Snapshot, rows: Array) -> Floats:
        scores = np.empty(len(rows), np.float32)
        for segment, positions, own in snapshot.split(rows):
            scores[positions] = self.scores(segment[FEATURES], own)
        return scores

    def shortlist(self, table: FeatureTable, allowed: Array, limit: int) -> Array:
        """A mask of a table's allowed rows that may be among the `limit` best."""
        return self._by.shortlist(table, self._group.is_wanted, allowed, limit)

    def scores(self, table: FeatureTable, rows: Array) -> Floats:
        return self._group.scores(self._by.distances(table, rows), self._by.calibration)


class Group:
    """The examples whose weight is not 0, and how their distances make one score."""

    def __init__(self, rows: Sequence[Arrays], weights: Sequence[float]) -> None:
        shares = np.array(weights, np.float64)
        if not np.isfinite(shares).all() or not (shares > 0).any():
            raise InvalidInputError("similar needs finite weights, and an example whose weight is above 0")
        self.rows = list(compress(rows, shares))
        self._weights = (np.sign(shares) * np.maximum(abs(shares) / abs(shares).max(), _LEAST_WEIGHT))[shares != 0]
        self.is_wanted = self._weights > 0

    def scores(self, distances: Floats, calibration: Calibration) -> Floats:
        """From (examples, images) to (images,)."""
        if len(distances) == 1:
            return calibration.scores(distances[0])
        closeness = np.maximum(distances / calibration.sure, _TOUCHING) ** -_NEARNESS
        positive = self.is_wanted
        distance = _group_distance(closeness[positive], self._weights[positive])
        if not positive.all():
            away = _group_distance(closeness[~positive], -self._weights[~positive])
            strength = min(2, -self._weights.min() / self._weights.max())
            distance *= np.maximum(1, distance / away) ** float(_REPULSION * strength)
        return calibration.scores(distance * calibration.sure)


def _group_distance(closeness: Floats, weights: Floats) -> Floats:
    shares = (weights / weights.sum()).astype(np.float32)
    return (sum(share * row for share, row in zip(shares, closeness, strict=True)) + 1e-12) ** (-1 / _NEARNESS)


def _chosen(model: FeatureModel, needs: Needs, feature: str | None) -> tuple[str, str]:
    if feature:
        feature = checked_feature(feature)
        if not is_stored(feature, model.specs):
            raise PreconditionError(f"the collection does not store {feature} yet; {_how_to_add(feature)}")
        return feature, ""
    advice = advise(needs, model.specs)
    if not advice.missing:
        return advice.spec, ""
    return (
        advice.spec,
        f"similar used {advice.spec}, but {advice.missing} would do better; {_how_to_add(advice.missing)}",
    )


def _how_to_add(spec: str) -> str:
    return f"`coloseek features add {spec}` adds it"


class ByVector:
    def __init__(self, model: FeatureModel, view: str, examples: Sequence[Arrays]) -> None:
        self.calibration = model.views[view]
        self._queries = np.array([row["vector"] for row in examples])
        self._weights = view_weights(view)

    def distances(self, table: FeatureTable, rows: Array) -> Floats:
        """(examples, rows)"""
        return vector_distances(self._queries, table.vectors, rows, self._weights)

    def shortlist(self, table: FeatureTable, positive: Array, allowed: Array, limit: int) -> Array:
        return allowed


class ByColumn:
    def __init__(self, model: FeatureModel, spec: Spec, examples: Sequence[Arrays]) -> None:
        column = model.columns[spec.column]
        codes = np.array([row[spec.column] for row in examples])
        self.calibration = column.calibrations[spec.measure]
        self._spec = spec
        self._place = column.placing(spec.measure)
        self._queries = self._place(codes)
        self._outlines = np.multiply.outer(MEASURES[spec.measure].reaches, outlines(model, spec, codes))

    def distances(self, table: FeatureTable, rows: Array) -> Floats:
        codes, distance = table.columns[self._spec.column], MEASURES[self._spec.measure].distance
        distances = np.empty((len(self._queries), len(rows)), np.float32)
        step = _BLOCK // codes.shape[1]
        for start in range(0, len(rows), step):
            points = self._place(codes.take(rows[start : start + step], axis=0))
            distances[:, start : start + step] = [distance(query, points) for query in self._queries]
        return distances

    def shortlist(self, table: FeatureTable, positive: Array, allowed: Array, limit: int) -> Array:
        sought = np.concatenate(self._outlines[:, positive])
        return table.shortlist(self._spec, sought, allowed, _SPARE_SHARE * limit + _SPARE_ROWS)
