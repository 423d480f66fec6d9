"""Thousands of small collections in one server that may open few files."""

import os
import resource
import statistics
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from benchmarks.endurance.pictures import shapes
from benchmarks.scale.server import serving
from coloseek import Client, like, stored
from coloseek.errors import ColoSeekError
from coloseek.limits import MIB
from coloseek_services.catalog import collections
from coloseek_services.runtime.settings import Settings
from coloseek_services.store import transfer
from coloseek_services.store.storage import open_storage
from deploy.servers import Postgres
from deploy.stack import COMMAND

_IMAGES, _DESCRIPTORS, _IDLE_SECONDS, _DELETES = 8, 1_024, 10, 10


def serve_tenants(folder: Path, count: int, postgres: bool) -> dict[str, object]:
    """The collections are copies of one, each with its own files. Every one is searched."""
    with serving(folder / "seed") as server, Client(server.address) as client:
        client.add({str(number): shapes(number) for number in range(_IMAGES)})
        client.wait(settled=True)
    (folder / "data").mkdir()
    with ExitStack() as running:
        if postgres:
            os.environ.update(running.enter_context(Postgres(folder / "postgres", sync=False)).variables())
            os.environ["COLOSEEK_FILES"] = str(folder / "files")
            subprocess.run([*COMMAND, "migrate", "--data", folder / "data"], stdout=subprocess.DEVNULL, check=True)
        _copy(folder / "seed", folder / "data", count)
        resource.setrlimit(resource.RLIMIT_NOFILE, (_DESCRIPTORS, _DESCRIPTORS))
        began = time.monotonic()
        server = running.enter_context(serving(folder / "data"))
        figures = {"collections": count, "seconds to start": round(time.monotonic() - began)}
        return figures | _use(
            running.enter_context(Client(server.address, retry_for=0)), psutil.Process(server.pid), count
        )


def _copy(seed: Path, data: Path, count: int) -> None:
    source = open_storage(Settings(data=seed, catalog=None, files=None))
    target = open_storage(Settings(data=data))
    with closing(source.catalog), closing(target.catalog):
        with source.catalog.read() as db:
            original = collections.find(db, "default")
        for number in range(count):
            transfer.move(source, original.id, target, f"tenant-{number}", 1, lambda *_: None)


def _use(client: Client, server: psutil.Process, count: int) -> dict[str, object]:
    violations, peaks, deletes = [], [], []
    for number in range(count):
        image_id = str(number % _IMAGES)
        try:
            if client.using(f"tenant-{number}").search(like(stored(image_id)), 1).hits[0].image_id != image_id:
                violations.append(f"tenant-{number} does not find {image_id}")
        except ColoSeekError as error:
            violations.append(f"tenant-{number}: {error}")
        memory = server.memory_info()
        peaks.append((server.num_fds(), memory.rss // MIB, (memory.rss - memory.shared) // MIB))
    spent = sum(server.cpu_times()[:2])
    time.sleep(_IDLE_SECONDS)
    idle = (sum(server.cpu_times()[:2]) - spent) / _IDLE_SECONDS
    for number in range(_DELETES):
        began = time.monotonic()
        client.using(f"tenant-{number}").delete(["0"])
        deletes.append(1000 * (time.monotonic() - began))
    descriptors, resident, own = map(max, zip(*peaks, strict=True))
    return {
        "most descriptors": descriptors,
        "peak MiB": resident,
        "peak MiB without mapped files": own,
        "cores when idle": round(idle, 2),
        "median ms for a delete": round(statistics.median(deletes)),
        "violations": violations,
    }
