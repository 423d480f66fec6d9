"""Counting the values of metadata. Each segment is counted alone, and the counts of segments and shards add up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

import numpy as np

from coloseek.limits import MAX_CONDITION_VALUES
from coloseek.query.searches import Condition
from coloseek.types.facets import Facet, Facets, FacetValue
from coloseek_engine.search.filters import Column, MetadataIndex
from coloseek_engine.segment import RowMask

MAX_VALUES = MAX_CONDITION_VALUES  # of one key in one segment or shard; beyond it, the counts of rare values fall short
_TYPES = {"text": "text", "a number": "number", "true or false": "flag", "a time": "time"}


@dataclass(frozen=True)
class Counting:
    where: tuple[Condition, ...] = ()
    keys: tuple[str, ...] = ()  # every key if empty
    containing: str = ""

    def of_segment(self, index: MetadataIndex, live: RowMask) -> Facets:
        passing = {
            key: index.passing([it for it in self.where if it.key == key]) for key in {it.key for it in self.where}
        }

        def allowed(without: str | None) -> RowMask:
            return np.asarray(np.all([live, *(mask for key, mask in passing.items() if key != without)], axis=0))

        facets = [
            facet
            for (key, kind), column in index.columns.items()
            if not self.keys or key in self.keys
            for facet in self._facet(key, _TYPES[kind], column, allowed(key))
        ]
        return Facets(int(allowed(None).sum()), facets)

    def _facet(self, key: str, kind: str, column: Column, allowed: RowMask) -> Iterator[Facet]:
        counted = allowed[column.owners]
        if not counted.any():
            return
        counts = np.add.reduceat(counted, column.starts, dtype=np.int64)
        wanted = self.containing.casefold()
        found = [(column.values[at], n) for at, n in zip(column.starts.tolist(), counts.tolist(), strict=True) if n]
        ends = (found[0][0], found[-1][0]) if kind in ("number", "time") else ()
        if kind == "time" or wanted:
            found = [it for it in found if kind == "text" and wanted in it[0].casefold()]
        images = len(np.unique(column.owners[counted]))
        yield Facet(key, kind, images, _commonest(found, MAX_VALUES), len(found) > MAX_VALUES, *ends)


def added_up(parts: Sequence[Facets], top: int) -> Facets:
    """The parts count different images."""
    alike = defaultdict(list)
    for facet in (it for part in parts for it in part.facets):
        alike[facet.key, facet.type].append(facet)
    return Facets(sum(part.images for part in parts), [_sum(alike[name], top) for name in sorted(alike)])


def _sum(facets: Sequence[Facet], top: int) -> Facet:
    counts = Counter[Any]()
    for one in (it for facet in facets for it in facet.values):
        counts[one.value] += one.images
    ends: list[Any] = [end for it in facets for end in (it.lowest, it.highest) if end is not None]
    return Facet(
        facets[0].key,
        facets[0].type,
        sum(it.images for it in facets),
        _commonest(counts.items(), top),
        len(counts) > top or any(it.more for it in facets),
        min(ends, default=None),
        max(ends, default=None),
    )


def _commonest(counts: Iterable[tuple[Any, int]], top: int) -> list[FacetValue]:
    return [FacetValue(*it) for it in nsmallest(top, counts, key=lambda it: (-it[1], it[0]))]
