"""The query service's calls."""

import math
import threading
import time
from contextlib import suppress
from functools import partial

from grpc import ServicerContext

from coloseek.errors import ColoSeekError, InvalidInputError
from coloseek.imaging.decode import decode_example
from coloseek.model.model import Model
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1 import query_service_pb2_grpc as stubs
from coloseek.wire import training_from_wire
from coloseek_services.catalog import collections, files, images, listing, models
from coloseek_services.catalog.checking import check_file
from coloseek_services.catalog.context import Context
from coloseek_services.catalog.loading import load_model
from coloseek_services.catalog.tables import State
from coloseek_services.query import inspecting, patterns, progress, reads, validation, writes
from coloseek_services.query.searching import Searcher
from coloseek_services.runtime.access import Role, current_grant
from coloseek_services.runtime.sandbox import Sandbox
from coloseek_services.runtime.server import Service

_ROLES = {
    **dict.fromkeys(["GetCollection", "ListCollections", "GetImages", "ListImages"], Role.READ),
    **dict.fromkeys(["Search", "BatchSearch", "Score"], Role.READ),
    **dict.fromkeys(["BackProject", "InspectImage", "InspectModel"], Role.READ),
    **dict.fromkeys(["GetThumbnails", "ListLabels", "Advise", "ListFeatures", "GetPalette", "Explain"], Role.READ),
    **dict.fromkeys(["SetAlias", "DropAlias", "Reshard", "AddFeature", "RemoveFeature"], Role.ADMIN),
    **dict.fromkeys(["AddImages", "UpdateImages", "DeleteImages", "RetryImages", "Wait"], Role.WRITE),
    **dict.fromkeys(["CreateCollection", "DropCollection", "Verify", "Rebuild"], Role.ADMIN),
}


def build(context: Context) -> Service:
    import_decoder = partial(callable, decode_example)  # receiving a function imports its module
    sandbox = Sandbox(context.settings.workers, context.settings.decode_seconds, import_decoder)
    searcher = Searcher(context, sandbox)

    def keep_snapshots_fresh() -> None:
        while not context.stopping.wait(context.settings.lease_seconds):
            with suppress(ColoSeekError):  # the next search will report it
                searcher.snapshots.close_stale()

    threading.Thread(target=keep_snapshots_fresh, name="snapshots", daemon=True).start()
    return Service(
        calls.DESCRIPTOR.services_by_name["QueryService"],
        partial(stubs.add_QueryServiceServicer_to_server, Servicer(context, searcher)),
        _ROLES,
        close=sandbox.close,
    )


