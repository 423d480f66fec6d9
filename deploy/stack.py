"""Redis and the four services as processes of their own, on loopback: `make stack`, and the tests and benchmarks."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PORTS = {"query": 50051, "extraction": 50052, "training": 50053, "indexing": 50054, "redis": 50079}
SERVICES = tuple(name for name in PORTS if name != "redis")
_START_SECONDS = 30


class Stack:
    """Any process can be stopped and started again by its name, and comes back on the same port."""

    def __init__(
        self, data: Path, ports: Mapping[str, int], settings: Mapping[str, object], log: IO[str] | None
    ) -> None:
        self.data, self.ports = data, ports
        self.redis_url = f"redis://127.0.0.1:{ports['redis']}/0"
        self.addresses = {name: f"127.0.0.1:{ports[name]}" for name in SERVICES}
        self.address = self.addresses["query"]
        self.metrics: dict[str, str] = {}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._environment = os.environ | {f"COLOSEEK_{name.upper()}": str(value) for name, value in settings.items()}
        self._log = log

    def start(self, name: str) -> None:
        if name == "redis":
            self.processes[name] = start_redis(self.ports[name])
            return
        options = ["--only", name, "--redis", self.redis_url, "--port", str(self.ports[name]), "--json"]
        self.processes[name] = subprocess.Popen(
            [sys.executable, "-m", "coloseek_services.cli", "serve", "--data", self.data, *options],
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=self._log,
            process_group=0,  # so that Ctrl-C stops them in order, through `close`
        )

    def await_ready(self, name: str) -> None:
        output = self.processes[name].stdout
        if output and not output.closed:
            with output:
                line = output.readline()
            if not line:
                raise RuntimeError(f"the {name} service did not start")
            self.metrics[name] = json.loads(line)["metrics"]

    def stop(self, name: str, how: signal.Signals = signal.SIGTERM) -> int:
        process = self.processes.pop(name)
        process.send_signal(how)
        status = process.wait()
        if process.stdout:
            process.stdout.close()
        return status

    def close(self) -> None:
        for names in (SERVICES, ["redis"]):
            stopping = [self.processes.pop(name) for name in names if name in self.processes]
            for process in stopping:
                process.terminate()
            for process in stopping:
                process.wait()


@contextmanager
def running_stack(
    data: Path, ports: Mapping[str, int] | None = None, log: IO[str] | None = None, **settings: object
) -> Iterator[Stack]:
    """On free ports, unless they are given. `settings` are the servers' own, such as `lease_seconds=2`."""
    if ports is None:
        ports, settings = dict(zip(PORTS, free_ports(len(PORTS)), strict=True)), {"metrics_port": 0} | settings
    stack = Stack(data, ports, settings, log)
    try:
        for name in ("redis", *SERVICES):
            stack.start(name)
        for name in SERVICES:
            stack.await_ready(name)
        yield stack
    finally:
        stack.close()


def free_ports(count: int) -> list[int]:
    """From below the range that the system hands out, so that none is taken while its process is down."""
    found: list[int] = []
    for port in random.sample(range(20_000, 30_000), 1_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            found.append(port)
        if len(found) == count:
            return found
    raise RuntimeError("found no free port")


def start_redis(port: int) -> "subprocess.Popen[bytes]":
    """It keeps nothing on disk: the catalog finds lost jobs again."""
    socket.create_server(("127.0.0.1", port)).close()  # raises rather than take another Redis for this one
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", tempfile.gettempdir()]
    process = subprocess.Popen(
        [*command, "--dbfilename", f"{uuid.uuid4()}.rdb"], stdout=subprocess.DEVNULL, process_group=0
    )
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return process
        time.sleep(0.02)
    process.kill()
    raise RuntimeError("redis-server did not start")


def main(data: Path) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running_stack(data, PORTS) as stack:
        for name, address in stack.addresses.items():
            print(f"{name:10}  {address}  metrics: http://{stack.metrics[name]}/metrics")
        print(f"Try: coloseek index FOLDER --server {stack.address}    Ctrl-C stops them.", flush=True)
        os.wait()
        sys.exit("a process has ended, so the others are stopped")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
