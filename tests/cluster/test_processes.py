"""A cluster of processes on real Redis, PostgreSQL and S3."""

import os
import signal
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from benchmarks.endurance.pictures import shapes
from coloseek import Client, NewImage, like, stored
from coloseek.errors import UnavailableError
from deploy.servers import Redis
from deploy.stack import Stack, running_stack
from tests.services.processes import eventually

IMAGES = [NewImage(str(number), shapes(number), {"even": number % 2 == 0}) for number in range(20)]
QUERY = like(shapes(3), box=(40, 30, 120, 100))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        running_stack(tmp_path_factory.mktemp("cluster"), cluster=True, linger_seconds=60) as stack,
        Client(stack.address) as client,
    ):
        client.create_collection("default", shards=2)
        client.add(IMAGES)
        client.wait(settled=True)
        for name in stack.replicas:
            with Client(stack.addresses[name]) as patient:  # the replicas find each other within a second
                stack.hits = patient.search(QUERY, 20).hits
        yield stack
        for name in stack.replicas:
            stack.stop(name, signal.SIGKILL)  # they would linger


def search(cluster, name, query=QUERY, **options):
    with Client(cluster.addresses[name], retry_for=0) as client:
        return client.search(query, 20, **options).hits


def test_every_replica_gives_the_hits_of_the_embedded_form(cluster, server):
    with Client(server, "as-in-the-cluster") as embedded:
        embedded.add(IMAGES)
        embedded.wait(settled=True)
        expected = embedded.search(QUERY, 20).hits
    assert len(expected) == 20 and all(search(cluster, name) == expected for name in cluster.replicas)


def test_searches_go_on_without_redis_and_the_catalog_and_writes_resume(cluster):
    by_id, even = like(stored("5")), [it for it in cluster.hits if int(it.image_id) % 2 == 0]
    expected = search(cluster, "query-0", by_id)
    for name in ("redis", "postgres"):
        cluster.servers[name].kill()
    try:
        assert search(cluster, "query-1", where={"even": True}) == even
        assert search(cluster, "query-2", by_id) == expected
        with Client(cluster.address, retry_for=0) as client, pytest.raises(UnavailableError):
            client.delete(["5"])
    finally:
        for name in ("redis", "postgres"):
            cluster.servers[name].start()
    with Client(cluster.address, "later") as client:
        client.add(IMAGES[3:4], wait=True)
        assert [hit.image_id for hit in client.search(QUERY).hits] == ["3"]


def test_a_frozen_replica_fails_no_search(cluster):
    cluster.processes["query-1"].send_signal(signal.SIGSTOP)
    try:
        assert all(search(cluster, "query-0") == cluster.hits for _ in range(8))
    finally:
        cluster.processes["query-1"].send_signal(signal.SIGCONT)


def test_a_replica_that_is_told_to_stop_is_alive_but_not_ready_and_is_not_missed(cluster):
    leaving = cluster.processes["query-3"]
    with grpc.insecure_channel(cluster.addresses["query-3"]) as channel:

        def serves(service):
            return HealthStub(channel).Check(HealthCheckRequest(service=service)).status == HealthCheckResponse.SERVING

        assert serves("")
        leaving.terminate()
        eventually(lambda: not serves(""))
        assert serves("liveness") and search(cluster, "query-3") == cluster.hits
    assert cluster.stop("query-3") == 0  # a second signal ends the lingering
    cluster.replicas.remove("query-3")
    assert all(search(cluster, "query-2") == cluster.hits for _ in range(4))


def test_searches_go_on_without_the_bucket_and_deletes_take_effect(cluster):
    """The last of the cluster's tests, because the bucket takes long to come back."""
    cluster.servers["s3"].kill()
    with Client(cluster.address, retry_for=0) as client:
        with pytest.raises(UnavailableError):
            client.add({"new": shapes(99)})
        client.delete([hit.image_id for hit in cluster.hits[:4]])
    assert search(cluster, "query-1") == cluster.hits[4:]


def test_a_signal_while_the_stack_closes_leaves_nothing_running(tmp_path):
    interrupts = f"""
import os, signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: (os.kill({os.getpid()}, signal.SIGINT), sys.exit()))
print(flush=True)
time.sleep(600)
"""
    with (
        Redis(tmp_path) as redis,
        subprocess.Popen([sys.executable, "-c", interrupts], stdout=subprocess.PIPE) as service,
    ):
        stack = Stack(tmp_path, {"query": 0}, {"redis": redis}, {}, None)
        stack.processes["query"] = service
        service.stdout.readline()
        usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it for background jobs
        with pytest.raises(KeyboardInterrupt):
            stack.close()
        signal.signal(signal.SIGINT, usual)
        assert redis.process is None and service.poll() == 0
