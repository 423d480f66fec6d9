"""A gRPC server with health and reflection, and what a service gives it."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from coloseek.client.connection import KEEPALIVE_OPTIONS
from coloseek.errors import PreconditionError
from coloseek.limits import MAX_MESSAGE_BYTES
from coloseek.v1.job_pb2 import Job
from coloseek_services.runtime.access import Access, Role
from coloseek_services.runtime.budget import Budget
from coloseek_services.runtime.interceptor import Interceptor, Method

MAX_CONCURRENT_CALLS = 256  # to one service; more are refused with SERVER_BUSY
LIVENESS = "liveness"  # the health service's name for the process; the empty name is its readiness
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or two servers would silently share a port
]
_NETWORK_OPTIONS = [
    ("grpc.max_connection_age_ms", 60_000),  # clients look for new replicas only when a connection ends
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
    ("grpc.keepalive_permit_without_calls", 1),
    *KEEPALIVE_OPTIONS,
]


@dataclass(frozen=True, slots=True)
class Consumer:
    """A service's share of one queue."""

    queue: str
    handle: Callable[[Job], None]
    threads: int


@dataclass(frozen=True, slots=True)
class Service:
    descriptor: ServiceDescriptor
    register: Callable[[grpc.Server], None]
    roles: Mapping[str, Role]  # for every method
    consumers: Sequence[Consumer] = ()
    close: Callable[[], None] = lambda: None
    prepare: Callable[[], None] = lambda: None  # returns when the service is warm
    retire: Callable[[], None] = lambda: None  # called when the process stops being ready
    companions: Sequence["Service"] = ()  # further gRPC services on the same port
    is_internal: bool = False  # only other replicas call it


class Server:
    """Listens at once, and reports that it is alive but not ready until `set_ready`."""

    def __init__(
        self,
        services: Sequence[Service],
        address: str,
        access: Access,
        budget: Budget,
        credentials: grpc.ServerCredentials | None = None,
    ) -> None:
        services = [it for service in services for it in (service, *service.companions)]
        methods = {}
        for service in services:
            places = threading.Semaphore(MAX_CONCURRENT_CALLS)
            counted = None if service.is_internal else budget
            for name in service.descriptor.methods_by_name:
                methods[f"/{service.descriptor.full_name}/{name}"] = Method(service.roles[name], places, counted)
        threads = (len(services) + 1) * MAX_CONCURRENT_CALLS  # with room for the probes and the refusals
        self._server = grpc.server(
            ThreadPoolExecutor(threads, "call"),
            interceptors=[Interceptor(access, methods)],
            options=_OPTIONS if address.startswith("unix:") else _OPTIONS + _NETWORK_OPTIONS,
        )
        for service in services:
            service.register(self._server)
        self._names = [service.descriptor.full_name for service in services]
        self._health = health.HealthServicer()
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        self.set_ready(False)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection([*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        try:
            if credentials:
                self.port = self._server.add_secure_port(address, credentials)
            else:
                self.port = self._server.add_insecure_port(address)
        except RuntimeError:
            raise PreconditionError(f"cannot listen on {address}: it is in use, or not this machine's") from None
        self._server.start()

    def set_ready(self, ready: bool = True) -> None:
        status = health_pb2.HealthCheckResponse.SERVING if ready else health_pb2.HealthCheckResponse.NOT_SERVING
        for name in ["", *self._names]:
            self._health.set(name, status)

    def drain(self, seconds: float) -> threading.Event:
        """Refuses new calls. The event is set when the running ones have ended or been cut off."""
        self._health.enter_graceful_shutdown()
        return self._server.stop(seconds)
