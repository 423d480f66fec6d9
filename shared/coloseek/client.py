"""The Python client of the query service."""

import copy
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from google.protobuf.duration_pb2 import Duration

from coloseek import wire, wire_queries
from coloseek.connection import Connection, PathLike, Tls
from coloseek.errors import ColoSeekError, DeadlineExceededError, UnavailableError
from coloseek.limits import MAX_BATCH_ITEMS
from coloseek.pattern_training import DEFAULT_TRAINING, PatternTraining
from coloseek.query.builders import example
from coloseek.query.filters import Where
from coloseek.query.tree import Example, Query
from coloseek.reading import ImageFile
from coloseek.uploads import upload_batches
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.query_service_pb2_grpc import QueryServiceStub
from coloseek.values import (
    Collection,
    CollectionStatus,
    ImageState,
    ImageUpdate,
    ItemResult,
    NewImage,
    ScoreResult,
    Search,
    SearchResult,
    StoredImage,
    Verification,
    WriteResult,
)

if TYPE_CHECKING:
    from coloseek.inspection import BackProjection, Components, ImageInspection

Item = TypeVar("Item")

_WAIT_STEP = Duration(nanos=500_000_000)
_STUCK_SECONDS = 30.0  # how long background work may keep failing before `wait` gives up
_WORKING_COPIES_PER_CALL = 32


