"""Runs containers' commands as plain processes. Each gets a loopback address and a folder of its own.

Nothing is changed but host names, listening addresses and the paths of mounts. The ports stay, so this needs a system
on which all of 127.0.0.0/8 is local.
"""

import os
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml

from tests.deploy.manifests import SERVICES, output
from tests.services.processes import COMMAND, eventually

_STORES = {"postgres": 5432, "redis": 6379, "s3": 8333}
_INHERITED = ("PATH", "PYTHONPATH", "NUMBA_CACHE_DIR")  # an image brings its programs and compiled kernels


class Cluster:
    def __init__(self, containers, folder, cleanup):
        self.containers, self.folder, self._cleanup = containers, folder, cleanup
        names, self._network = dict.fromkeys(it.name for it in containers), random.sample(range(1, 255), 2)
        self._numbers = {name: number for number, name in enumerate(names, 1)}
        self.processes = {}

    def hosts(self, hostname):
        return list(dict.fromkeys(self.address(it.name) for it in self.containers if it.hostname == hostname))

    def address(self, name, inner=False):
        return "127.{}.{}.{}".format(*self._network, self._numbers[name] + 100 * inner)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def start(self):
        migrations = [it for it in self.containers if it.command == ["coloseek", "migrate"]]
        stores = [it for it in self.containers if it.hostname in _STORES]
        for container in stores:
            self._start(container)
        self._await(next(it for it in stores if it.hostname == "postgres"))
        for container in {str(it.variables): it for it in migrations}.values():
            assert self._start(container).wait() == 0, self.log(container.name)
        for container in stores:
            self._await(container)
        for container in self.containers:
            if container.hostname in (*SERVICES, "prometheus") and container not in migrations:
                self.processes[container.name] = self._start(container)

    def restart_ended(self):
        """As both orchestrators do. The one excuse is that SeaweedFS may take no write in its first ten seconds."""
        for name, container in {it.name: it for it in self.containers}.items():
            if name in self.processes and self.processes[name].poll() is not None:
                assert "s3://coloseek is unavailable" in self.log(name).splitlines()[-1], self.log(name)
                self.processes[name] = self._start(container)

    def _await(self, store):
        def listens():
            with suppress(OSError), socket.create_connection((self.address(store.name), _STORES[store.hostname])):
                return True

        eventually(listens)

    def _start(self, container):
        home = self.folder / container.name
        for path, text in container.mounts.items():
            place = Path(f"{home}{path}")
            (place if text is None else place.parent).mkdir(parents=True, exist_ok=True)
            if text is not None:
                place.write_text(self._scraping(text, home) if place.name == "prometheus.yml" else text)
        home.mkdir(exist_ok=True)
        command = [self._mapped(word, container) for word in container.command]
        variables = {name: self._mapped(value, container) for name, value in container.variables.items()}
        options = {
            "env": variables | {name: os.environ[name] for name in _INHERITED if name in os.environ},
            "cwd": home,
        }
        if command[0] == "coloseek":
            # Without both, the S3 client would look beyond this machine.
            assert variables["AWS_ACCESS_KEY_ID"] and variables["AWS_ENDPOINT_URL"].startswith("http://127.")
            command[:1] = COMMAND
        if command[0] == "postgres":
            command, options = _as_the_postgres_image(command, options, self.address(container.name))
        with (self.folder / f"{container.name}.log").open("a") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.send_signal, signal.SIGQUIT if "user" in options else signal.SIGKILL)
        return process

    def _mapped(self, text, container):
        def replace(match):
            if match["host"]:
                return ",".join(f"{host}:{match['port']}" for host in self.hosts(match["host"]))
            if match["path"]:
                return f"{self.folder / container.name}{match['path']}"
            return self.address(container.name, inner=match[0] == "127.0.0.1")

        hosts = "|".join({it.hostname for it in self.containers})
        paths = "|".join(map(re.escape, container.mounts)) or "(?!)"
        return re.sub(
            rf"\b(?P<host>{hosts}):(?P<port>\d+)|(?<![^=])(?P<path>{paths})|0\.0\.0\.0|127\.0\.0\.1", replace, text
        )

    def _scraping(self, text, home):
        """Prometheus's configuration with the answers that DNS would give, and a quicker pace."""
        settings = yaml.safe_load(text.replace(" /etc/", f" {home}/etc/"))
        settings["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        [job] = settings["scrape_configs"]
        [lookup] = job.pop("dns_sd_configs")
        job["static_configs"] = [
            {"targets": [f"{host}:{lookup['port']}" for host in self.hosts(name)], "labels": {"__meta_dns_name": name}}
            for name in lookup["names"]
        ]
        return yaml.safe_dump(settings)


@contextmanager
def running(containers):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        Path(folder).chmod(0o755)  # for PostgreSQL's user
        cluster = Cluster(list(containers), Path(folder), cleanup)
        try:
            cluster.start()
            yield cluster
        except BaseException:
            for log in cluster.folder.glob("*.log"):
                print(f"--- {log.name}\n{log.read_text()[-1500:]}", file=sys.stderr)
            raise


def _as_the_postgres_image(command, options, address):
    """What that image's entry point does with its variables."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    variables, user = options["env"], "nobody" if os.geteuid() == 0 else None
    data, password = Path(variables["PGDATA"]), options["cwd"] / "password"
    data.mkdir()
    password.write_text(variables["POSTGRES_PASSWORD"])
    if user:
        output("chown", user, data)
    options |= {"user": user}
    setup = ["--username", variables["POSTGRES_USER"], "--pwfile", password, "--auth", "scram-sha-256"]
    output(programs / "initdb", *setup, "--encoding", "UTF8", "--no-sync", **options)
    creation = f"CREATE DATABASE {variables['POSTGRES_USER']}"
    output(programs / "postgres", "--single", "-F", "postgres", input=creation, **options)
    with (data / "pg_hba.conf").open("a") as rules:
        rules.write("host all all all scram-sha-256\n")
    return [programs / "postgres", *command[1:], "-h", address, "-k", ""], options
