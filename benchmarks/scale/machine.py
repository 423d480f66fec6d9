"""What a second core gains, and what the service adds to the library."""

import os
import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.in_process import examples_of, find, index_suite
from benchmarks.scale.importing import Figures, import_suite
from benchmarks.scale.interfaces import RecordingClient, milliseconds, time_raw
from benchmarks.scale.operations import TOP
from benchmarks.scale.searching import as_like, searches_per_second
from benchmarks.scale.server import serving
from benchmarks.suite import Query, Suite
from coloseek import Client
from deploy.servers import Redis


def measure_cores(suite: Suite, work: Path) -> Figures:
    """The caller and the servers share the same one or two cores."""
    usable = sorted(os.sched_getaffinity(0))
    data = work / "cores"
    figures = {}
    for cores in (1, 2):
        os.sched_setaffinity(0, usable[:cores])
        shutil.rmtree(data, ignore_errors=True)
        figures[f"images per second on {cores}"] = import_suite(suite, data)["indexing, images per second"]
        for processes in range(1, cores + 1):
            name = f"searches per second on {cores}, processes: {processes}"
            figures[name] = _search_rate(suite, data, processes, callers=2 * cores)
    os.sched_setaffinity(0, usable)
    shutil.rmtree(data)
    return figures


def _search_rate(suite: Suite, data: Path, processes: int, callers: int) -> float:
    with ExitStack() as stack:
        redis = stack.enter_context(Redis(data / "redis"))
        options = "--only", "query", "--redis", redis.url
        addresses = [stack.enter_context(serving(data, *options)).address for _ in range(processes)]
        return searches_per_second(stack.enter_context(Client("ipv4:" + ",".join(addresses))), suite.queries, callers)


def measure_overhead(suite: Suite, data: Path) -> Figures:
    """The same searches in turn, by the library in this process and by raw gRPC. `data` holds the suite's images."""
    cv2.setNumThreads(1)
    with threadpool_limits(1), serving(data) as server, RecordingClient(server.address) as client:
        snapshot = index_suite(suite)
        requests = [client.time(partial(client.search, as_like(query), TOP))[1][0] for query in suite.queries]

        def in_process(query: Query) -> None:
            find(snapshot, examples_of(query), TOP)

        bare, served = list[float](), list[float]()
        for start in range(0, len(requests), 40):  # in short runs, so that both see the machine at the same speed
            bare += [milliseconds(partial(in_process, query)) for query in suite.queries[start : start + 40]]
            served += map(time_raw, requests[start : start + 40])
    return {
        "library, median ms": float(np.median(bare)),
        "gRPC adds, median ms": float(np.median(np.subtract(served, bare))),
    }
