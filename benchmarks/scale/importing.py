"""What `coloseek index` costs: CPU, wall time, memory and bytes."""

import json
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.command_line import index_images, timed
from benchmarks.suite import Suite

Figures = dict[str, float]


def import_suite(suite: Suite, data: Path) -> Figures:
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.05):
            peak = max(peak, _own_memory())

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    target = "--data", str(data)
    cpu_ms = index_images(suite, target)
    seconds = time.perf_counter() - start
    images = len(suite.images)
    done.set()
    return {
        "indexing, CPU ms per image": cpu_ms / images,
        "indexing, images per second": images / seconds,
        "indexing, peak MB beyond mapped files": peak / 1e6,
        "index, bytes per image": json.loads(timed("status", *target)[1])["index_bytes"] / images,
    }


def _own_memory() -> int:
    """Of the command, its server and their decoders."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_info()
            total += memory.rss - memory.shared
    return total
