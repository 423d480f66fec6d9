"""The fault run: kills, servers lost, repeated jobs, upgrades, a crashing decoder and a full disk, under mixed load."""

import os
import random
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import redis
from sqlalchemy import update

from benchmarks.endurance.load import Load
from benchmarks.endurance.pictures import crashing_python_path, shapes
from coloseek import Client
from coloseek.errors import OverloadedError, PreconditionError, UnavailableError
from coloseek.v1 import job_pb2
from coloseek_engine.recipe import Recipe
from coloseek_services.catalog import collections, dialects
from coloseek_services.catalog.database import FILE_NAME, Catalog
from coloseek_services.catalog.state import BLOCK
from coloseek_services.catalog.tables import models
from coloseek_services.scheduler.dispatcher import QUEUE_NAMES
from deploy.servers import Redis, free_ports
from deploy.stack import GROUPS, Stack, running_stack

# Short times, so that reclaiming and cleaning up happen often.
_SETTINGS: dict[str, Any] = {"lease_seconds": 2, "grace_seconds": 5, "min_free_bytes": "16MiB"}
_KILLS_PER_ROUND = 10  # of the other faults
_SEARCHES_PER_OUTAGE = 20
_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Faults:
    stack: Stack
    load: Load
    rng: random.Random

    def kill(self, name: str) -> None:
        self.stack.stop(name, signal.SIGKILL)
        self.stack.start(name)
        if name in self.stack.replicas and (others := [it for it in self.stack.replicas if it != name]):
            self._search_without_retrying("searches with a replica dead", self.rng.choice(others))
        self.stack.await_ready(name)

    def restart_redis(self) -> None:
        self.stack.servers["redis"].kill()
        self._search_without_retrying("searches with Redis down")
        self.load.add([f"without-redis-{self.rng.random()}"])
        self.stack.servers["redis"].start()

    def fail_redis_over(self) -> None:
        """A replica takes over the address. The old primary follows it, and keeps the connections that it had."""
        old = self.stack.servers["redis"]
        if demoted := self.stack.servers.pop("demoted redis", None):
            demoted.stop()
        new = self.stack.servers["demoted redis"] = Redis(old.folder / "next")
        new.start()
        with redis.Redis("127.0.0.1", old.port) as first, redis.Redis("127.0.0.1", new.port) as second:
            first.config_set("repl-diskless-sync-delay", 0)
            second.replicaof("127.0.0.1", old.port)
            while second.info("replication")["master_link_status"] != "up":
                time.sleep(0.05)
            second.replicaof("NO", "ONE")
            old.port, new.port = free_ports(1)[0], old.port
            first.config_set("port", old.port)
            second.config_set("port", new.port)
            first.replicaof("127.0.0.1", new.port)
        self.stack.servers.update({"redis": new, "demoted redis": old})
        self.load.add([f"after-failover-{self.rng.random()}"])
        self.load.client.wait(timeout=_PATIENCE_SECONDS)

    def upgrade(self) -> None:
        """The catalog says that an earlier version made the index, and an indexer dies while it is made again."""
        url = self.stack.variables.get("COLOSEEK_CATALOG")
        place = dialects.parse_url(url) if url else dialects.file_url(self.stack.data / FILE_NAME)
        with closing(Catalog(place)) as catalog, catalog.write() as db:
            collection = collections.lock(db, collections.find(db, self.load.client.collection).id)
            earlier = Recipe(tuple(it._replace(version=it.version - 1) for it in collection.recipe.ingredients))
            db.execute(update(models).where(models.c.collection_id == collection.id).values(recipe=earlier.to_json()))
            collections.advance(db, collection.id)
        self.kill("indexing")
        self.load.search(self.load.client, self.rng)  # which waits for the upgrade

    def restart_postgres(self) -> None:
        self._storage_outage("postgres", "searches with PostgreSQL down")

    def restart_s3(self) -> None:
        self._storage_outage("s3", "searches with S3 down")

    def freeze_replica(self) -> None:
        frozen, called = self.rng.sample(self.stack.replicas, 2)
        self.stack.processes[frozen].send_signal(signal.SIGSTOP)
        self._search_without_retrying("searches with a replica frozen", called)
        self.stack.processes[frozen].send_signal(signal.SIGCONT)

    def wipe_redis(self) -> None:
        with redis.Redis.from_url(self.stack.redis_url) as client:
            client.flushall()

    def repeat_jobs(self) -> None:
        """Every kind twice, behind the back of the queue's own check for repeats."""
        block = self.load.client.describe().status.version // BLOCK
        with redis.Redis.from_url(self.stack.redis_url) as client:
            for kind, queue in [*QUEUE_NAMES.items()] * 2:
                for part in (max(0, block - 1), block) if kind == job_pb2.JOB_KIND_EXTRACT else (0, 1):
                    job = job_pb2.Job(kind=kind, collection_id=1, part=part)
                    client.xadd(f"coloseek:{{{queue}}}:jobs", {"job": job.SerializeToString()})

    def kill_decoder(self) -> None:
        self.load.add_decoder_killer()

    def rebuild(self) -> None:
        self.load.client.rebuild()

    def reshard(self) -> None:
        with suppress(PreconditionError):  # the last one is still under way
            self.load.client.reshard(5 - self.load.client.describe().shards)  # from 2 to 3, and back

    def fill_disk(self) -> None:
        """To the last byte, while the workers have a backlog."""
        self.load.add([f"before-full-disk-{self.rng.random()}" for _ in range(16)])
        ballast = self.stack.data / "ballast"
        with ballast.open("wb", buffering=0) as file:
            for _ in range(20):  # again and again, since cleaning up makes room
                with suppress(OSError):
                    while True:
                        file.write(bytes(2**20))
                time.sleep(0.1)
        try:
            self.load.client.add({"on a full disk": shapes(0)})
            self.load.violations.append("a write was accepted on a full disk")
        except OverloadedError:
            self.load.counts["writes refused"] += 1
        self._search_without_retrying("searches on a full disk")
        ballast.unlink()

    def _storage_outage(self, name: str, counter: str) -> None:
        self.stack.servers[name].kill()
        self._search_without_retrying(counter)
        with Client(self.stack.address, retry_for=0) as client:
            try:
                client.add({f"without {name}": shapes(0)})
                self.load.violations.append(f"a write was accepted without {name}")
            except UnavailableError:
                self.load.counts["writes refused"] += 1
        self.stack.servers[name].start()

    def _search_without_retrying(self, counter: str, replica: str | None = None) -> None:
        with Client(self.stack.addresses[replica or self.rng.choice(self.stack.replicas)], retry_for=0) as client:
            for _ in range(_SEARCHES_PER_OUTAGE):
                self.load.search(client, self.rng)
                self.load.counts[counter] += 1


