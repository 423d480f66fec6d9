"""What a replica is asked about the shards that it holds, be it by itself or by another.

A question and its reply have the fields of their messages in shard_service.proto, and travel only between processes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from heapq import nsmallest
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from coloseek.errors import DataLossError, NotFoundError, PreconditionError, UnavailableError, about
from coloseek.query.examples import Example
from coloseek.query.searches import Condition
from coloseek.query.tree import Query
from coloseek.types.facets import Facets
from coloseek.types.hits import Hit
from coloseek.types.labels import Label, LabelCount
from coloseek_engine.arrays import pack
from coloseek_engine.deadline import Deadline
from coloseek_engine.feedback.lessons import Lesson
from coloseek_engine.imaging.decode import Photo
from coloseek_engine.model import Model
from coloseek_engine.search.compiler import compile_query
from coloseek_engine.search.default_vector import whole_image_columns
from coloseek_engine.search.duplicates.prints import Candidate, Print
from coloseek_engine.search.duplicates.proposal import propose
from coloseek_engine.search.facets import MAX_VALUES, Counting, added_up
from coloseek_engine.search.identify.sighting import sight
from coloseek_engine.search.leaves import Sources, seen_by_network
from coloseek_engine.search.ranking import Ranking
from coloseek_engine.search.requests import Answer, Request
from coloseek_engine.search.shard import Shard, Task
from coloseek_services.query.snapshots.generation import Generation, stored_labels
from coloseek_services.query.snapshots.working_copies import Place, WorkingCopies, WorkingCopy
from coloseek_services.runtime import metrics

Reply = TypeVar("Reply")


class Pictures(Sources, Protocol):
    def photo(self, example: Example) -> Photo: ...

    def working_copy(self, image_id: str) -> WorkingCopy: ...


@dataclass(frozen=True)
class Held:
    """Some of a replica's own shards, and what it answers with."""

    generation: Generation
    shards: Collection[int]
    sources: Pictures
    copies: WorkingCopies
    deadline: Deadline

    @property
    def engine(self) -> Shard:
        among = self.generation.in_shards(self.shards)
        return Shard(self.generation, self.sources, self.deadline, among, metrics.search_stage)

    @property
    def asked(self) -> Generation:
        return replace(self.generation, parts=[it for it in self.generation.parts if it.entry.shard in self.shards])


class Question(Generic[Reply]):
    field: ClassVar[str]  # in AskRequest and in AskResponse
    reply: type[Reply]
    takes_turn = False  # only scoring does: the rest may be asked in the midst of that

    def answer(self, held: Held) -> Reply:
        raise NotImplementedError

    def look(self, sources: Pictures, model: Model, deadline: Deadline) -> None:
        """Asks `sources.seen` for all that `answer` will, so that one replica runs the network for the others."""


@dataclass(frozen=True)
class SearchQuestion(Question[Answer]):
    field, reply, takes_turn = "search", Answer, True
    request: Request
    lesson: Lesson | None = None

    def answer(self, held: Held) -> Answer:
        return held.engine.search(self.request, self.lesson.rank if self.lesson else Shard.rank)

    def look(self, sources: Pictures, model: Model, deadline: Deadline) -> None:
        if self.request.query is not None:
            compile_query(self.request.query, sources, model, deadline)
        for views in self.lesson.views if self.lesson else ():
            if views.look_alikes is not None:
                with about("a box that was judged wrong"):
                    compile_query(views.look_alikes, sources, model, deadline)


@dataclass(frozen=True)
class IdentifyQuestion(Question[Answer]):
    field, reply, takes_turn = "identify", Answer, True
    request: Request
    photo: Example

    def answer(self, held: Held) -> Answer:
        def stored(image_id: str) -> bytes | None:
            try:
                return held.sources.working_copy(image_id).data
            except (NotFoundError, PreconditionError):  # it has been deleted just now
                return None

        def rank(_: Shard, task: Task) -> Ranking:
            seen = seen_by_network(task.snapshot.model, photo.picture, held.sources)
            return sight(task.snapshot, photo, stored, task.allowed, self.request.min_score, held.deadline, seen)

        with metrics.search_stage("examples"):
            photo = held.sources.photo(self.photo)
        return held.engine.search(self.request, rank)

    def look(self, sources: Pictures, model: Model, deadline: Deadline) -> None:
        seen_by_network(model, sources.photo(self.photo).picture, sources)


@dataclass(frozen=True)
class SeedPrints:
    prints: list[Print]
    waiting: int
    total: int
    answer: Answer  # without hits


