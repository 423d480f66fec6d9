"""The indexing service's calls and jobs."""

from functools import partial

import grpc

from coloseek.errors import InvalidInputError
from coloseek.v1 import indexing_service_pb2 as calls
from coloseek.v1 import indexing_service_pb2_grpc as stubs
from coloseek.v1 import job_pb2
from coloseek.wire.arrays import array_from_wire, array_to_wire
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.channels.shape.network import DIMENSIONS
from coloseek_services.catalog import collections, models
from coloseek_services.catalog.state import read_indexes
from coloseek_services.indexing.merging import compact, merge_if_due
from coloseek_services.indexing.resharding import reshard
from coloseek_services.indexing.writing import index_extracted
from coloseek_services.runtime.access import Role
from coloseek_services.runtime.server import Consumer, Service
from coloseek_services.scheduler.context import Context
from coloseek_services.store.cleanup import clean
from coloseek_services.store.loading import load_model


def build(context: Context) -> Service:
    handle = partial(handle_job, context)
    return Service(
        calls.DESCRIPTOR.services_by_name["IndexingService"],
        partial(stubs.add_IndexingServiceServicer_to_server, _Servicer(context)),
        {"ProjectWindows": Role.READ, "Compact": Role.ADMIN, "GetStatistics": Role.READ},
        # Three, so that small merges go on beside a large one and a resharding.
        [Consumer("index", handle, threads=2), Consumer("maintain", handle, threads=3)],
    )


def handle_job(context: Context, job: job_pb2.Job) -> None:
    match job.kind:
        case job_pb2.JOB_KIND_INDEX:
            index_extracted(context, job.collection_id, job.part)
        case job_pb2.JOB_KIND_MERGE:
            merge_if_due(context, job.collection_id, job.part)
        case job_pb2.JOB_KIND_RESHARD:
            reshard(context, job.collection_id)
        case job_pb2.JOB_KIND_CLEAN:
            clean(context.storage, context.settings.grace_seconds, context.stopping)


class _Servicer(stubs.IndexingServiceServicer):
    def __init__(self, context: Context) -> None:
        self._context, self._storage = context, context.storage

    def ProjectWindows(
        self, request: calls.ProjectWindowsRequest, _: grpc.ServicerContext
    ) -> calls.ProjectWindowsResponse:
        descriptors = array_from_wire(request.descriptors)
        if descriptors.dtype != "uint8" or descriptors.shape[1:] != (DIMENSIONS,):
            raise InvalidInputError(f"descriptors must be uint8 (n, {DIMENSIONS})")
        with self._storage.catalog.read() as db:
            entry = models.serving(db, request.collection)
        codebook = load_model(self._storage, entry.file)[SHAPE]
        cells, codes = codebook.encode(codebook.embed(descriptors))
        return calls.ProjectWindowsResponse(cells=array_to_wire(cells), codes=array_to_wire(codes))

    def Compact(self, request: calls.CompactRequest, _: grpc.ServicerContext) -> calls.CompactResponse:
        with self._storage.catalog.read() as db:
            collection = collections.find(db, request.collection)
        compact(self._context, collection.id)
        return calls.CompactResponse(segments=self._statistics(request.collection))

    def GetStatistics(
        self, request: calls.GetStatisticsRequest, _: grpc.ServicerContext
    ) -> calls.GetStatisticsResponse:
        return calls.GetStatisticsResponse(segments=self._statistics(request.collection))

    def _statistics(self, name: str) -> list[calls.SegmentStatistics]:
        with self._storage.catalog.read() as db:
            serving = read_indexes(db, collections.find(db, name).id)[:1]
        return [
            calls.SegmentStatistics(rows=segment.rows, live_rows=segment.live_rows, bytes=segment.size)
            for index in serving
            for segment in index.segments
        ]
