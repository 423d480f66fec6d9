"""Prometheus metrics and their endpoint; docs/monitoring.md lists them.

No label holds a collection name or an id.
"""

import logging
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from typing import Any, Literal

from prometheus_client import REGISTRY, Counter, Histogram, Metric, MetricsHandler
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.metrics import disable_created_metrics
from prometheus_client.registry import Collector

from coloseek.errors import PreconditionError, UnauthenticatedError
from coloseek_services.runtime.access import Access
from coloseek_services.runtime.queue import Queue

SearchStage = Literal["wait", "snapshot", "examples", "filter", "rank", "shards"]
IngestStage = Literal["accept", "describe", "train", "encode", "build", "merge", "save", "publish"]
JOB_OUTCOMES = ("done", "retried", "buried")
_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_SLOW = (0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)
_FITS = (0.3, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1)

disable_created_metrics()  # type: ignore[no-untyped-call]
CALLS = Counter("coloseek_calls", "gRPC calls answered.", ["method", "code"])
CALL_SECONDS = Histogram("coloseek_call_seconds", "Time to answer a gRPC call.", ["method"], buckets=_QUICK)
JOBS = Counter("coloseek_jobs", "Job deliveries, by outcome: done, retried or buried.", ["queue", "outcome"])
JOB_SECONDS = Histogram("coloseek_job_seconds", "Time to do a job.", ["kind"], buckets=_SLOW)
IMAGES = Counter("coloseek_images", "Images accepted, extracted, indexed, reindexed or failed.", ["stage"])
LEAVES = Counter("coloseek_leaves", "Leaves in the queries of searches and of Score.", ["kind"])
MODEL_FIT = Histogram("coloseek_model_fit_ratio", "How well the serving model fits new images.", buckets=_FITS)
_SEARCH_STAGES = Histogram("coloseek_search_stage_seconds", "Time in a stage of a search.", ["stage"], buckets=_QUICK)
_INGEST_STAGES = Histogram("coloseek_ingest_stage_seconds", "Time in a stage of ingest.", ["stage"], buckets=_QUICK)

# A counter that first appears at 1 shows no increase, so the first failure would raise no alert.
for _stage in ("accepted", "extracted", "indexed", "reindexed", "failed"):
    IMAGES.labels(_stage)

Source = Callable[[], Iterable[Metric]]
_PATIENCE_SECONDS = 4  # well within a scrape's timeout, so that a hung database does not hide the other metrics
_log = logging.getLogger(__name__)
_queues: dict[str, Queue] = {}


def search_stage(stage: SearchStage) -> AbstractContextManager[object]:
    """Times a `with` block."""
    return _SEARCH_STAGES.labels(stage).time()


def ingest_stage(stage: IngestStage) -> AbstractContextManager[object]:
    """Times a `with` block."""
    return _INGEST_STAGES.labels(stage).time()


def watch_queue(queue: Queue) -> None:
    def read() -> Iterator[Metric]:
        depths = {name: one.depth() for name, one in _queues.items()}
        yield gauge_by("queue", "coloseek_queue_depth", "Jobs queued or running.", depths)

    _queues[queue.name] = queue
    for outcome in JOB_OUTCOMES:
        JOBS.labels(queue.name, outcome)
    watch("queues", read)


def watch_replica(
    snapshot_lag: Callable[[], float], shard_coverage: Callable[[], float], vector_bytes: Callable[[], int]
) -> None:
    """For a query replica. The functions must answer from memory: they matter most while the catalog is down."""

    def read() -> Iterator[Metric]:
        yield gauge(
            "coloseek_snapshot_lag_seconds", "How long the stalest snapshot has not been current.", snapshot_lag()
        )
        yield gauge(
            "coloseek_shard_coverage_ratio", "The share of shards that this replica can reach.", shard_coverage()
        )
        yield gauge("coloseek_vector_bytes", "The callers' vectors in this replica's memory.", vector_bytes())

    watch("replica", read)


def gauge(name: str, description: str, value: float) -> Metric:
    return GaugeMetricFamily(name, description, value)


def gauge_by(label: str, name: str, description: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, description, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


class Readings(Collector):
    """Gauges that are read when Prometheus asks. A source that fails or is late reads 0 in `coloseek_source_up`."""

    def __init__(self, patience: float = _PATIENCE_SECONDS) -> None:
        self._patience = patience
        self._sources: dict[str, Source] = {}
        self._latest: dict[str, Future[list[Metric]]] = {}

    def watch(self, name: str, source: Source) -> None:
        self._sources = self._sources | {name: source}

    def describe(self) -> list[Metric]:
        return []

    def collect(self) -> Iterator[Metric]:
        deadline = time.monotonic() + self._patience
        answered = {}
        for name, reading in [(name, self._read(name, source)) for name, source in self._sources.items()]:
            try:
                yield from reading.result(max(0, deadline - time.monotonic()))
                answered[name] = 1
            except Exception:
                _log.debug("the %s gauges could not be read", name, exc_info=True)
                answered[name] = 0
        yield gauge_by("source", "coloseek_source_up", "Whether a source of gauges answered this scrape.", answered)

    def _read(self, name: str, source: Source) -> Future[list[Metric]]:
        """Joins a reading that is still under way. The thread is a daemon, unlike a pool's, so it holds up no exit."""
        if (running := self._latest.get(name)) and not running.done():
            return running
        reading = self._latest[name] = Future[list[Metric]]()

        def run() -> None:
            try:
                reading.set_result(list(source()))
            except Exception as error:
                reading.set_exception(error)

        threading.Thread(target=run, name=f"{name}-gauges", daemon=True).start()
        return reading


_readings = Readings()
REGISTRY.register(_readings)
watch = _readings.watch


def serve_metrics(host: str, port: int, access: Access, tls: ssl.SSLContext | None) -> int:
    """Serves until the process ends, behind the same tokens and TLS as the gRPC calls. Returns the port."""

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            try:
                access.authenticate(self.headers.get("Authorization", ""))
            except UnauthenticatedError:
                self.send_error(HTTPStatus.UNAUTHORIZED)
            else:
                super().do_GET()

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: Any, client_address: Any) -> None:
            _log.debug("a metrics request failed", exc_info=True)

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise PreconditionError(
            f"cannot serve metrics on {host}, port {port}: {error.strerror}; choose another with --metrics-port"
        ) from None
    if tls:  # the handshake is left to each request's thread, so that a silent client holds up no other
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, args=[3600], name="metrics", daemon=True).start()
    return server.server_port