class Servicer(stubs.QueryServiceServicer):
    def __init__(self, context: Context, searcher: Searcher) -> None:
        self._context, self._searcher = context, searcher
        self._storage, self._catalog = context.storage, context.storage.catalog

    def CreateCollection(
        self, request: calls.CreateCollectionRequest, _: ServicerContext
    ) -> calls.CreateCollectionResponse:
        with self._catalog.write() as db:
            training = training_from_wire(request.pattern_training)
            collection = collections.create(db, request.collection, request.detail or 1, training)
            return calls.CreateCollectionResponse(collection=progress.describe(db, collection.id))

    def GetCollection(self, request: calls.GetCollectionRequest, _: ServicerContext) -> calls.GetCollectionResponse:
        with self._catalog.read() as db:
            collection = collections.find(db, request.collection)
            return calls.GetCollectionResponse(collection=progress.describe(db, collection.id))

    def ListCollections(
        self, request: calls.ListCollectionsRequest, _: ServicerContext
    ) -> calls.ListCollectionsResponse:
        with self._catalog.read() as db:
            visible = [it for it in collections.list_all(db) if current_grant.get().covers(it.name)]
            return calls.ListCollectionsResponse(collections=[progress.describe(db, it.id) for it in visible])

    def DropCollection(self, request: calls.DropCollectionRequest, _: ServicerContext) -> calls.DropCollectionResponse:
        if not request.collection:
            raise InvalidInputError("name the collection to drop")
        with self._catalog.write() as db:
            collections.drop(db, collections.find(db, request.collection).id)
        return calls.DropCollectionResponse()

    def AddImages(self, request: calls.AddImagesRequest, call: ServicerContext) -> calls.AddImagesResponse:
        reply = writes.add(self._context, request)
        accepted = {result.version: result for result in reply.results if result.version}
        if not (request.wait and accepted):
            return reply
        while not (waited := progress.wait(self._context, request.collection, max(accepted), False, 1)).done:
            if not call.is_active():
                return reply  # which nobody will read
        reply.generation = waited.status.generation
        with self._catalog.read() as db:
            for write in listing.writes(db, accepted):
                if write.state == State.FAILED:
                    accepted[write.version].failure.CopyFrom(reads.failure_of(write))
        return reply

    def UpdateImages(self, request: calls.UpdateImagesRequest, _: ServicerContext) -> calls.UpdateImagesResponse:
        return writes.update(self._context, request)

    def DeleteImages(self, request: calls.DeleteImagesRequest, _: ServicerContext) -> calls.DeleteImagesResponse:
        return writes.delete(self._context, request)

    def GetImages(self, request: calls.GetImagesRequest, _: ServicerContext) -> calls.GetImagesResponse:
        return reads.get_images(self._storage, request)

    def ListImages(self, request: calls.ListImagesRequest, _: ServicerContext) -> calls.ListImagesResponse:
        return reads.list_images(self._storage, request)

    def Wait(self, request: calls.WaitRequest, _: ServicerContext) -> calls.WaitResponse:
        seconds = request.timeout.ToNanoseconds() / 1e9 if request.HasField("timeout") else math.inf
        return progress.wait(self._context, request.collection, request.version, request.settled, seconds)

    def Search(self, request: calls.SearchRequest, call: ServicerContext) -> calls.SearchResponse:
        return self._searcher.search(request, call.time_remaining())

    def BatchSearch(self, request: calls.BatchSearchRequest, call: ServicerContext) -> calls.BatchSearchResponse:
        return self._searcher.batch_search(request, call.time_remaining())

    def Score(self, request: calls.ScoreRequest, call: ServicerContext) -> calls.ScoreResponse:
        return self._searcher.score(request, call.time_remaining())

    def BackProject(self, request: calls.BackProjectRequest, call: ServicerContext) -> calls.BackProjectResponse:
        with self._searcher.admission.turn(time.monotonic() + call.time_remaining()):
            reader = self._searcher.reader(request.collection)
            return patterns.back_project(request.pattern, reader, *self._serving_model(request.collection))

    def InspectImage(self, request: calls.InspectImageRequest, call: ServicerContext) -> calls.InspectImageResponse:
        with self._searcher.admission.turn(time.monotonic() + call.time_remaining()):
            _, model = self._serving_model(request.collection)
            return inspecting.inspect_image(self._searcher.reader(request.collection).read(request.image), model)

    def InspectModel(self, request: calls.InspectModelRequest, call: ServicerContext) -> calls.InspectModelResponse:
        with self._searcher.admission.turn(time.monotonic() + call.time_remaining()):
            return inspecting.inspect_model(*self._serving_model(request.collection))

    def _serving_model(self, collection: str) -> tuple[int, Model]:
        with self._catalog.read() as db:
            entry = models.serving(db, collection)
        return entry.id, load_model(self._storage, entry.file)

    def RetryImages(self, request: calls.RetryImagesRequest, _: ServicerContext) -> calls.RetryImagesResponse:
        validation.check_batch(request.ids)
        with self._catalog.write() as db:
            collection = collections.lock(db, collections.find(db, request.collection).id)
            retried = images.retry(db, collection.id, request.ids)
        self._context.nudge(collection.id)
        return calls.RetryImagesResponse(retried=retried)

    def Verify(self, request: calls.VerifyRequest, _: ServicerContext) -> calls.VerifyResponse:
        with self._catalog.read() as db:
            collection = collections.find(db, request.collection)
            sizes = files.sizes(db, collection.id)
        found = [check_file(self._storage, name, size) for name, size in self._context.stopping.checked(sizes.items())]
        with self._catalog.read() as db:
            still_named = files.sizes(db, collection.id)  # the others may have been cleaned up meanwhile
        damage = [
            calls.Damage(file=it.file, cause=it.cause, image_ids=it.image_ids)
            for it in found
            if it and it.file in still_named
        ]
        return calls.VerifyResponse(files=len(sizes), bytes=sum(sizes.values()), damage=damage)

    def Rebuild(self, request: calls.RebuildRequest, _: ServicerContext) -> calls.RebuildResponse:
        with self._catalog.write() as db:
            collection = collections.lock(db, collections.find(db, request.collection).id)
            collections.change(db, collection.id, rebuilds=collection.rebuilds + 1)
            if request.HasField("pattern_training"):
                training = training_from_wire(request.pattern_training)
                collections.change(db, collection.id, pattern_training=training.to_json())
        self._context.nudge(collection.id)
        return calls.RebuildResponse()
