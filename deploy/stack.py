"""The services as processes of their own, on loopback: `make stack`, and the tests and benchmarks.

The plain stack is Redis and four processes on one data folder. The cluster is two groups of two query replicas, two
extractors, training and indexing, which share only Redis, PostgreSQL and an S3 server.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from deploy.servers import S3, Postgres, Redis, Server, free_ports

SERVICES = ("query", "extraction", "training", "indexing")
GROUPS = 2
CLUSTER = (*(f"query-{number}" for number in range(2 * GROUPS)), "extraction-0", "extraction-1", "training", "indexing")
COMMAND = (sys.executable, "-m", "coloseek_services.cli")
_FIRST_PORT, _REDIS_PORT = 50051, 50079


class Stack:
    """Any process can be stopped and started again by its name, and comes back on the same port."""

    def __init__(
        self,
        data: Path,
        ports: Mapping[str, int],
        servers: dict[str, Server],
        settings: Mapping[str, object],
        log: IO[str] | None,
    ) -> None:
        self.data, self.servers, self.is_cluster = data, servers, "postgres" in servers
        self.addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        self.replicas = [name for name in ports if name.startswith("query")]
        self.address = self.addresses[self.replicas[0]]
        self.any_replica = "ipv4:" + ",".join(self.addresses[it] for it in self.replicas)  # a client takes turns
        self.metrics: dict[str, str] = {}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        # What a command needs in its environment to reach the same queues and storage.
        self.variables = {key: value for server in servers.values() for key, value in server.variables().items()}
        self.redis_url = self.variables["COLOSEEK_REDIS"]
        self._ports, self._settings, self._log = ports, settings, log

    def start(self, name: str) -> None:
        service, _, number = name.partition("-")
        settings = {"data": self.data / name if self.is_cluster else self.data, "port": self._ports[name]}
        if self.is_cluster and service == "query":
            peers = ",".join(self.addresses[it] for it in self.replicas)
            settings |= {"peers": peers, "groups": GROUPS, "replica": number}
        own = {f"COLOSEEK_{key.upper()}": str(value) for key, value in {**settings, **self._settings}.items()}
        self.processes[name] = subprocess.Popen(
            [*COMMAND, "serve", "--only", service, "--json"],
            env=os.environ | self.variables | own,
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
        process = self.processes[name]
        process.send_signal(how)
        status = process.wait()
        del self.processes[name]
        if process.stdout:
            process.stdout.close()
        return status

    def close(self) -> None:
        with _signals_deferred(), ExitStack() as last:
            for server in self.servers.values():
                last.callback(server.stop)
            for process in self.processes.values():
                process.terminate()
                process.send_signal(signal.SIGCONT)  # it may have been frozen
            for process in self.processes.values():
                process.wait()
            self.processes.clear()


@contextmanager
def running_stack(
    data: Path, *, cluster: bool = False, usual_ports: bool = False, log: IO[str] | None = None, **settings: object
) -> Iterator[Stack]:
    """On free ports, or from 50051 up. `settings` are the services' own, such as `lease_seconds=2`."""
    names = CLUSTER if cluster else SERVICES
    ports = dict(zip(names, count(_FIRST_PORT) if usual_ports else free_ports(len(names)), strict=False))
    with TemporaryDirectory() as scratch:
        servers: dict[str, Server] = {"redis": Redis(Path(scratch), _REDIS_PORT if usual_ports else None)}
        if cluster:
            servers |= {"postgres": Postgres(data / "servers"), "s3": S3(data / "servers")}
        stack = Stack(data, ports, servers, settings if usual_ports else {"metrics_port": 0} | settings, log)
        try:
            for server in servers.values():
                server.start()
            if cluster:
                subprocess.run(
                    [*COMMAND, "migrate"], env=os.environ | stack.variables, stdout=subprocess.DEVNULL, check=True
                )
            for name in names:
                stack.start(name)
            for name in names:
                stack.await_ready(name)
            yield stack
        finally:
            stack.close()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """An interrupt in the midst of stopping would leave processes behind."""
    caught: list[int] = []
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                restore.callback(signal.signal, number, signal.signal(number, lambda it, _: caught.append(it)))
        yield
    if caught:
        signal.raise_signal(caught[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cluster", action="store_true")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running_stack(options.data, cluster=options.cluster, usual_ports=True) as stack:
        for name, address in stack.addresses.items():
            print(f"{name:12}  {address}  metrics: http://{stack.metrics[name]}/metrics")
        print(f"Try: coloseek index FOLDER --server {stack.address}    Ctrl-C stops them.", flush=True)
        os.wait()
        sys.exit("a process has ended, so the others are stopped")


if __name__ == "__main__":
    main()
