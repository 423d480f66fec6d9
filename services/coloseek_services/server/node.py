"""Puts one process together: storage, queues, the chosen services and their workers."""

import math
import os
import resource
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module

import grpc

from coloseek.errors import ColoSeekError
from coloseek.v1.job_pb2 import Job
from coloseek_services.catalog.collections import DroppedError
from coloseek_services.runtime import logs, metrics
from coloseek_services.runtime.access import Access
from coloseek_services.runtime.budget import Budgets, keep_no_large_buffers
from coloseek_services.runtime.queue import MemoryQueue, Queue
from coloseek_services.runtime.server import Server, Service
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.starting import SINGLE_THREADED, configure_process
from coloseek_services.runtime.worker import Stopping, Worker
from coloseek_services.scheduler import gauges
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.dispatcher import QUEUE_NAMES, Dispatcher
from coloseek_services.store import cleanup
from coloseek_services.store.storage import Storage, open_storage

SERVICES = ("query", "extraction", "training", "indexing")
_LINGER_SECONDS = 5


@dataclass(slots=True)
class Node:
    """The services of one process."""

    services: list[Service]
    budgets: Budgets
    linger_seconds: float
    servers: list[Server] = field(default_factory=list)
    workers: list[Worker] = field(default_factory=list)
    ready: bool = False

    def listen(self, address: str, access: Access, credentials: grpc.ServerCredentials | None = None) -> int:
        self.servers.append(Server(self.services, address, access, self.budgets.grpc, credentials))
        return self.servers[-1].port

    def start(self) -> None:
        """Begins to take jobs and, once it is warm, to report that it is ready."""
        for worker in self.workers:
            worker.start()
        for service in self.services:
            service.prepare()
        self._report(ready=True)

    def retire(self) -> None:
        """Reports that it is not ready, and serves on until its callers have heard, or another signal comes."""
        if self.ready:
            self._report(ready=False)
            for service in self.services:
                service.retire()
            with suppress(KeyboardInterrupt):
                time.sleep(self.linger_seconds)

    def _report(self, ready: bool) -> None:
        self.ready = ready
        for server in self.servers:
            server.set_ready(ready)


@contextmanager
def running_node(settings: Settings, names: Sequence[str], job_seconds: float = math.inf) -> Iterator[Node]:
    """On the way out, calls end and each worker finishes its job or hands it back, within `job_seconds` too."""
    _configure_process(settings, names[0] if len(names) == 1 else "all")
    storage = open_storage(settings)
    queues = _open_queues(settings)
    stopping = Stopping()
    dispatcher = Dispatcher(storage.catalog, queues, settings.lease_seconds / 2, settings.grace_seconds)
    context = Context(settings, storage, dispatcher.nudge, stopping, Budgets.sharing(settings.memory_bytes))
    services = [import_module(f"coloseek_services.{name}.service").build(context) for name in names]
    node = Node(services, context.budgets, _linger_seconds(settings) if "query" in names else 0)
    for queue in queues.values():
        metrics.watch_queue(queue)
    if "query" in names:
        gauges.watch_storage(storage)
    with ExitStack() as shutdown:
        shutdown.enter_context(closing(storage.catalog))
        for service in node.services:
            shutdown.callback(service.close)
            for consumer in service.consumers:
                queue = queues[consumer.queue]
                handle = _unless_dropped(consumer.handle)
                node.workers.append(Worker(queue, handle, dispatcher.finished, consumer.threads, stopping))
        with ExitStack() as running:
            running.callback(_drain, node, stopping, settings.drain_seconds, job_seconds)
            running.callback(dispatcher.stop)
            running.callback(node.retire)
            dispatcher.start()
            yield node
        if not settings.redis:
            _clean_alone(storage, settings.drain_seconds)


def sleep_until(event: threading.Event) -> None:
    """Wakes twice a second, because a signal that the system hands to another thread does not end a wait."""
    while not event.wait(0.5):
        pass


def _configure_process(settings: Settings, name: str) -> None:
    logs.configure(settings.log_level, settings.log_format, name)
    keep_no_large_buffers()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError):  # macOS names a hard limit that it does not grant
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # each connection holds a descriptor
    if not SINGLE_THREADED.items() <= os.environ.items():  # so libraries may have been loaded with their pools
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)
    configure_process()


def _linger_seconds(settings: Settings) -> float:
    if settings.linger_seconds is None:
        return _LINGER_SECONDS if settings.peers else 0
    return settings.linger_seconds


def _open_queues(settings: Settings) -> dict[str, Queue]:
    names = set(QUEUE_NAMES.values())
    if not settings.redis:
        return {name: MemoryQueue(name, settings.lease_seconds) for name in names}

    from coloseek_services.runtime.redis_queue import RedisQueue, connect

    client = connect(settings.redis.get_secret_value())
    return {name: RedisQueue(client, name, settings.lease_seconds) for name in names}


def _unless_dropped(handle: Callable[[Job], None]) -> Callable[[Job], None]:
    def run(job: Job) -> None:
        with suppress(DroppedError):
            handle(job)

    return run


def _drain(node: Node, stopping: Stopping, seconds: float, job_seconds: float) -> None:
    deadline = time.monotonic() + min(seconds, job_seconds)
    stopping.set()
    drained = [server.drain(seconds) for server in node.servers]
    for worker in node.workers:
        worker.join(deadline)
    for event in drained:
        event.wait()


def _clean_alone(storage: Storage, seconds: float) -> None:
    """With no other process to read them, files need no grace. The next start may be a long way off."""
    out_of_time = Stopping()
    timer = threading.Timer(seconds, out_of_time.set)
    timer.start()
    with suppress(ColoSeekError):
        cleanup.clean(storage, 0, out_of_time)
        cleanup.remove_unnamed(storage, 0)  # what has just been repacked
    timer.cancel()
