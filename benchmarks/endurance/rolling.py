"""A rolling restart under load. Searches are never retried, and go where a Kubernetes Service would send them."""

import random
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from benchmarks.endurance.load import Load
from coloseek import Client
from coloseek.errors import ColoSeekError
from deploy.stack import GROUPS, Stack

_PROBE_SECONDS = 0.25
_PAUSE_SECONDS = 0.05
_SEARCHERS = 2


class Balancer:
    """Holds a client for each replica whose last readiness probe passed."""

    def __init__(self, stack: Stack) -> None:
        self._addresses = [stack.addresses[name] for name in stack.replicas]
        self._resources = ExitStack()
        self.ready: dict[str, Client] = {}

    def probe(self) -> None:
        self.ready = {it: self.ready.get(it) or self._connect(it) for it in self._addresses if _is_ready(it)}

    def close(self) -> None:
        self._resources.close()

    def _connect(self, address: str) -> Client:
        return self._resources.enter_context(Client(address, retry_for=0))


def roll(stack: Stack, images: int, names: Sequence[str]) -> dict[str, object]:
    """Each of `names` gets SIGTERM as soon as the one before it is ready again."""
    with Client(stack.any_replica) as client, ThreadPoolExecutor() as pool, ExitStack() as resources:
        client.create_collection(client.collection, shards=GROUPS)
        load = Load(client)
        balancer = Balancer(stack)
        times: list[float] = []
        resources.callback(balancer.close)
        load.add([f"first-{number}" for number in range(images)])
        client.wait(settled=True)
        balancer.probe()

        def probe() -> None:
            while not load.stop.wait(_PROBE_SECONDS):
                balancer.probe()

        def search(rng: random.Random) -> None:
            while not load.stop.wait(_PAUSE_SECONDS):
                began = time.monotonic()
                try:
                    load.search(rng.choice(list(balancer.ready.values())), rng)
                except ColoSeekError as error:
                    load.violations.append(f"a search failed: {error}")
                times.append(1000 * (time.monotonic() - began))

        running = [pool.submit(probe), pool.submit(load.write, 0)]
        running += [pool.submit(search, random.Random(seed)) for seed in range(_SEARCHERS)]
        try:
            for name in names:
                if status := stack.stop(name):
                    load.violations.append(f"{name} ended with status {status}")
                stack.start(name)
                stack.await_ready(name)
                load.counts["restarts"] += 1
        finally:
            load.stop.set()
        for thread in running:
            thread.result()
        load.check()
    spread = [round(it) for it in (statistics.median(times), statistics.quantiles(times, n=100)[98], max(times))]
    return {**dict(sorted(load.counts.items())), "ms, median, p99 and most": spread, "violations": load.violations}


def _is_ready(address: str) -> bool:
    """On a connection of its own, as a kubelet's probe is."""
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    with suppress(grpc.RpcError), grpc.insecure_channel(address, options) as channel:
        health: Any = HealthStub(channel)  # its type stub lists no calls
        return bool(health.Check(HealthCheckRequest(), timeout=5).status == HealthCheckResponse.SERVING)
    return False
