"""The extraction service's calls and jobs."""

from functools import partial

import grpc

from coloseek.errors import UnreadableImageError
from coloseek.v1 import extraction_service_pb2 as calls
from coloseek.v1 import extraction_service_pb2_grpc as stubs
from coloseek.v1 import job_pb2
from coloseek.wire.arrays import array_to_wire
from coloseek_engine.arrays import group, unpack
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.imaging.decode import read_working_copy
from coloseek_engine.imaging.saliency import saliency_maps
from coloseek_engine.recipe import Recipe
from coloseek_services.catalog.collections import check_detail
from coloseek_services.extraction.describing import describe_file, prepare
from coloseek_services.extraction.job import extract_block
from coloseek_services.extraction.reindexing import reindex
from coloseek_services.runtime.access import Role
from coloseek_services.runtime.sandbox import CrashError, Sandbox
from coloseek_services.runtime.server import Consumer, Service
from coloseek_services.scheduler.context import Context


def build(context: Context) -> Service:
    workers = context.settings.workers
    sandbox = Sandbox(workers + 1, context.settings.decode_seconds, prepare, context.budgets.decoding)  # one for calls
    return Service(
        calls.DESCRIPTOR.services_by_name["ExtractionService"],
        partial(stubs.add_ExtractionServiceServicer_to_server, _Servicer(sandbox)),
        {"ExtractWindows": Role.READ},
        [Consumer("extract", partial(handle_job, context, sandbox), workers)],
        sandbox.close,
    )


def handle_job(context: Context, sandbox: Sandbox, job: job_pb2.Job) -> None:
    handle = reindex if job.kind == job_pb2.JOB_KIND_REINDEX else extract_block
    handle(context, sandbox, job.collection_id, job.part)


class _Servicer(stubs.ExtractionServiceServicer):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def ExtractWindows(
        self, request: calls.ExtractWindowsRequest, _: grpc.ServicerContext
    ) -> calls.ExtractWindowsResponse:
        detail = request.detail or None
        check_detail(detail)
        try:
            with self._sandbox.child() as child:
                described = child.call(describe_file, request.data, request.page, detail, Recipe.current())
        except CrashError as crash:
            raise UnreadableImageError(f"the image's decoder {crash}") from None
        arrays = group(SHAPE.name, unpack(described.windows))
        maps = saliency_maps(read_working_copy(described.working_copy).pixels) if request.include_saliency else {}
        return calls.ExtractWindowsResponse(
            windows=array_to_wire(arrays["places"]),
            descriptors=array_to_wire(arrays["descriptors"]),
            saliency={name: array_to_wire(values) for name, values in maps.items()},
            working_copy=described.working_copy,
        )
