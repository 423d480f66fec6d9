"""One collection as this replica reaches it. Each question goes to all shards concerned, and the answers are merged."""

import sys
from collections import ChainMap, Counter
from collections.abc import Callable, Collection, Iterable, MutableMapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from coloseek.errors import NotFoundError, UnavailableError
from coloseek.query.examples import Example
from coloseek.types.labels import Label, LabelCount
from coloseek.types.vectors import VectorSpace, space_named
from coloseek.v1.shard_service_pb2 import AskRequest
from coloseek.wire.records import fill, from_wire
from coloseek_engine.arrays import Arrays, Floats, Pixels, unpack
from coloseek_engine.channels.vectors.column import VectorColumn
from coloseek_engine.deadline import Deadline
from coloseek_engine.feedback.lessons import Lesson
from coloseek_engine.imaging.decode import Photo, decode_drawing, read_example, read_photo
from coloseek_engine.imaging.page import Size
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.model import Model
from coloseek_engine.search.compiler import OutOfTimeError
from coloseek_engine.search.labels import LabelIndex
from coloseek_engine.search.requests import Answer, Request, id_hashes, merged
from coloseek_services.catalog.collections import shard_of
from coloseek_services.catalog.models import network_of
from coloseek_services.query.cluster import questions
from coloseek_services.query.cluster.admission import Admission
from coloseek_services.query.cluster.examples import decode_upload, example_key, packed_example
from coloseek_services.query.cluster.peers import Asking, Peers
from coloseek_services.query.cluster.questions import Held, Question, Reply
from coloseek_services.query.snapshots.generation import Generation
from coloseek_services.query.snapshots.working_copies import WorkingCopies, WorkingCopy
from coloseek_services.runtime import metrics
from coloseek_services.runtime.sandbox import Sandbox

_Read = TypeVar("_Read")


class ModelReplacedError(UnavailableError):
    """Another shard has gone over to a newer model, whose scores do not compare with ours."""

    def __init__(self, model: int) -> None:
        super().__init__("the collection's model has just been replaced; try again")
        self.model = model


@dataclass(frozen=True, slots=True)
class Replica:
    """What all calls of one process share."""

    sandbox: Sandbox
    admission: Admission
    peers: Peers
    copies: WorkingCopies