def run_faults(
    data: Path, kills: int, seed: int, cluster: bool, may_fill_disk: bool, log: IO[str]
) -> dict[str, object]:
    os.environ["PYTHONPATH"] = crashing_python_path()
    with (
        running_stack(data, cluster=cluster, log=log, **_SETTINGS) as stack,
        Client(stack.any_replica, retry_for=120) as client,
    ):
        client.create_collection(client.collection, shards=GROUPS if cluster else 1)
        load = Load(client)
        load.add(["first"])
        client.wait()
        faults = Faults(stack, load, random.Random(seed))
        with ThreadPoolExecutor() as pool:
            running = [
                pool.submit(load.write, seed + 1),
                pool.submit(load.write, seed + 2),
                pool.submit(load.read, seed),
            ]
            try:
                for name, fault in _schedule(faults, kills, may_fill_disk):
                    time.sleep(faults.rng.uniform(0, 1))
                    fault()
                    load.counts[name] += 1
            finally:
                load.stop.set()
            for thread in running:
                thread.result()
        load.check()
        load.violations += [f"{name} died by itself" for name, it in stack.processes.items() if it.poll() is not None]
    return {**dict(sorted(load.counts.items())), "violations": load.violations}


def _schedule(faults: Faults, kills: int, may_fill_disk: bool) -> list[tuple[str, Callable[[], None]]]:
    others = [faults.restart_redis, faults.wipe_redis, faults.repeat_jobs, faults.kill_decoder, faults.rebuild]
    others += [faults.fail_redis_over, faults.upgrade]
    others += [faults.fill_disk] if may_fill_disk else []
    if faults.stack.is_cluster:
        others += [faults.restart_postgres, faults.restart_s3, faults.freeze_replica, faults.reshard]
    names = list(faults.stack.addresses)
    schedule = [(fault.__name__.replace("_", " "), fault) for fault in others] * max(1, kills // _KILLS_PER_ROUND)
    schedule += [("kill -9", partial(faults.kill, names[number % len(names)])) for number in range(kills)]
    return faults.rng.sample(schedule, len(schedule))