class Client:
    """Calls one collection of a server. It may be shared between threads; close it, or use it in a `with` block.

    A token is sent to another machine only over TLS, unless `tls` is False. A call may take `timeout` seconds.
    While the server restarts or is too busy, calls that are safe to repeat are tried for `retry_for` seconds.
    """

    def __init__(
        self,
        address: str = "localhost:50051",
        collection: str = "default",
        *,
        token: str | None = None,
        tls: Tls | bool | None = None,
        timeout: float | None = 300.0,
        retry_for: float = 60.0,
    ) -> None:
        self.collection = wire.text_to_wire(collection, "a collection's name")
        connection = Connection(address, token, tls, retry_for)
        self._call, self._timeout = connection.call, timeout
        self._stub = QueryServiceStub(connection.channel)
        self._owner: Client | None = None
        self._resources = ExitStack()
        self._resources.callback(connection.channel.close)

    @classmethod
    def local(cls, data: PathLike, collection: str = "default", *, create: bool = True) -> Self:
        """Work on a data folder: through the server that runs on it, or else one that lasts as long as its clients."""
        from coloseek.local import local_server  # POSIX only, unlike the rest of the client

        with ExitStack() as resources:
            address = resources.enter_context(local_server(Path(data), create))
            client = cls(address, collection, timeout=None)
            resources.push(client._resources)
            client._resources = resources.pop_all()
        return client

    def using(self, collection: str) -> Self:
        """A client for another collection on the same connection, which stays this client's to close."""
        other = copy.copy(self)
        other.collection, other._resources = wire.text_to_wire(collection, "a collection's name"), ExitStack()
        other._owner = self  # were it collected, its local server would stop
        return other

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def search(
        self,
        query: Query | str,
        top: int = 10,
        *,
        where: Where | None = None,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        min_score: float = 0.0,
        page_token: str = "",
        occurrences: bool = False,
        min_generation: int = 0,
        timeout: float | None = None,
    ) -> SearchResult:
        """The best hits, one per image. With a `timeout`, the server stops early rather than miss it.

        `where` filters by metadata, and `only` and `exclude` by id. Query text is read as `coloseek.parse` does.
        """
        search = Search(
            query,
            top,
            where=where,
            only=only,
            exclude=exclude,
            min_score=min_score,
            page_token=page_token,
            occurrences=occurrences,
            min_generation=min_generation,
        )
        request = wire_queries.search_to_wire(self.collection, search)
        return wire_queries.search_result_from_wire(self._call(self._stub.Search, request, self._limit(timeout)))

    def batch_search(
        self, searches: Iterable[Search | Query | str], *, timeout: float | None = None
    ) -> list[SearchResult | ColoSeekError]:
        """Several searches of one generation in one call. One that the server refuses gets an error in its place."""
        request = wire_queries.batch_to_wire(self.collection, searches)
        return wire_queries.batch_from_wire(self._call(self._stub.BatchSearch, request, self._limit(timeout)))

    def score(
        self,
        query: Query | str,
        ids: Iterable[str],
        *,
        occurrences: bool = False,
        min_generation: int = 0,
        timeout: float | None = None,
    ) -> ScoreResult:
        """Score your own candidates, as `search` would."""
        request = wire_queries.score_to_wire(self.collection, query, ids, occurrences, min_generation)
        return wire_queries.score_result_from_wire(self._call(self._stub.Score, request, self._limit(timeout)))

    def _limit(self, timeout: float | None) -> float | None:
        return self._timeout if timeout is None else timeout

    def back_project(self, pattern: Query | str) -> "BackProjection":
        """The picture that a `pattern(...)` searches for, and the examples that it rejects."""
        from coloseek.inspection import BackProjection

        request = calls.BackProjectRequest(collection=self.collection, pattern=wire_queries.pattern_to_wire(pattern))
        return BackProjection.from_wire(self._call(self._stub.BackProject, request, self._timeout))

    def inspect_image(self, image: ImageFile | Example) -> "ImageInspection":
        """An image's saliency maps, and the windows that this collection would keep of it."""
        from coloseek.inspection import ImageInspection

        message = wire_queries.example_to_wire(image if isinstance(image, Example) else example(image))
        request = calls.InspectImageRequest(collection=self.collection, image=message)
        return ImageInspection.from_wire(self._call(self._stub.InspectImage, request, self._timeout))

    def inspect_model(self) -> dict[str, "Components"]:
        """The eigenwindows and eigenvalues behind "like" and behind "pattern"."""
        from coloseek.inspection import components_from_wire

        request = calls.InspectModelRequest(collection=self.collection)
        return components_from_wire(self._call(self._stub.InspectModel, request, self._timeout))

    def add(
        self,
        images: Mapping[str, ImageFile] | Iterable[NewImage],
        *,
        wait: bool = False,
        replace_other_sources: bool = False,
        request_id: str | None = None,
    ) -> WriteResult:
        """Add or replace any number of images, creating the collection if need be. Each gets its own result.

        On return they are safely stored. With `wait` they are also searchable, or their results say why not.
        The further pages of a TIFF become images of their own, "ID#2" and so on.
        """
        if isinstance(images, Mapping):
            images = [NewImage(image_id, file) for image_id, file in images.items()]
        items: list[ItemResult] = []
        generation = 0
        for batch, batch_id in zip(upload_batches(images), _request_ids(request_id), strict=False):
            request = calls.AddImagesRequest(
                collection=self.collection,
                images=[upload for upload in batch if not isinstance(upload, ItemResult)],
                request_id=batch_id,
                create_collection=True,
                replace_other_sources=replace_other_sources,
            )
            reply = self._call(self._stub.AddImages, request, self._timeout)
            answers, generation = map(wire.item_from_wire, reply.results), reply.generation
            items += [upload if isinstance(upload, ItemResult) else next(answers) for upload in batch]
        return self._once_indexed(items, generation) if wait else WriteResult(items, generation)

    def _once_indexed(self, items: list[ItemResult], generation: int) -> WriteResult:
        accepted = [item for item in items if not item.error]
        if not accepted:
            return WriteResult(items, generation)
        status = self.wait(version=max(item.version for item in accepted))
        stored = self.get(item.id for item in accepted).values() if status.failed else ()
        errors = {image.version: image.error for image in stored}
        return WriteResult([replace(it, error=it.error or errors.get(it.version)) for it in items], status.generation)

    def update(self, updates: Iterable[ImageUpdate], *, request_id: str | None = None) -> WriteResult:
        """Change metadata without extracting again."""
        requests = (
            calls.UpdateImagesRequest(collection=self.collection, updates=batch, request_id=batch_id)
            for batch, batch_id in zip(
                _batches(map(wire.update_to_wire, updates)), _request_ids(request_id), strict=False
            )
        )
        return _joined(self._call(self._stub.UpdateImages, request, self._timeout) for request in requests)

    def delete(self, ids: Iterable[str], *, request_id: str | None = None) -> WriteResult:
        """Remove images at once. An unknown id is no error: its result says that it had not `existed`."""
        requests = (
            calls.DeleteImagesRequest(collection=self.collection, ids=batch, request_id=batch_id)
            for batch, batch_id in zip(_batches(wire.ids_to_wire(ids)), _request_ids(request_id), strict=False)
        )
        return _joined(self._call(self._stub.DeleteImages, request, self._timeout) for request in requests)

    def get(self, ids: Iterable[str], *, working_copy: bool = False) -> dict[str, StoredImage]:
        """The stored images among these ids."""
        found = {}
        for batch in _batches(wire.ids_to_wire(ids), _WORKING_COPIES_PER_CALL if working_copy else MAX_BATCH_ITEMS):
            request = calls.GetImagesRequest(collection=self.collection, ids=batch, include_working_copy=working_copy)
            for image in self._call(self._stub.GetImages, request, self._timeout).images:
                found[image.id] = wire.image_from_wire(image)
        return found

    def list_images(self, state: ImageState | None = None) -> Iterator[StoredImage]:
        """All images, or those in one state, in the order of their ids."""
        request = calls.ListImagesRequest(collection=self.collection)
        if state:
            request.state = wire.IMAGE_STATES[state]
        while True:
            reply = self._call(self._stub.ListImages, request, self._timeout)
            yield from map(wire.image_from_wire, reply.images)
            if not reply.next_page_token:
                return
            request.page_token = reply.next_page_token

    def wait(
        self,
        *,
        version: int = 0,
        settled: bool = False,
        timeout: float | None = None,
        on_progress: Callable[[CollectionStatus], object] | None = None,
    ) -> CollectionStatus:
        """Return when every write up to `version`, or else so far, is searchable or has failed.

        With `settled`, also wait until no training, rebuilding or merging is left to do.
        """
        version = version or self.describe().status.version
        request = calls.WaitRequest(collection=self.collection, version=version, settled=settled, timeout=_WAIT_STEP)
        start = last_healthy = time.monotonic()
        while True:
            reply = self._call(self._stub.Wait, request, self._timeout)
            status, now = wire.status_from_wire(reply.status), time.monotonic()
            if on_progress:
                on_progress(status)
            if reply.done:
                return status
            if not status.problems:
                last_healthy = now
            elif now - last_healthy > _STUCK_SECONDS:
                raise UnavailableError(f"the images are stored, but the server is stuck: {status.problems[0]}")
            if timeout is not None and now - start >= timeout:
                raise DeadlineExceededError(f"still indexing after {timeout:g} s, with {status.pending} images pending")

    def retry(self, ids: Iterable[str] | None = None) -> int:
        """Make failed images pending again: these, or else all. Returns how many."""
        batches: Iterable[list[str]] = [[]] if ids is None else _batches(wire.ids_to_wire(ids))
        requests = (calls.RetryImagesRequest(collection=self.collection, ids=batch) for batch in batches)
        replies = (self._call(self._stub.RetryImages, request, self._timeout, repeatable=False) for request in requests)
        return sum(reply.retried for reply in replies)

    def verify(self) -> Verification:
        """Have the server read every file of the collection and check its checksums."""
        request = calls.VerifyRequest(collection=self.collection)
        return wire.verification_from_wire(self._call(self._stub.Verify, request, None))

    def rebuild(self, *, pattern_training: PatternTraining | None = None) -> None:
        """Start a new model and index from the working copies; `wait(settled=True)` returns when they serve."""
        training = wire.training_to_wire(pattern_training) if pattern_training else None
        request = calls.RebuildRequest(collection=self.collection, pattern_training=training)
        self._call(self._stub.Rebuild, request, self._timeout, repeatable=False)

    def describe(self) -> Collection:
        """The collection's settings and counts."""
        request = calls.GetCollectionRequest(collection=self.collection)
        return wire.collection_from_wire(self._call(self._stub.GetCollection, request, self._timeout).collection)

    def list_collections(self) -> list[Collection]:
        reply = self._call(self._stub.ListCollections, calls.ListCollectionsRequest(), self._timeout)
        return [wire.collection_from_wire(collection) for collection in reply.collections]

    def create_collection(
        self, name: str, *, detail: int = 1, pattern_training: PatternTraining = DEFAULT_TRAINING
    ) -> Collection:
        """`detail`, from 1 to 4, finds smaller things in large images, at a cost in time and space."""
        request = calls.CreateCollectionRequest(
            collection=self.using(name).collection,
            detail=detail,
            pattern_training=wire.training_to_wire(pattern_training),
        )
        reply = self._call(self._stub.CreateCollection, request, self._timeout, repeatable=False)
        return wire.collection_from_wire(reply.collection)

    def drop_collection(self, name: str) -> None:
        """Remove a collection and all its images."""
        request = calls.DropCollectionRequest(collection=self.using(name).collection)
        self._call(self._stub.DropCollection, request, self._timeout, repeatable=False)


def _batches(items: Iterable[Item], size: int = MAX_BATCH_ITEMS) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _request_ids(request_id: str | None) -> Iterator[str]:
    """One for each batch of a write, which makes sending it twice harmless."""
    stem = request_id or uuid.uuid4().hex
    return (f"{stem}/{number}" for number in count())


def _joined(replies: Iterable[calls.UpdateImagesResponse | calls.DeleteImagesResponse]) -> WriteResult:
    items: list[ItemResult] = []
    generation = 0
    for reply in replies:
        items += map(wire.item_from_wire, reply.results)
        generation = reply.generation
    return WriteResult(items, generation)
