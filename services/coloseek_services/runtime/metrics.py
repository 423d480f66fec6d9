"""Prometheus metrics; docs/monitoring.md lists them. No label holds a collection name or an id."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Literal

from prometheus_client import Counter, Histogram, Metric
from prometheus_client.metrics import disable_created_metrics

from coloseek_services.runtime import readings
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
MODEL_FIT = Histogram("coloseek_model_fit_ratio", "How well the serving model fits new images.", buckets=_FITS)
_SEARCH_STAGES = Histogram("coloseek_search_stage_seconds", "Time in a stage of a search.", ["stage"], buckets=_QUICK)
_INGEST_STAGES = Histogram("coloseek_ingest_stage_seconds", "Time in a stage of ingest.", ["stage"], buckets=_QUICK)

# A counter that first appears at 1 shows no increase, so the first failure would raise no alert.
for _stage in ("accepted", "extracted", "indexed", "reindexed", "failed"):
    IMAGES.labels(_stage)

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
        yield readings.gauge_by("queue", "coloseek_queue_depth", "Jobs queued or running.", depths)

    _queues[queue.name] = queue
    for outcome in JOB_OUTCOMES:
        JOBS.labels(queue.name, outcome)
    readings.watch("queues", read)


def watch_replica(snapshot_lag: Callable[[], float], shard_coverage: Callable[[], float]) -> None:
    """For a query replica. Both functions must answer from memory: they matter most while the catalog is away."""

    def read() -> Iterator[Metric]:
        yield readings.gauge(
            "coloseek_snapshot_lag_seconds", "How long the stalest snapshot has not been current.", snapshot_lag()
        )
        yield readings.gauge(
            "coloseek_shard_coverage_ratio", "The share of shards that this replica can reach.", shard_coverage()
        )

    readings.watch("replica", read)
