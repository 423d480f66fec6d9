"""The training service's calls and jobs."""

from functools import partial

import grpc

from coloseek.errors import PreconditionError
from coloseek.v1 import training_service_pb2 as calls
from coloseek.v1 import training_service_pb2_grpc as stubs
from coloseek.wire.arrays import array_to_wire
from coloseek_engine.channels.shape.channel import SHAPE, eigenwindows
from coloseek_services.catalog import collections, models
from coloseek_services.runtime.access import Role
from coloseek_services.runtime.server import Consumer, Service
from coloseek_services.scheduler.context import Context
from coloseek_services.store.loading import load_model
from coloseek_services.training.job import train, train_if_due


def build(context: Context) -> Service:
    return Service(
        calls.DESCRIPTOR.services_by_name["TrainingService"],
        partial(stubs.add_TrainingServiceServicer_to_server, _Servicer(context)),
        {"Train": Role.ADMIN, "GetModel": Role.READ},
        [Consumer("train", lambda job: train_if_due(context, job.collection_id), threads=1)],
    )


class _Servicer(stubs.TrainingServiceServicer):
    def __init__(self, context: Context) -> None:
        self._context, self._storage = context, context.storage

    def Train(self, request: calls.TrainRequest, _: grpc.ServicerContext) -> calls.TrainResponse:
        with self._storage.catalog.read() as db:
            collection = collections.find(db, request.collection)
        entry = train(self._context, collection.id)
        if entry is None:
            raise PreconditionError("the collection has no image to train on")
        self._context.nudge(collection.id)
        return calls.TrainResponse(model=entry.id, images=entry.training.images)

    def GetModel(self, request: calls.GetModelRequest, _: grpc.ServicerContext) -> calls.GetModelResponse:
        with self._storage.catalog.read() as db:
            entry = models.serving(db, request.collection)
        codebook = load_model(self._storage, entry.file)[SHAPE]
        return calls.GetModelResponse(
            model=entry.id,
            images=entry.training.images,
            eigenvalues=array_to_wire(codebook.eigenvalues),
            eigenwindows=array_to_wire(eigenwindows(codebook)),
        )
