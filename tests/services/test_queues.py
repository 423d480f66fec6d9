"""Both queues keep the same promise, and a worker keeps its part."""

import socket
import threading
import time
import uuid
from contextlib import contextmanager

import pytest

from coloseek.errors import UnavailableError
from coloseek.v1.job_pb2 import Job
from coloseek_services.runtime.queue import MemoryQueue
from coloseek_services.runtime.redis_queue import RedisQueue, connect
from coloseek_services.runtime.worker import MAX_ATTEMPTS, Stopping, Worker
from deploy.servers import Redis, free_ports
from tests.services.processes import eventually

JOB = Job(kind=1, collection_id=7)
LONG, SHORT = 600, 0.05  # leases that never and soon run out


@pytest.fixture(scope="module")
def redis_client(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server, connect(server.url) as client:
        yield client


@pytest.fixture(params=["memory", "redis"])
def make_queue(request, redis_client):
    name = uuid.uuid4().hex
    return lambda lease: (
        MemoryQueue(name, lease) if request.param == "memory" else RedisQueue(redis_client, name, lease)
    )


@contextmanager
def working(queue, handle):
    finished, stopping = [], Stopping()
    worker = Worker(queue, lambda job: handle(stopping), lambda *outcome: finished.append(outcome), 1, stopping)
    worker.start()
    try:
        yield finished
    finally:
        stopping.set()
        worker.join(time.monotonic() + 60)


def test_a_job_is_queued_once_until_it_is_acknowledged(make_queue):
    queue = make_queue(LONG)
    queue.put([b"a", b"b", b"a"])
    first = queue.take(1)
    queue.put([b"a"])
    assert (first.job, first.attempt, queue.take(1).job, queue.take(0.01), queue.depth()) == (b"a", 1, b"b", None, 2)
    queue.acknowledge(first)
    assert queue.depth() == 1
    queue.put([b"a"])
    assert queue.take(1).job == b"a"


def test_the_job_of_a_silent_worker_goes_to_another(make_queue):
    queue = make_queue(SHORT)
    queue.put([b"a"])
    assert [eventually(lambda: queue.take(0.01)).attempt for _ in range(3)] == [1, 2, 3]


def test_a_heartbeat_renews_the_lease(make_queue):
    queue = make_queue(LONG)
    queue.put([b"a"])
    delivery = queue.take(1)
    queue.hand_back(delivery, 0)  # as if the lease had just run out
    queue.heartbeat(delivery)
    assert queue.take(0.05) is None
    queue.hand_back(delivery, 0)
    assert eventually(lambda: queue.take(0.01)).attempt == 2


def test_a_buried_job_rests_for_one_lease(make_queue):
    queue = make_queue(LONG)
    queue.put([b"a"])
    queue.bury(queue.take(1), "why")
    queue.put([b"a"])
    assert (queue.depth(), queue.dead_letters()) == (0, [(b"a", "why")])

    queue = make_queue(SHORT)
    queue.put([b"b"])
    queue.bury(queue.take(1), "why")
    assert eventually(lambda: queue.put([b"b"]) or queue.take(0.01)).job == b"b"


def test_a_job_that_keeps_failing_is_retried_and_then_buried(make_queue):
    queue, attempts = make_queue(SHORT), []

    def fail(stopping):
        attempts.append(1)
        raise UnavailableError("no disk")

    queue.put([JOB.SerializeToString()])
    with working(queue, fail) as finished:
        eventually(lambda: finished)
    assert (finished, len(attempts), queue.depth()) == ([(JOB, "no disk")], MAX_ATTEMPTS, 0)


def test_a_job_that_keeps_killing_its_worker_is_buried_unrun(make_queue):
    queue, runs = make_queue(SHORT), []
    queue.put([JOB.SerializeToString()])
    for _ in range(MAX_ATTEMPTS):
        eventually(lambda: queue.take(0.01))
    with working(queue, runs.append) as finished:
        eventually(lambda: finished)
    assert (finished, runs) == ([(JOB, "its worker keeps dying")], [])


def test_a_bad_payload_is_buried_and_the_worker_goes_on(make_queue):
    queue = make_queue(SHORT)
    queue.put([b"\xff\xff", JOB.SerializeToString()])
    with working(queue, lambda stopping: None) as finished:
        eventually(lambda: finished and queue.dead_letters())
    assert (finished, queue.dead_letters()[0][0]) == ([(JOB, None)], b"\xff\xff")


def test_a_running_job_has_heartbeats(make_queue):
    queue, beaten = make_queue(SHORT), threading.Event()
    queue.heartbeat = lambda delivery: beaten.set()
    queue.put([JOB.SerializeToString()])
    with working(queue, lambda stopping: beaten.wait(60)):
        assert beaten.wait(60)


def test_a_stopping_worker_hands_its_job_back(make_queue):
    queue, started = make_queue(LONG), threading.Event()

    def work_until_stopped(stopping):
        started.set()
        stopping.wait()
        stopping.check()

    queue.put([JOB.SerializeToString()])
    with working(queue, work_until_stopped) as finished:
        assert started.wait(60)
    assert (finished, eventually(lambda: queue.take(0.01)).attempt) == ([], 2)


def test_a_wiped_redis_takes_jobs_again(redis_client):
    queue = RedisQueue(redis_client, "wiped", LONG)
    queue.put([b"a"])
    lost = queue.take(1)
    redis_client.flushall()
    queue.acknowledge(lost)
    queue.put([b"a"])
    assert queue.take(1).job == b"a"


def test_an_absent_redis_is_unavailable_and_its_password_is_not_told():
    [port] = free_ports(1)
    with pytest.raises(UnavailableError) as caught:
        RedisQueue(connect(f"redis://:hunter2@127.0.0.1:{port}"), "absent", LONG).put([b"a"])
    assert "hunter2" not in str(caught.value)


def test_a_url_cannot_change_the_form_of_replies(redis_client):
    url = f"redis://127.0.0.1:{redis_client.connection_pool.connection_kwargs['port']}/0"
    with connect(f"{url}?protocol=3&client_name=ours&decode_responses=True") as client:
        queue = RedisQueue(client, uuid.uuid4().hex, LONG)
        queue.put([b"a"])
        assert queue.take(1).job == b"a" and client.client_info()["name"] == "ours"


def test_after_a_failover_the_alert_fires_and_the_new_primary_is_found(tmp_path, monkeypatch):
    resolve = socket.getaddrinfo
    with Redis(tmp_path) as old, Redis(tmp_path) as new, connect(old.url) as admin:
        admin.ping()
        primary = [old]
        monkeypatch.setattr(socket, "getaddrinfo", lambda _, __, *rest: resolve("127.0.0.1", primary[0].port, *rest))
        queue = RedisQueue(connect(old.url), "failing over", LONG)
        queue.put([b"a"])
        admin.replicaof("127.0.0.1", new.port)
        for call in (queue.depth, lambda: queue.take(0.01)):
            with pytest.raises(UnavailableError):
                call()
        primary[0] = new
        queue.put([b"b"])
        assert queue.take(1).job == b"b"