@dataclass(frozen=True)
class Corpus:
    """The engine's `Corpus` and `Sources`, whose protocols say what each method gives."""

    replica: Replica
    name: str  # as the caller gave it
    generation: Generation  # of this replica's own shards
    deadline: Deadline  # when to stop working and reply
    ends: Deadline  # when to stop waiting for other replicas
    allow_stale: bool = False
    min_generation: int = 0
    seen_examples: MutableMapping[str, bytes] = field(default_factory=dict)  # by `example_key`

    @property
    def model(self) -> Model | None:
        return self.generation.model

    def search(self, request: Request, lesson: Lesson | None = None) -> Answer:
        return self.hits(questions.SearchQuestion(request, lesson), request.allow_partial, request.top)

    def hits(self, question: Question[Answer], allow_partial: bool, top: int = sys.maxsize) -> Answer:
        answers, missing = self.gather(question, None, allow_partial)
        answer = merged(answers, top)
        return replace(answer, missing_shards=missing, stock=None) if missing else answer

    def ask(self, question: Question[Reply], ids: Iterable[str] | None = None) -> list[Reply]:
        """The replies of all shards, or of those that would hold these images."""
        return self.gather(question, ids)[0]

    def features(self, ids: Iterable[str]) -> dict[str, Arrays]:
        listed, found = tuple(ids), dict[str, Arrays]()
        for reply in self.ask(questions.FeaturesQuestion(listed), listed):
            columns = unpack(reply.columns)
            found |= {key: {name: it[row] for name, it in columns.items()} for row, key in enumerate(reply.ids)}
        return found

    def labels(self, ids: Iterable[str]) -> dict[str, Sequence[Label]]:
        listed = tuple(ids)
        return {it.id: it.labels for reply in self.ask(questions.LabelsQuestion(listed), listed) for it in reply.images}

    def labelled(self, per_label: int, *, spread: bool = False) -> dict[str, Sequence[Label]]:
        images = [it for reply in self.ask(questions.LabelledQuestion(per_label, spread)) for it in reply.images]
        found: dict[str, Sequence[Label]] = {}
        counts = Counter[str]()
        for at in id_hashes(image.id for image in images).argsort():
            if labels := [label for label in images[at].labels if counts[label.name] < per_label]:
                found[images[at].id] = labels
                counts.update({label.name for label in labels})
        return found

    def label_counts(self) -> list[LabelCount]:
        images, spread = Counter[str](), Counter[str]()
        for count in (it for reply in self.ask(questions.CountsQuestion()) for it in reply.labels):
            images[count.name] += count.images
            spread[count.name] += count.spread
        return [LabelCount(it, images[it], spread[it]) for it in sorted(images, key=lambda name: name.split("/"))]

    def label_indexes(self) -> list[LabelIndex]:
        return self.generation.label_indexes()

    def vector_space(self, name: str) -> VectorSpace:
        return space_named(name, self.generation.collection.vectors)

    def vector_columns(self, name: str) -> list[VectorColumn | None]:
        return [part.vectors.get(name) for part in self.generation.parts]

    def vectors(self, name: str, ids: Iterable[str]) -> dict[str, Floats]:
        listed, found = tuple(ids), dict[str, Floats]()
        for reply in self.ask(questions.VectorsQuestion(name, listed), listed):
            if reply.ids:
                found |= zip(reply.ids, np.frombuffer(reply.values, "<f4").reshape(len(reply.ids), -1), strict=True)
        return found

    def picture(self, example: Example) -> Picture:
        return self._read(read_example, example)

    def photo(self, example: Example) -> Photo:
        return self._read(read_photo, example)

    def _read(self, read: Callable[[Example, Size | None], _Read], example: Example) -> _Read:
        if example.image_id:
            copy = self.working_copy(example.image_id)
            stored = replace(example, data=copy.data, page=0)
            size = copy.width, copy.height
            return decode_upload(self.replica.sandbox, read, stored, size) if example.mask else read(stored, size)
        return decode_upload(self.replica.sandbox, read, example, None)

    def drawing(self, data: bytes) -> Pixels:
        return decode_upload(self.replica.sandbox, decode_drawing, data)

    def seen(self, settings: str, picture: Picture) -> Arrays:
        key = example_key(settings, picture)
        self.seen_examples[key] = self.seen_examples.get(key) or packed_example(settings, picture)
        return unpack(self.seen_examples[key])

    def working_copy(self, image_id: str) -> WorkingCopy:
        """Raises the reason if the image is not searchable."""
        try:
            place = self.replica.copies.find(self.generation.collection.id, image_id)
        except UnavailableError:
            if (copy := self.ask(questions.CopyQuestion(image_id), [image_id])[0]).data:
                return copy
            raise NotFoundError(f"no searchable image has the id {image_id!r}") from None
        return self.replica.copies.read(place)

    def answer(self, question: Question[Reply], shards: Collection[int]) -> Reply:
        """From some of this replica's own shards."""
        with self.replica.admission.working(self.ends) if question.takes_turn else nullcontext():
            return question.answer(Held(self.generation, shards, self, self.replica.copies, self.deadline))

    def gather(
        self, question: Question[Reply], ids: Iterable[str] | None, allow_partial: bool = False
    ) -> tuple[list[Reply], tuple[int, ...]]:
        """The replies, and the shards that gave none."""
        collection, peers, count = self.generation.collection, self.replica.peers, self.generation.collection.shards
        shards = set(range(count)) if ids is None or count == 1 else {shard_of(image_id, count) for image_id in ids}
        own = {shard for shard in shards if peers.group.holds(collection.id, shard)}
        if own == shards or self.model is None:  # without a model every shard is empty
            return [self.answer(question, own)], ()
        ask = AskRequest(
            collection_id=collection.id,
            generation=collection.generation,
            model=self.generation.model_id,
            allow_stale=self.allow_stale,
            min_generation=self.min_generation,
        )
        fill(getattr(ask, question.field), question)
        if network_of(self.model.recipe):
            needed = dict[str, bytes]()  # the earlier searches of a batch had others
            looking = replace(self, seen_examples=ChainMap(needed, self.seen_examples))
            with suppress(OutOfTimeError), metrics.search_stage("examples"):
                question.look(looking, self.model, self.deadline)
            ask.seen.update(needed)
            self.seen_examples.update(needed)
        with closing(Asking(peers, ask, shards - own, self.ends)) as asking:
            replies = [self.answer(question, own)] if own else []
            self.replica.admission.step_aside()
            with metrics.search_stage("shards"):
                theirs = asking.answers()
        if newer := [reply.model for reply in theirs if reply.model != ask.model]:
            raise ModelReplacedError(max(newer))
        if (missing := tuple(sorted(asking.missing))) and not allow_partial:
            subject = f"shards {', '.join(map(str, missing))} are" if missing[1:] else f"shard {missing[0]} is"
            raise UnavailableError(
                f"{subject} missing ({asking.missing[missing[0]]}); `allow_partial` searches the others"
            )
        return replies + [from_wire(getattr(it, question.field), question.reply) for it in theirs], missing
