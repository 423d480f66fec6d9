"""Stands between a client and a real server, to lose or hold back replies as a network might."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from grpc_status import rpc_status

from coloseek.wire.errors import error_to_status


class Relay(grpc.GenericRpcHandler):
    def __init__(self, channel):
        self._channel = channel
        self.address = ""
        self.calls = Counter()  # that reached the server, by method
        self.lose, self.hold = set(), set()  # methods whose next reply never arrives
        self.refusals = []  # errors for the next calls
        self.holding, self.given_up = threading.Event(), threading.Event()

    def service(self, details):
        return grpc.unary_unary_rpc_method_handler(
            lambda request, context: self._pass(details.method, request, context)
        )

    def _pass(self, path, request, context):
        if self.refusals:
            context.abort_with_status(rpc_status.to_status(error_to_status(self.refusals.pop())))
        method = path.rpartition("/")[2]
        self.calls[method] += 1
        try:
            reply = self._channel.unary_unary(path)(request)
        except grpc.RpcError as error:
            context.set_trailing_metadata(error.trailing_metadata())
            context.abort(error.code(), error.details())
        if method in self.lose:
            self.lose.remove(method)
            context.abort(grpc.StatusCode.UNAVAILABLE, "connection reset")
        if method in self.hold:
            self.hold.remove(method)
            if not context.add_callback(self.given_up.set):  # the caller has left already
                self.given_up.set()
            self.holding.set()
            self.given_up.wait()
        return reply


@contextmanager
def relaying(address):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        relay = Relay(channel)
        server = grpc.server(ThreadPoolExecutor(8), [relay])
        relay.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        try:
            yield relay
        finally:
            server.stop(0).wait()
