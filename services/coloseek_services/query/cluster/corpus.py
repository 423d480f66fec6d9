"""One collection as this replica reaches it. Each question goes to all shards concerned, and the answers are merged."""

from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass

from coloseek.errors import NotFoundError, UnavailableError
from coloseek.limits import DEFAULT_TOP
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.image_pb2 import Label, LabelCount
from coloseek.v1.query_pb2 import Ids
from coloseek.v1.shard_service_pb2 import AskRequest, AskResponse, Labelled
from coloseek_engine.arrays import Arrays, unpack
from coloseek_engine.deadline import Deadline
from coloseek_engine.model import Model
from coloseek_services.catalog.collections import shard_of
from coloseek_services.query import paging
from coloseek_services.query.calls.admission import Admission
from coloseek_services.query.cluster import answers, merging
from coloseek_services.query.cluster.asking import Asking
from coloseek_services.query.cluster.peers import Peers
from coloseek_services.query.examples import ExampleReader
from coloseek_services.query.snapshots.generation import Generation
from coloseek_services.query.snapshots.working_copies import WorkingCopies, WorkingCopy
from coloseek_services.runtime import metrics
from coloseek_services.runtime.sandbox import Sandbox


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
    replica: Replica
    name: str  # as the caller gave it
    generation: Generation  # of this replica's own shards
    deadline: Deadline  # when to stop working and reply
    ends: Deadline  # when to stop waiting for other replicas
    allow_stale: bool = False

    @property
    def model(self) -> Model | None:
        return self.generation.model

    @property
    def reader(self) -> ExampleReader:
        return ExampleReader(self.replica.sandbox, self)

    def search(self, request: calls.SearchRequest) -> calls.SearchResponse:
        """A plain ranking."""
        ask = AskRequest(search=request)
        ask.search.collection = self.name
        earlier = paging.earlier_hits(self.name, request)
        replies, missing = self._gather(ask, self._all_shards, request.allow_partial)
        reply, more = merging.best_hits([it.ranking for it in replies], request.top or DEFAULT_TOP)
        reply.model = self.generation.model_id
        reply.generation = min((it.ranking.response.generation for it in replies), default=self.generation.number)
        if missing:
            reply.missing_shards.extend(missing)
            reply.ClearField("unknown_keys")
        if more:
            reply.next_page_token = paging.next_token(self.name, request, earlier, (hit.image_id for hit in reply.hits))
        return reply

    def score(self, request: calls.ScoreRequest) -> list[calls.ScoreResponse]:
        """Between them, the replies have a result for each id that is searchable."""
        return [it.scores for it in self._gather(AskRequest(score=request), self._shards_of(request.ids))[0]]

    def features(self, ids: Iterable[str]) -> dict[str, Arrays]:
        """The stored features of those that are searchable."""
        ask, found = AskRequest(features=Ids(ids=ids)), {}
        for reply in self._gather(ask, self._shards_of(ask.features.ids))[0]:
            columns = unpack(reply.features.columns)
            for row, image_id in enumerate(reply.features.ids):
                found[image_id] = {name: column[row] for name, column in columns.items()}
        return found

    def labels(self, ids: Iterable[str]) -> dict[str, list[Label]]:
        """Of those that are searchable."""
        ask = AskRequest(labels=Ids(ids=ids))
        replies, _ = self._gather(ask, self._shards_of(ask.labels.ids))
        return {image.id: list(image.labels) for reply in replies for image in reply.images.images}

    def labelled(self, per_label: int, *, spread: bool = False) -> dict[str, list[Label]]:
        """Of each name, the `per_label` images of lowest hash, with the labels for which they were chosen."""
        replies, _ = self._gather(AskRequest(labelled=Labelled(per_label=per_label, spread=spread)), self._all_shards)
        return merging.lowest_labelled([image for reply in replies for image in reply.images.images], per_label)

    def label_counts(self) -> list[LabelCount]:
        replies, _ = self._gather(AskRequest(label_counts=calls.ListLabelsRequest()), self._all_shards)
        return merging.summed(count for reply in replies for count in reply.label_counts.labels)

    def working_copy(self, image_id: str) -> WorkingCopy:
        """Raises the reason if the image is not searchable."""
        try:
            place = self.replica.copies.find(self.generation.collection.id, image_id)
        except UnavailableError:
            replies, _ = self._gather(AskRequest(working_copy=image_id), self._shards_of([image_id]))
            for image in replies[0].images.images:
                return WorkingCopy(image.working_copy, image.width, image.height)
            raise NotFoundError(f"no searchable image has the id {image_id!r}") from None
        return self.replica.copies.read(place)

    def answer(self, ask: AskRequest) -> AskResponse:
        """From this replica's own shards. Only scoring takes a turn: the rest may be asked in the midst of that."""
        match question := ask.WhichOneof("question"):
            case "search" | "score":
                with self.replica.admission.working(self.ends):
                    work = answers.rank if question == "search" else answers.score
                    return work(self.generation, ask, self.reader, self.deadline)
            case "working_copy":
                return answers.working_copy(self.generation, ask, self.replica.copies)
        return answers.look_up(self.generation, ask)

    @property
    def _all_shards(self) -> range:
        return range(self.generation.collection.shards)

    def _shards_of(self, ids: Iterable[str]) -> Collection[int]:
        count = self.generation.collection.shards
        return self._all_shards if count == 1 else {shard_of(image_id, count) for image_id in ids}

    def _gather(
        self, ask: AskRequest, shards: Collection[int], allow_partial: bool = False
    ) -> tuple[list[AskResponse], list[int]]:
        """The answers, and the shards that gave none."""
        collection, peers = self.generation.collection, self.replica.peers
        own = [shard for shard in shards if peers.group.holds(collection.id, shard)]
        if len(own) == len(shards) or self.model is None:  # without a model every shard is empty
            ask.shards[:] = own
            return [self.answer(ask)], []
        ask.collection_id, ask.generation, ask.model = collection.id, collection.generation, self.generation.model_id
        ask.allow_stale = self.allow_stale
        with closing(Asking(peers, ask, set(shards).difference(own), self.ends)) as asking:
            ask.shards[:] = own
            replies = [self.answer(ask)] if own else []
            self.replica.admission.step_aside()
            with metrics.search_stage("shards"):
                theirs = asking.answers()
        if newer := [reply.model for reply in theirs if reply.model != ask.model]:
            raise ModelReplacedError(max(newer))
        if asking.missing and not allow_partial:
            raise merging.missing_error(asking.missing)
        return replies + theirs, sorted(asking.missing)
