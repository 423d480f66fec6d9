"""Query replicas in this process, over a workbench's storage, which ask each other by real gRPC calls."""

import math
import threading
from contextlib import contextmanager
from dataclasses import replace

from benchmarks.endurance.pictures import shapes
from coloseek import Search, like
from coloseek.errors import UnavailableError
from coloseek.v1 import query_service_pb2
from coloseek.wire import searches as wire_queries
from coloseek_engine.deadline import Deadline
from coloseek_services.query.calls.searches import Searcher
from coloseek_services.query.calls.shards import as_replica
from coloseek_services.runtime.access import load_access
from coloseek_services.runtime.server import Server, Service
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import grpc_credentials
from coloseek_services.runtime.worker import Stopping
from coloseek_services.scheduler.context import Context
from deploy.servers import free_ports
from tests.services.processes import eventually


class Line:
    """Stands before one method of a real part, which it can cut off or freeze."""

    def __init__(self, part, method):
        self._part, self._method = part, method
        self.cut, self.flowing = False, threading.Event()
        self.flowing.set()

    def __getattr__(self, name):
        if name == self._method:
            self.flowing.wait()
            if self.cut:
                raise UnavailableError("the line is cut")
        return getattr(self._part, name)

    @contextmanager
    def away(self, how):
        self.cut = how == "cut"
        if how == "frozen":
            self.flowing.clear()
        try:
            yield
        finally:
            self.cut = False
            self.flowing.set()


class Replica:
    def __init__(self, bench, **settings):
        settings, self.stopping = Settings(**settings), Stopping()
        self.catalog, self.files = Line(bench.storage.catalog, "read"), Line(bench.storage.store, "map")
        storage = replace(bench.storage, catalog=self.catalog, store=self.files, is_remote=True)
        context = Context(settings, storage, lambda _: None, self.stopping)
        self.searcher = Searcher(context, bench.sandbox)
        query = Service(query_service_pb2.DESCRIPTOR.services_by_name["QueryService"], lambda _: None, {})
        self.service = as_replica(query, context, self.searcher)
        self.address = f"{settings.host}:{settings.port or 0}"
        self.server = Server(
            self.service.companions,
            self.address,
            load_access(settings),
            context.budgets.grpc,
            grpc_credentials(settings),
        )

    def search(self, query, top=100, seconds=math.inf, **fields):
        """`query` may be the number of a picture."""
        return self.searcher.search(request(query, top, **fields), Deadline.after(seconds))

    def found(self, query, **fields):
        return [hit.image_id for hit in self.search(query, **fields).hits]

    def stop(self):
        self.stopping.set()
        self.service.close()
        self.server.drain(0).wait()


class Replicas:
    def __init__(self, bench, stack):
        self._bench, self._stack = bench, stack

    def one(self, **settings):
        """It is not yet warm."""
        replica = Replica(self._bench, **settings)
        self._stack.callback(replica.stop)
        return replica

    def whole(self, **settings):
        replica = self.one(**settings)
        replica.service.prepare()
        return replica

    def two_groups(self, count, host="127.0.0.1", **settings):
        ports = free_ports(count)
        settings |= {"groups": 2, "peers": ", ".join(f"{host}:{port}" for port in ports)}
        started = [self.one(replica=number, port=port, **settings) for number, port in enumerate(ports)]
        for replica in started:
            replica.service.prepare()
        eventually(lambda: all(knows(replica, count - 1) for replica in started))
        return started


def knows(replica, others):
    """Shards 0 and 1 of any collection are in different groups."""
    return sum(peer.ready for shard in (0, 1) for peer in replica.searcher.peers.holding(0, shard)) == others


def request(query, top=100, **fields):
    message = wire_queries.search_to_wire("", Search(like(shapes(query)) if isinstance(query, int) else query, top))
    message.MergeFrom(query_service_pb2.SearchRequest(**fields))
    return message
