"""Prometheus metrics. No label holds a collection name or an id."""

import math

from prometheus_client import Counter, Gauge, Histogram

from coloseek.errors import UnavailableError
from coloseek_services.runtime.queue import Queue

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

CALLS = Counter("coloseek_calls", "gRPC calls answered.", ["method", "code"])
CALL_SECONDS = Histogram("coloseek_call_seconds", "Time to answer a gRPC call.", ["method"], buckets=_BUCKETS)
JOBS = Counter("coloseek_jobs", "Job deliveries, by outcome: done, retried or buried.", ["queue", "outcome"])
JOB_SECONDS = Histogram("coloseek_job_seconds", "Time to do a job.", ["kind"], buckets=_BUCKETS)
IMAGES = Counter("coloseek_images", "Images accepted, extracted, indexed, reindexed or failed.", ["stage"])
_QUEUE_DEPTH = Gauge("coloseek_queue_depth", "Jobs queued or running; NaN while the queue is away.", ["queue"])


def watch_queue(queue: Queue) -> None:
    def depth() -> float:
        try:
            return queue.depth()
        except UnavailableError:
            return math.nan

    _QUEUE_DEPTH.labels(queue.name).set_function(depth)