@dataclass(frozen=True)
class SeedsQuestion(Question[SeedPrints]):
    """The next images to check for copies."""

    field, reply = "seeds", SeedPrints
    request: Request
    check: tuple[str, ...] | None = None
    since: int = 0
    passed: int = 0
    count: int = 0

    def answer(self, held: Held) -> SeedPrints:
        generation, engine = held.generation, held.engine
        answer = engine.search(self.request, lambda *_: Ranking([], complete=True))
        if not (snapshot := generation.snapshot):
            return SeedPrints([], 0, 0, answer)
        wanted = replace(self.request, earlier=b"") if self.check is None else Request(only=self.check)
        due = engine.allowed(wanted, snapshot) & snapshot.live & (generation.arrivals > (self.since or -1))
        ahead = engine.allowed(Request(earlier=self.request.earlier), snapshot) & (generation.hashes > self.passed)
        rows = np.flatnonzero(due & ahead)
        first = rows[generation.hashes[rows].argpartition(self.count)[: self.count]] if self.count < len(rows) else rows
        return SeedPrints([generation.print_of(row) for row in first], len(rows), int(due.sum()), answer)


@dataclass(frozen=True)
class Candidates:
    candidates: list[Candidate]
    complete: bool


@dataclass(frozen=True)
class CandidatesQuestion(Question[Candidates]):
    """The images that may be copies of these."""

    field, reply, takes_turn = "candidates", Candidates, True
    request: Request
    images: tuple[Print, ...]

    def answer(self, held: Held) -> Candidates:
        generation, found = held.generation, list[Candidate]()
        if snapshot := generation.snapshot:
            allowed = held.engine.allowed(self.request, snapshot) & snapshot.live
            for position, image in enumerate(self.images):
                if held.deadline.has_passed():
                    return Candidates([], complete=False)
                others = allowed.copy()
                others[list(generation.rows_of([image.image_id]).values())] = False
                with metrics.search_stage("rank"):
                    proposed = propose(snapshot, others, image)
                found += [
                    Candidate(position, generation.print_of(it.row), it.pose.astype(np.float32), it.support)
                    for it in proposed
                ]
        return Candidates(found, complete=True)


@dataclass(frozen=True)
class Scores:
    hits: list[Hit]
    late_ids: list[str]
    generation: int


@dataclass(frozen=True)
class ScoreQuestion(Question[Scores]):
    field, reply, takes_turn = "score", Scores, True
    query: Query
    ids: tuple[str, ...]
    occurrences: bool

    def answer(self, held: Held) -> Scores:
        hits = held.engine.score(self.query, self.ids, self.occurrences)
        late = [image_id for image_id, hit in hits.items() if not hit]
        return Scores([hit for hit in hits.values() if hit], late, held.generation.number)

    def look(self, sources: Pictures, model: Model, deadline: Deadline) -> None:
        compile_query(self.query, sources, model, deadline)


@dataclass(frozen=True)
class FeatureRows:
    ids: list[str]
    columns: bytes


@dataclass(frozen=True)
class FeaturesQuestion(Question[FeatureRows]):
    field, reply = "features", FeatureRows
    ids: tuple[str, ...]

    def answer(self, held: Held) -> FeatureRows:
        generation, ids, blocks = held.asked, list[str](), []
        for part, rows in zip(generation.parts, generation.locate(self.ids), strict=True):
            if rows:
                ids += rows
                blocks.append({name: it[list(rows.values())] for name, it in whole_image_columns(part.segment).items()})
        return FeatureRows(
            ids, pack({name: np.concatenate([it[name] for it in blocks]) for name in blocks[0]} if ids else {})
        )


@dataclass(frozen=True)
class VectorRows:
    ids: list[str]
    values: bytes


@dataclass(frozen=True)
class VectorsQuestion(Question[VectorRows]):
    field, reply = "vectors", VectorRows
    name: str
    ids: tuple[str, ...]

    def answer(self, held: Held) -> VectorRows:
        found = {
            image_id: column.values[column.entry_of[row]].astype("<f4").tobytes()
            for part, rows in zip(held.asked.parts, held.asked.locate(self.ids), strict=True)
            for image_id, row in rows.items()
            if (column := part.vectors.get(self.name)) and column.entry_of[row] >= 0
        }
        return VectorRows(list(found), b"".join(found.values()))


@dataclass(frozen=True)
class LabelledImage:
    id: str
    labels: list[Label]


