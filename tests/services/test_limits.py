"""One caller cannot take the server: not its memory, its decoders or its places for calls."""

import io
import json
import os
import socket
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import copy_context
from functools import partial

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from PIL import Image

from coloseek import Client
from coloseek.errors import InvalidInputError, ServerBusyError
from coloseek.limits import MIB, SIZE_HEADER
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1 import query_service_pb2_grpc as stubs
from coloseek.v1.job_pb2 import Job
from coloseek_engine.deadline import Deadline
from coloseek_engine.imaging.decode import decode_example
from coloseek_engine.imaging.page import set_memory_gate
from coloseek_services.catalog import collections
from coloseek_services.query.snapshots import registry
from coloseek_services.runtime import budget as budgeting
from coloseek_services.runtime import server as serving
from coloseek_services.runtime.access import Access, Role
from coloseek_services.runtime.budget import AbandonedError, Budget, Line, current_deadline
from coloseek_services.runtime.queue import MemoryQueue
from coloseek_services.runtime.sandbox import Sandbox, ask_for_memory
from coloseek_services.scheduler.dispatcher import Dispatcher
from coloseek_services.web import bodies
from coloseek_services.web.server import serving_web
from tests.services.processes import eventually
from tests.web.face import Face, encoded

SERVICE = calls.DESCRIPTOR.services_by_name["QueryService"]
ADD = "/coloseek.v1.QueryService/AddImages"
LARGE = calls.AddImagesRequest(images=[calls.NewImage(data=bytes(MIB))])
SIZED = [(SIZE_HEADER, str(LARGE.ByteSize()))]


class Holding(stubs.QueryServiceServicer):
    """Keeps each add until it is let go or its caller has gone."""

    def __init__(self):
        self.inside, self.let_go = [], threading.Event()

    def AddImages(self, request, call):
        self.inside.append(call)
        current_deadline.get().wait(self.let_go.wait)
        self.inside.remove(call)
        return calls.AddImagesResponse()

    def ListCollections(self, request, call):
        return calls.ListCollectionsResponse()


@contextmanager
def holding():
    """A server with the memory for one LARGE request."""
    servicer = Holding()
    register = partial(stubs.add_QueryServiceServicer_to_server, servicer)
    service = serving.Service(SERVICE, register, dict.fromkeys(SERVICE.methods_by_name, Role.READ))
    server = serving.Server([service], "127.0.0.1:0", Access(), Budget(4 * MIB))
    servicer.address = f"127.0.0.1:{server.port}"
    with grpc.insecure_channel(servicer.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield servicer, channel
    server.drain(0).wait()


def until(deadline, work):
    return copy_context().run(lambda: current_deadline.set(deadline) and work())


def test_a_line_grants_in_order_and_a_giant_alone():
    line = Line(10)
    with ExitStack() as first, ExitStack() as second:
        one, giant = first.enter_context(line.claim(6)), second.enter_context(line.claim(99))
        with line.claim(1) as small:
            assert (one.is_set(), giant.is_set(), small.is_set()) == (True, False, False)
            first.close()
            assert giant.is_set() and not small.is_set()
            second.close()
            assert small.is_set()


@pytest.mark.parametrize("headers", [SIZED, []])
def test_large_requests_take_turns_while_small_ones_pass(headers):
    with holding() as (servicer, channel):
        stub = stubs.QueryServiceStub(channel)
        first, *others = [stub.AddImages.future(LARGE, metadata=headers) for _ in range(8)]
        eventually(lambda: servicer.inside)
        stub.ListCollections(calls.ListCollectionsRequest())
        assert not threading.Event().wait(0.2) and len(servicer.inside) == 1
        first.cancel()
        servicer.let_go.set()
        assert [it.code() for it in others] == [grpc.StatusCode.OK] * 7


def test_a_grpc_upload_that_stalls_or_lies_gives_its_memory_back(monkeypatch):
    monkeypatch.setattr(budgeting, "STALL_SECONDS", 0.1)
    monkeypatch.setattr(budgeting, "_SLOWEST_RATE", 2**40)
    with holding() as (servicer, channel):
        stalled = channel.stream_unary(ADD).future(iter(servicer.let_go.wait, True), metadata=SIZED)
        assert stalled.code() == grpc.StatusCode.CANCELLED
        monkeypatch.undo()
        servicer.let_go.set()
        add = stubs.QueryServiceStub(channel).AddImages
        assert add.future(LARGE, metadata=[(SIZE_HEADER, "5")]).code() == grpc.StatusCode.INVALID_ARGUMENT
        assert add.future(LARGE, metadata=SIZED).code() == grpc.StatusCode.OK


def test_a_full_server_answers_its_probes_and_tells_callers_to_retry(monkeypatch):
    monkeypatch.setattr(serving, "MAX_CONCURRENT_CALLS", 2)
    with holding() as (servicer, channel), Client(servicer.address, retry_for=0) as client:
        running = [stubs.QueryServiceStub(channel).AddImages.future(calls.AddImagesRequest()) for _ in range(2)]
        eventually(lambda: len(servicer.inside) == 2)
        probe = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=serving.LIVENESS))
        assert probe.status == probe.SERVING
        with pytest.raises(ServerBusyError):
            client.list_collections()
        running[0].cancel()
        eventually(lambda: len(servicer.inside) == 1)


