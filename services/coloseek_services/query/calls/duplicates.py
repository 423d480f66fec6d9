"""Answering FindDuplicates."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

import numpy as np

from coloseek.errors import InvalidInputError, NotFoundError, PreconditionError
from coloseek.limits import MAX_LISTED_IDS, MAX_TOP, check_image_bytes, check_limit
from coloseek.v1 import duplicates_pb2 as messages
from coloseek.wire.records import from_wire, to_wire
from coloseek_engine.arrays import Pixels
from coloseek_engine.channels.thumbnail.channel import make_thumbnail
from coloseek_engine.imaging.decode import make_working_copy, read_working_copy
from coloseek_engine.search.compiler import OutOfTimeError
from coloseek_engine.search.duplicates.prints import Candidate, Print
from coloseek_engine.search.duplicates.sweep import Page, Progress, Seeds, check_new, sweep
from coloseek_engine.search.mistakes import Mistakes, find_mistakes
from coloseek_engine.search.requests import ID_HASH, Answer, Request, checked_request, id_hashes, merged
from coloseek_services.query.calls import paging
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.cluster.examples import decode_upload
from coloseek_services.query.cluster.questions import CandidatesQuestion, Question, Reply, SeedsQuestion

_PAGE_SIZE, _MOST_GATHERED = 200, 5_000_000


def find_duplicates(message: messages.FindDuplicatesRequest, corpus: Corpus) -> messages.FindDuplicatesResponse:
    unused = {"query": None, "top": 1, "min_score": 0.0, "occurrences": False, "earlier": b""}
    request = checked_request(from_wire(message, Request, **unused))
    check = None
    since = message.since_generation
    _check(message, corpus)
    if message.HasField("check"):
        check = frozenset(message.check.ids)
    subject = messages.FindDuplicatesRequest(where=message.where, check=message.check, since_generation=since)
    hashes = np.frombuffer(paging.earlier_hits(corpus.name, subject, message.page_token, _MOST_GATHERED), ID_HASH)
    progress = Progress(int(hashes[0]), set(hashes[1:].tolist())) if len(hashes) else Progress()
    shards = _Shards(corpus, request, progress, check, since)

    def is_wanted(image: Print) -> bool:
        return image.image_id in check if check else not since or image.generation > since

    if message.image:
        page = shards.check_upload(message.image)
    else:
        page = sweep(shards, progress, message.page_size or _PAGE_SIZE, is_wanted, corpus.deadline)
    if check and page.total < len(check) and not message.page_token:
        for image_id in sorted(check):  # which raises the reason
            corpus.replica.copies.find(corpus.generation.collection.id, image_id)
    hashes = np.array([progress.passed, *sorted(progress.gathered)], ID_HASH)
    mistakes = find_mistakes(request, shards.said.stock) if shards.said.stock and not shards.missing else Mistakes()
    return messages.FindDuplicatesResponse(
        groups=[to_wire(it, messages.DuplicateGroup) for it in page.groups],
        next_page_token=paging.next_token(corpus.name, subject, hashes.tobytes()) if page.checked < page.total else "",
        checked=page.checked,
        total=page.total,
        complete=page.complete,
        generation=shards.generation,
        missing_shards=sorted(shards.missing),
        unknown_keys=mistakes.unknown_keys,
        notes=mistakes.notes,
    )


def _check(message: messages.FindDuplicatesRequest, corpus: Corpus) -> None:
    if bool(message.image) + message.HasField("check") + bool(message.since_generation) > 1:
        raise InvalidInputError("check either a new image, some stored ones, or those since a generation")
    check_image_bytes(len(message.image))
    check_limit(len(message.check.ids), MAX_LISTED_IDS, "ids to check")
    check_limit(message.page_size, MAX_TOP, "images on one page")
    if not 0 <= message.since_generation <= (now := corpus.generation.collection.generation):
        raise InvalidInputError(f"there is no generation {message.since_generation}; the collection is at {now}")


@dataclass
class _Shards:
    """The engine's `Shards`."""

    corpus: Corpus
    request: Request
    progress: Progress
    check: frozenset[str] | None
    since: int
    upload: Pixels | None = None
    said: Answer = field(default_factory=Answer)  # of the filter
    missing: set[int] = field(default_factory=set)
    _oldest: int | None = None

    @property
    def generation(self) -> int:
        """The one that all shards had reached before any image was checked."""
        return self._oldest or self.corpus.generation.number

    def check_upload(self, data: bytes) -> Page:
        copy = decode_upload(
            self.corpus.replica.sandbox, make_working_copy, data, self.corpus.generation.collection.detail
        )
        self.upload = copy.picture.planes
        thumbnail = make_thumbnail(copy.picture).tobytes()
        self.seeds(0)
        return check_new(
            self, Print("", copy.original_width, copy.original_height, len(data), thumbnail), self.corpus.deadline
        )

    def seeds(self, count: int) -> Seeds:
        check = None if self.check is None else tuple(self.check)
        replies = self._ask(SeedsQuestion(self._narrowed(), check, self.since, self.progress.passed, count))
        self.said = merged([it.answer for it in replies], 0)
        self._oldest = self._oldest or self.said.generation
        prints = [image for it in replies for image in it.prints]
        order = id_hashes(it.image_id for it in prints).argsort()[:count]
        return Seeds([prints[at] for at in order], sum(it.waiting for it in replies), sum(it.total for it in replies))

    def candidates(
        self, images: Sequence[Print], without: Collection[str] = (), among: Collection[str] | None = None
    ) -> list[Candidate]:
        request = self._narrowed(without) if among is None else Request(only=tuple(among))
        replies = self._ask(CandidatesQuestion(request, tuple(images)))
        if not all(it.complete for it in replies):
            raise OutOfTimeError
        return [candidate for it in replies for candidate in it.candidates]

    def planes(self, image_id: str) -> Pixels | None:
        try:
            return read_working_copy(self.corpus.working_copy(image_id).data).planes if image_id else self.upload
        except (NotFoundError, PreconditionError):  # it has been deleted just now
            return None

    def turn(self) -> AbstractContextManager[None]:
        return self.corpus.replica.admission.working(self.corpus.ends)

    def _narrowed(self, without: Collection[str] = ()) -> Request:
        gathered = np.fromiter(self.progress.gathered, ID_HASH)
        return replace(self.request, earlier=gathered.tobytes() + id_hashes(without).tobytes())

    def _ask(self, question: Question[Reply]) -> list[Reply]:
        replies, missing = self.corpus.gather(question, None, self.request.allow_partial)
        self.missing.update(missing)
        return replies
