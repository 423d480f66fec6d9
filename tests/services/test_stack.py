"""The four processes on a real Redis."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from benchmarks.endurance.pictures import shapes
from coloseek import Client, like
from coloseek.v1 import extraction_service_pb2, indexing_service_pb2, training_service_pb2
from coloseek.v1.extraction_service_pb2_grpc import ExtractionServiceStub
from coloseek.v1.indexing_service_pb2_grpc import IndexingServiceStub
from coloseek.v1.training_service_pb2_grpc import TrainingServiceStub
from coloseek.wire.arrays import array_from_wire
from deploy.stack import SERVICES, running_stack
from tests.services.processes import eventually, metric

IMAGES = {str(number): shapes(number) for number in range(60)}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("stack"), lease_seconds=2) as running, Client(running.address) as client:
        client.add(IMAGES)
        running.client, running.imported = client, client.wait(settled=True)
        yield running


def test_an_import_is_extracted_trained_on_and_indexed_once(stack):
    assert (stack.imported.images, stack.imported.model, stack.imported.segments) == (60, 1, 1)
    for service, stage in (("query", "accepted"), ("extraction", "extracted"), ("indexing", "indexed")):
        assert eventually(partial(metric, stack.metrics[service], "coloseek_images_total", stage=stage)) == 60
    assert metric(stack.metrics["indexing"], "coloseek_images_total", stage="reindexed") == 0


def test_the_embedded_form_gives_the_same_hits(stack, client):
    client.add(IMAGES)
    client.wait(settled=True)
    for number in (3, 40):
        query = like(shapes(number), box=(40, 30, 120, 100))
        hits = stack.client.search(query).hits
        assert hits == client.search(query).hits and hits[0].image_id == str(number)


@pytest.mark.parametrize("name", SERVICES)
def test_each_process_has_its_own_service_with_health_and_reflection(stack, name):
    service = f"coloseek.v1.{name.title()}Service"
    with grpc.insecure_channel(stack.addresses[name]) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
        listed = ProtoReflectionDescriptorDatabase(channel).get_services()
    assert (health.status, [it for it in listed if it.startswith("coloseek")]) == (health.SERVING, [service])


def test_the_workers_own_calls(stack):
    extraction = ExtractionServiceStub(grpc.insecure_channel(stack.addresses["extraction"]))
    training = TrainingServiceStub(grpc.insecure_channel(stack.addresses["training"]))
    indexing = IndexingServiceStub(grpc.insecure_channel(stack.addresses["indexing"]))
    client = stack.client.using("own-calls")
    client.add({key: IMAGES[key] for key in "01234"}, wait=True)

    image = extraction.ExtractWindows(
        extraction_service_pb2.ExtractWindowsRequest(data=shapes(0), include_saliency=True)
    )
    count = image.windows.shape[0]
    assert count > 10 and image.saliency["harris"].shape == image.saliency["symmetry"].shape == [160, 200]

    trained = training.Train(training_service_pb2.TrainRequest(collection="own-calls"))
    assert (client.wait(settled=True).model, trained.images) == (trained.model, 5)
    model = training.GetModel(training_service_pb2.GetModelRequest(collection="own-calls"))
    eigenvalues = array_from_wire(model.eigenvalues)
    assert np.all(np.diff(eigenvalues) <= 1e-6) and tuple(model.eigenwindows.shape[:2]) == eigenvalues.shape

    request = indexing_service_pb2.ProjectWindowsRequest(collection="own-calls", descriptors=image.descriptors)
    cells = array_from_wire(indexing.ProjectWindows(request).cells)
    assert cells.shape == (count,) and 0 < cells.max() < len(eigenvalues)
    with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
        indexing.ProjectWindows(
            indexing_service_pb2.ProjectWindowsRequest(collection="own-calls", descriptors=image.windows)
        )

    client.delete(["0"])
    [before] = indexing.GetStatistics(indexing_service_pb2.GetStatisticsRequest(collection="own-calls")).segments
    [after] = indexing.Compact(indexing_service_pb2.CompactRequest(collection="own-calls")).segments
    assert (before.rows, before.live_rows, after.rows) == (5, 4, 4)


def test_a_job_that_keeps_failing_shows_in_the_status_until_it_succeeds(stack):
    client = stack.client.using("stuck")
    known = set(stack.data.glob("files/*/*.model"))
    client.add({key: IMAGES[key] for key in "012"}, wait=True)
    [model] = set(stack.data.glob("files/*/*.model")) - known
    assert stack.stop("indexing") == 0
    client.add({"3": IMAGES["3"]})
    assert client.search(like(IMAGES["1"])).hits[0].image_id == "1"
    model.rename(stack.data / "hidden")
    stack.start("indexing")
    stack.await_ready("indexing")
    assert eventually(lambda: client.describe().status.problems)[0].startswith(
        f"index: stored file {model.name} is missing"
    )
    (stack.data / "hidden").rename(model)
    status = client.wait()
    assert (status.images, status.failed, status.problems) == (4, 0, [])


def test_a_short_fault_run_loses_nothing(tmp_path):
    command = [sys.executable, "-m", "benchmarks.endurance", "faults", "--kills", "4", "--log", tmp_path / "log"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert (report["violations"], report["kill -9"], report["searches with Redis down"]) == ([], 4, 20)
    assert report["live images"] > 0 and report["deleted ids"] > 0
