"""One collection as this replica reaches it, in all its shards."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from coloseek.arrays import Arrays
from coloseek.model.model import Model
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.image_pb2 import Image, Label
from coloseek.v1.query_pb2 import Condition
from coloseek_services.query.filtering import read_filters
from coloseek_services.query.generation import Generation


@dataclass(frozen=True)
class Corpus:
    name: str
    generation: Generation
    deadline: float
    search: Callable[[calls.SearchRequest], calls.SearchResponse]

    @property
    def model(self) -> Model | None:
        return self.generation.model

    def features(self, ids: Iterable[str]) -> dict[str, Arrays]:
        rows, found = self.generation.rows_of(ids), {}
        if snapshot := self.generation.snapshot:
            names = list(rows)
            for segment, positions, numbers in snapshot.split(np.array(list(rows.values()), np.intp)):
                found |= {names[at]: segment.features.row(int(row)) for at, row in zip(positions, numbers, strict=True)}
        return found

    def sample(
        self,
        count: int,
        where: Sequence[Condition] = (),
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
    ) -> tuple[list[str], int]:
        generation = self.generation
        if not (snapshot := generation.snapshot):
            return [], 0
        allowed = snapshot.live & ~generation.with_ids(exclude)
        if where:
            allowed &= generation.passing(read_filters(where))
        if only is not None:
            allowed &= generation.with_ids(only)
        rows = np.flatnonzero(allowed)
        return [snapshot.ids[row] for row in rows[generation.hashes[rows].argsort()[:count]]], len(rows)

    def labelled(self, per_label: int, *, spread: bool = False) -> dict[str, list[Label]]:
        found, counts = defaultdict(list), defaultdict(int)
        rows = [
            (part.images.hashes[row], part.images.ids[row], data)
            for part in self.generation.parts
            for row, data in part.notes.stored
            if part.live[row]
        ]
        for _, image_id, data in sorted(rows):
            for label in Image.FromString(data).labels:
                if (spread or not label.spread) and counts[label.name] < per_label:
                    counts[label.name] += 1
                    found[image_id].append(label)
        return dict(found)
