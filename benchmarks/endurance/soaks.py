"""Runs without faults, which show what builds up over many writes."""

import random
import statistics
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from benchmarks.endurance.pictures import Pictures
from coloseek import Client, NewImage, like
from coloseek.limits import MIB
from deploy.stack import SERVICES, Stack


def churn(client: Client, pictures: Pictures, images: int) -> dict[str, object]:
    """Deletes half of the images and replaces a third of them; then each of the rest must be its own first hit."""
    rng = random.Random(0)
    numbers = {str(number): number for number in range(images)}
    _add(client, pictures, numbers.items())
    before = client.wait(settled=True)
    deleted = rng.sample(sorted(numbers), images // 2)
    client.delete(deleted)
    for image_id in deleted:
        del numbers[image_id]
    replaced = {image_id: images + numbers[image_id] for image_id in rng.sample(sorted(numbers), images // 3)}
    _add(client, pictures, replaced.items())
    after = client.wait(settled=True)
    numbers = numbers | replaced
    first, strays = 0, 0
    for image_id, number in numbers.items():
        found = [hit.image_id for hit in client.search(like(pictures(number))).hits]
        first += found[:1] == [image_id]
        strays += sum(other not in numbers for other in found)
    return {
        "live images": after.images,
        "replaced": len(replaced),
        "found first": first,
        "deleted ids among the hits": strays,
        "segments before and after": [before.segments, after.segments],
        "index MiB before and after": [before.index_bytes // MIB, after.index_bytes // MIB],
    }


def memory(stack: Stack, client: Client, pictures: Pictures, images: int, stages: int = 10) -> dict[str, object]:
    """Each service's own memory in MiB, with its children and without mapped files, in each stage of an import."""
    peaks = {name: [0] * stages for name in SERVICES}
    resting = {name: [0] * stages for name in SERVICES}
    stage, done = 0, threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            for name in SERVICES:
                peaks[name][stage] = max(peaks[name][stage], _own_mib(stack, name))

    threading.Thread(target=watch, daemon=True).start()
    for stage in range(stages):
        numbers = range(stage * images // stages, (stage + 1) * images // stages)
        _add(client, pictures, ((str(number), number) for number in numbers))
        status = client.wait(settled=True)
        for name in SERVICES:
            resting[name][stage] = _own_mib(stack, name)
    done.set()
    return {"images": status.images, "segments": status.segments, "peak MiB": peaks, "resting MiB": resting}


def trickle(client: Client, pictures: Pictures, rate: int, seconds: int) -> dict[str, object]:
    """Single-image adds on a fixed schedule, into a collection that has its model, with the counts of each second."""
    first = 256
    _add(client, pictures, ((str(number), number) for number in range(first)))
    client.wait(settled=True)
    files = [pictures(first + number) for number in range(rate * seconds)]
    start, statuses = time.monotonic(), []

    def add(number: int) -> float:
        client.add({f"single-{number}": files[number]})
        return time.monotonic() - start - number / rate  # from when it was due, so that falling behind shows

    with ThreadPoolExecutor(16) as pool:
        calls = []
        for number in range(len(files)):
            time.sleep(max(0, start + number / rate - time.monotonic()))
            calls.append(pool.submit(add, number))
            if number % rate == rate - 1:
                statuses.append(client.describe().status)
    sent = time.monotonic() - start
    last = client.wait(settled=True)
    percentiles = statistics.quantiles([1000 * call.result() for call in calls], n=100)
    return {
        "adds a second": round(len(files) / sent, 1),
        "reply ms, median and p99": [round(percentiles[49]), round(percentiles[98])],
        "segments, median and most": _median_and_most([status.segments for status in statuses]),
        "pending, median and most": _median_and_most([status.pending for status in statuses]),
        "images and segments at rest": [last.images, last.segments],
    }


def _add(client: Client, pictures: Pictures, numbers: Iterable[tuple[str, int]]) -> None:
    if failures := client.add(NewImage(image_id, pictures(number)) for image_id, number in numbers).failures:
        raise RuntimeError(f"images were refused: {failures}")


def _median_and_most(values: list[int]) -> list[int]:
    return [statistics.median_low(values), max(values)]


def _own_mib(stack: Stack, name: str) -> int:
    process = psutil.Process(stack.processes[name].pid)
    total = 0
    for member in (process, *process.children()):
        with suppress(psutil.NoSuchProcess):
            usage = member.memory_info()
            total += usage.rss - usage.shared
    return total // MIB