def test_http_callers_who_stall_or_hang_up_make_room(monkeypatch):
    body = json.dumps({"images": [{"data": encoded(bytes(MIB))}]}).encode()
    head = b"POST /v1/AddImages HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    head += b"Content-Length: %d\r\n\r\n" % len(body)
    with holding() as (servicer, _), serving_web(servicer.address, Access(), budget=Budget(MIB)) as port:
        face = Face(f"http://127.0.0.1:{port}")
        with socket.create_connection(("127.0.0.1", port)) as caller:
            caller.sendall(head + body)
            eventually(lambda: servicer.inside)
            assert face.post("AddImages?timeout=0.2", body).status == 504
            assert face.post("ListCollections", {}).status == 200
        eventually(lambda: not servicer.inside)
        with monkeypatch.context() as patch, socket.create_connection(("127.0.0.1", port)) as caller:
            patch.setattr(bodies, "STALL_SECONDS", 0.1)
            caller.sendall(head + body[:-1])
            assert b" 408 " in caller.recv(100)
        servicer.let_go.set()
        assert face.post("AddImages", body).status == 200


def test_decoders_wait_for_memory_and_for_each_other_only_while_their_callers_do():
    budget, file = Budget(64 * MIB), io.BytesIO()
    Image.new("1", (3000, 3000)).save(file, "PNG")

    def call(function, *arguments):
        with sandbox.child() as child:
            return child.call(function, *arguments)

    with closing(Sandbox(1, 600, partial(set_memory_gate, ask_for_memory), budget)) as sandbox:
        with sandbox.child(), pytest.raises(AbandonedError):
            until(Deadline(0), lambda: call(os.getpid))
        with pytest.raises(AbandonedError):
            until(Deadline.after(0.1), lambda: call(time.sleep, 600))
        with ThreadPoolExecutor() as pool, budget.line_for(64 * MIB).claim(64 * MIB):
            with pytest.raises(InvalidInputError):  # its header is all that is read
                call(decode_example, b"no image")
            decoding = pool.submit(call, decode_example, file.getvalue())
            assert not threading.Event().wait(0.5) and not decoding.done()
        assert decoding.result().shape == (640, 640, 3)


def test_a_collection_that_cannot_be_planned_holds_up_no_other(make_bench):
    bench, queue = make_bench(shards=0), MemoryQueue("extract", 600)
    for name in ("broken", "sound"):
        bench.add({"a": 1}, collection=name, create_collection=True)
    with bench.storage.catalog.write() as db:
        collections.change(db, collections.find(db, "broken").id, written_at=2e9)  # so that it comes first
        sound = collections.find(db, "sound").id
    dispatcher = Dispatcher(bench.storage.catalog, {"extract": queue}, 600, 600)
    dispatch = dispatcher._dispatch
    dispatcher._dispatch = lambda key: dispatch(key) if key == sound else 1 / 0
    dispatcher.start()
    assert Job.FromString(queue.take(60).job).collection_id == sound
    dispatcher.stop()


def test_idle_collections_are_closed_and_open_again(make_bench, monkeypatch):
    bench = make_bench()
    bench.add({"a": 1})
    bench.settle()
    opened = weakref.ref(bench.searcher.snapshots.newest("default"))
    bench.searcher.snapshots.refresh()
    assert opened()
    monkeypatch.setattr(registry, "_IDLE_SECONDS", 0)
    bench.searcher.snapshots.refresh()
    assert not opened() and bench.search(1) == ["a"]
