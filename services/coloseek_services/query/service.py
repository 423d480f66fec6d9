"""The query service's calls."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from grpc import ServicerContext

from coloseek.errors import UpgradingError
from coloseek.v1 import facet_pb2
from coloseek.v1 import feedback_pb2 as talk
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1 import query_service_pb2_grpc as stubs
from coloseek.v1.duplicates_pb2 import FindDuplicatesRequest, FindDuplicatesResponse
from coloseek.v1.identify_pb2 import IdentifyRequest, IdentifyResponse
from coloseek.v1.image_pb2 import LabelCount
from coloseek.wire.records import to_wire
from coloseek_engine.imaging.page import set_memory_gate
from coloseek_services.query.calls import (
    administration,
    browsing,
    duplicates,
    exploration,
    features,
    identification,
    inspection,
    progress,
    reads,
    thumbnails,
    vectors,
    writes,
)
from coloseek_services.query.calls.searches import Searcher
from coloseek_services.query.calls.shards import as_replica
from coloseek_services.query.cluster.admission import deadline_of
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.runtime.access import Role
from coloseek_services.runtime.sandbox import Sandbox, ask_for_memory
from coloseek_services.runtime.server import Service
from coloseek_services.scheduler.context import Context

_Reply = TypeVar("_Reply")
_ROLES = {
    **dict.fromkeys(["GetCollection", "ListCollections", "GetImages", "ListImages", "GetThumbnails"], Role.READ),
    **dict.fromkeys(["Search", "BatchSearch", "Score", "FindDuplicates", "ListLabels"], Role.READ),
    **dict.fromkeys(["Advise", "ListFeatures"], Role.READ),
    **dict.fromkeys(
        ["Identify", "Overview", "MapImages", "SuggestLabels", "GetDictionary", "GetFacets"],
        Role.READ,
    ),
    **dict.fromkeys(["GetPalette", "Explain", "BackProject", "InspectImage", "InspectModel"], Role.READ),
    **dict.fromkeys(["AddImages", "UpdateImages", "DeleteImages", "RetryImages", "SpreadLabels", "Wait"], Role.WRITE),
    **dict.fromkeys(["CreateCollection", "UpdateCollection", "DropCollection"], Role.ADMIN),
    **dict.fromkeys(["SetAlias", "DropAlias", "Reshard", "DeclareVector", "DropVector"], Role.ADMIN),
    **dict.fromkeys(["AddFeature", "RemoveFeature", "Verify", "Rebuild"], Role.ADMIN),
}


def build(context: Context) -> Service:
    prepare = partial(set_memory_gate, ask_for_memory)
    sandbox = Sandbox(context.settings.workers, context.settings.decode_seconds, prepare, context.budgets.decoding)
    searcher = Searcher(context, sandbox)
    service = Service(
        calls.DESCRIPTOR.services_by_name["QueryService"],
        partial(stubs.add_QueryServiceServicer_to_server, Servicer(context, searcher, sandbox)),
        _ROLES,
        close=sandbox.close,
    )
    return as_replica(service, context, searcher)


class Servicer(stubs.QueryServiceServicer):
    def __init__(self, context: Context, searcher: Searcher, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._context, self._storage, self._searcher = context, context.storage, searcher

    def CreateCollection(
        self, request: calls.CreateCollectionRequest, _: ServicerContext
    ) -> calls.CreateCollectionResponse:
        return administration.create(self._context, request)

    def UpdateCollection(
        self, request: calls.UpdateCollectionRequest, _: ServicerContext
    ) -> calls.UpdateCollectionResponse:
        return administration.update(self._context, request)

    def GetCollection(self, request: calls.GetCollectionRequest, _: ServicerContext) -> calls.GetCollectionResponse:
        return administration.get(self._storage, request)

    def ListCollections(
        self, request: calls.ListCollectionsRequest, _: ServicerContext
    ) -> calls.ListCollectionsResponse:
        return administration.list_visible(self._context)

    def DropCollection(self, request: calls.DropCollectionRequest, _: ServicerContext) -> calls.DropCollectionResponse:
        return administration.drop(self._storage, request)

    def SetAlias(self, request: calls.SetAliasRequest, _: ServicerContext) -> calls.SetAliasResponse:
        return administration.set_alias(self._storage, request)

    def DropAlias(self, request: calls.DropAliasRequest, _: ServicerContext) -> calls.DropAliasResponse:
        return administration.drop_alias(self._storage, request)

    def Reshard(self, request: calls.ReshardRequest, _: ServicerContext) -> calls.ReshardResponse:
        return administration.reshard(self._context, request)

    def Verify(self, request: calls.VerifyRequest, _: ServicerContext) -> calls.VerifyResponse:
        return administration.verify(self._context, request)

    def Rebuild(self, request: calls.RebuildRequest, _: ServicerContext) -> calls.RebuildResponse:
        return administration.rebuild(self._context, request)

    def AddImages(self, request: calls.AddImagesRequest, call: ServicerContext) -> calls.AddImagesResponse:
        reply = writes.add(self._context, request, self._sandbox)
        if request.wait:
            progress.await_added(self._context, request.collection, reply, call.is_active)
        return reply

    def UpdateImages(self, request: calls.UpdateImagesRequest, _: ServicerContext) -> calls.UpdateImagesResponse:
        return writes.update(self._context, request)

    def DeleteImages(self, request: calls.DeleteImagesRequest, _: ServicerContext) -> calls.DeleteImagesResponse:
        return writes.delete(self._context, request)

    def RetryImages(self, request: calls.RetryImagesRequest, _: ServicerContext) -> calls.RetryImagesResponse:
        return writes.retry(self._context, request)

    def GetImages(self, request: calls.GetImagesRequest, _: ServicerContext) -> calls.GetImagesResponse:
        return reads.get_images(self._storage, request)

    def ListImages(self, request: calls.ListImagesRequest, call: ServicerContext) -> calls.ListImagesResponse:
        if request.where:
            return self._in_turn(partial(browsing.list_passing, self._storage), request, call)
        return reads.list_images(self._storage, request)

    def GetFacets(self, request: facet_pb2.GetFacetsRequest, call: ServicerContext) -> facet_pb2.GetFacetsResponse:
        return self._in_turn(browsing.facets, request, call)

    def GetThumbnails(self, request: calls.GetThumbnailsRequest, _: ServicerContext) -> calls.GetThumbnailsResponse:
        return thumbnails.get_thumbnails(self._storage, request)

    def ListLabels(self, request: calls.ListLabelsRequest, call: ServicerContext) -> calls.ListLabelsResponse:
        try:
            with self._searcher.turn(request.collection, deadline_of(call)) as corpus:
                counts = corpus.label_counts()
        except UpgradingError:
            counts = reads.count_labels(self._storage, request.collection)
        return calls.ListLabelsResponse(labels=[to_wire(it, LabelCount) for it in counts])

    def Wait(self, request: calls.WaitRequest, _: ServicerContext) -> calls.WaitResponse:
        seconds = request.timeout.ToNanoseconds() / 1e9 if request.HasField("timeout") else math.inf
        return progress.wait(self._context, request.collection, request.version, request.settled, seconds)

    def Search(self, request: calls.SearchRequest, call: ServicerContext) -> calls.SearchResponse:
        return self._searcher.search(request, deadline_of(call))

    def BatchSearch(self, request: calls.BatchSearchRequest, call: ServicerContext) -> calls.BatchSearchResponse:
        return self._searcher.batch_search(request, deadline_of(call))

    def Score(self, request: calls.ScoreRequest, call: ServicerContext) -> calls.ScoreResponse:
        return self._searcher.score(request, deadline_of(call))

    def Identify(self, request: IdentifyRequest, call: ServicerContext) -> IdentifyResponse:
        return self._searcher.run(request, deadline_of(call), partial(identification.identify, request))

    def FindDuplicates(self, request: FindDuplicatesRequest, call: ServicerContext) -> FindDuplicatesResponse:
        return self._searcher.run(request, deadline_of(call), partial(duplicates.find_duplicates, request))

    def Overview(self, request: talk.OverviewRequest, call: ServicerContext) -> talk.OverviewResponse:
        return self._in_turn(exploration.overview, request, call)

    def MapImages(self, request: talk.MapImagesRequest, call: ServicerContext) -> talk.MapImagesResponse:
        return self._in_turn(exploration.map_images, request, call)

    def SuggestLabels(self, request: talk.SuggestLabelsRequest, call: ServicerContext) -> talk.SuggestLabelsResponse:
        return self._in_turn(exploration.suggest, request, call)

    def SpreadLabels(self, request: talk.SpreadLabelsRequest, call: ServicerContext) -> talk.SpreadLabelsResponse:
        return self._in_turn(partial(exploration.spread, self._context), request, call)

    def GetDictionary(self, request: talk.GetDictionaryRequest, call: ServicerContext) -> talk.GetDictionaryResponse:
        return self._in_turn(exploration.dictionary, request, call)

    def Advise(self, request: calls.AdviseRequest, _: ServicerContext) -> calls.AdviseResponse:
        return features.advise(self._storage, request)

    def ListFeatures(self, request: calls.ListFeaturesRequest, _: ServicerContext) -> calls.ListFeaturesResponse:
        return features.list_features(self._storage, request)

    def AddFeature(self, request: calls.AddFeatureRequest, _: ServicerContext) -> calls.AddFeatureResponse:
        return features.add(self._context, request)

    def RemoveFeature(self, request: calls.RemoveFeatureRequest, _: ServicerContext) -> calls.RemoveFeatureResponse:
        return features.remove(self._context, request)

    def DeclareVector(self, request: calls.DeclareVectorRequest, _: ServicerContext) -> calls.DeclareVectorResponse:
        return vectors.declare(self._storage, request)

    def DropVector(self, request: calls.DropVectorRequest, _: ServicerContext) -> calls.DropVectorResponse:
        return vectors.drop(self._storage, request)

    def GetPalette(self, request: calls.GetPaletteRequest, call: ServicerContext) -> calls.GetPaletteResponse:
        return self._in_turn(inspection.palette, request, call)

    def Explain(self, request: calls.ExplainRequest, call: ServicerContext) -> calls.ExplainResponse:
        return self._in_turn(inspection.explain, request, call)

    def BackProject(self, request: calls.BackProjectRequest, call: ServicerContext) -> calls.BackProjectResponse:
        return self._in_turn(inspection.back_project, request, call)

    def InspectImage(self, request: calls.InspectImageRequest, call: ServicerContext) -> calls.InspectImageResponse:
        return self._in_turn(inspection.inspect_image, request, call)

    def InspectModel(self, request: calls.InspectModelRequest, call: ServicerContext) -> calls.InspectModelResponse:
        return self._in_turn(inspection.inspect_model, request, call)

    def _in_turn(self, answer: Callable[[Corpus, Any], _Reply], request: Any, call: ServicerContext) -> _Reply:
        with self._searcher.turn(request.collection, deadline_of(call)) as corpus:
            return answer(corpus, request)