@dataclass(frozen=True)
class LabelledImages:
    images: list[LabelledImage]


@dataclass(frozen=True)
class LabelsQuestion(Question[LabelledImages]):
    field, reply = "labels", LabelledImages
    ids: tuple[str, ...]

    def answer(self, held: Held) -> LabelledImages:
        return _labels(held.asked, self.ids, spread=True)


@dataclass(frozen=True)
class ImageNotes:
    stored: dict[str, bytes]


@dataclass(frozen=True)
class NotesQuestion(Question[ImageNotes]):
    field, reply = "notes", ImageNotes
    ids: tuple[str, ...]

    def answer(self, held: Held) -> ImageNotes:
        return ImageNotes(_notes(held.asked, self.ids))


@dataclass(frozen=True)
class LabelledQuestion(Question[LabelledImages]):
    field, reply = "labelled", LabelledImages
    per_label: int
    spread: bool

    def answer(self, held: Held) -> LabelledImages:
        generation = held.asked
        chosen = defaultdict[str, list[tuple[int, str]]](list)
        for part, index in zip(generation.parts, generation.label_indexes(), strict=True):
            for name in index.names(part.live):
                found = index.entries(name, part.live)
                rows = np.unique(found["row"][found["own"] & (self.spread | ~found["spread"])])
                lowest = rows[part.images.hashes[rows].argsort()[: self.per_label]]
                chosen[name] += [(part.images.hashes[row], part.images.ids[row]) for row in lowest]
        ids = {image_id for found in chosen.values() for _, image_id in sorted(found)[: self.per_label]}
        return _labels(generation, ids, self.spread)


@dataclass(frozen=True)
class LabelCounts:
    labels: list[LabelCount]  # a name comes once for each segment


@dataclass(frozen=True)
class CountsQuestion(Question[LabelCounts]):
    field, reply = "label_counts", LabelCounts

    def answer(self, held: Held) -> LabelCounts:
        indexes = zip(held.asked.parts, held.asked.label_indexes(), strict=True)
        return LabelCounts([count for part, index in indexes for count in index.counts(part.live)])


@dataclass(frozen=True)
class FacetsQuestion(Question[Facets]):
    field, reply = "facets", Facets
    counting: Counting

    def answer(self, held: Held) -> Facets:
        indexes = zip(held.asked.parts, held.asked.metadata_indexes(), strict=True)
        return added_up([self.counting.of_segment(index, part.live) for part, index in indexes], MAX_VALUES)


@dataclass(frozen=True)
class PassingIds:
    ids: list[str]


@dataclass(frozen=True)
class PassingQuestion(Question[PassingIds]):
    field, reply = "passing", PassingIds
    where: tuple[Condition, ...]
    after: str
    top: int

    def answer(self, held: Held) -> PassingIds:
        ids = (
            part.images.ids[row]
            for part, index in zip(held.asked.parts, held.asked.metadata_indexes(), strict=True)
            for row in np.flatnonzero(part.live & index.passing(self.where)).tolist()
        )
        return PassingIds(nsmallest(self.top, (it for it in ids if it > self.after)))


@dataclass(frozen=True)
class CopyQuestion(Question[WorkingCopy]):
    """The reply has no data if the image is not searchable."""

    field, reply = "working_copy", WorkingCopy
    id: str

    def answer(self, held: Held) -> WorkingCopy:
        for part, rows in zip(held.generation.parts, held.generation.locate([self.id]), strict=True):
            for row in rows.values():
                try:
                    blob = part.images.copies[part.images.versions[row]]
                    return held.copies.read(Place(blob, *part.images.sizes[row].tolist()))
                except (KeyError, DataLossError):  # it has been moved since
                    raise UnavailableError("the catalog, which knows where this image lies, is down") from None
        return WorkingCopy(b"", 0, 0)


QUESTIONS: dict[str, type[Question[Any]]] = {it.field: it for it in Question.__subclasses__()}


def _labels(generation: Generation, ids: Iterable[str], spread: bool) -> LabelledImages:
    return LabelledImages(
        [
            LabelledImage(key, [it for it in stored_labels(data) if spread or not it.spread])
            for key, data in _notes(generation, ids).items()
        ]
    )


def _notes(generation: Generation, ids: Iterable[str]) -> dict[str, bytes]:
    parts = zip(generation.parts, generation.locate(ids), strict=True)
    return {key: part.notes.stored.get(row, b"") for part, rows in parts for key, row in rows.items()}
