"""Redis, PostgreSQL and an S3 server on loopback, for the local stack, the tests and the benchmarks.

Each is started by `with`, and comes back after `stop` or `kill` on the same port with the same data.
"""

import fcntl
import json
import os
import random
import secrets
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cache
from itertools import filterfalse
from pathlib import Path
from typing import Any, Self

_START_SECONDS = 120
_given_ports: set[int] = set()


def free_ports(count: int) -> list[int]:
    """From below the range that the system hands out, so that none is taken while its process is down."""
    found: list[int] = []
    for port in filterfalse(_given_ports.__contains__, random.SystemRandom().sample(range(20_000, 30_000), 1_000)):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            fcntl.lockf(_claims(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            found.append(port)
        if len(found) == count:
            _given_ports.update(found)
            return found
    raise RuntimeError("found no free port")


@cache
def _claims() -> int:
    """A file in which each process locks one byte for each of its ports, since it may not be listening on them."""
    return os.open(Path(tempfile.gettempdir(), f"coloseek-ports-{os.getuid()}"), os.O_RDWR | os.O_CREAT, 0o600)


class Server(ABC):
    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def __init__(self, folder: Path, port: int | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.port = port or free_ports(1)[0]
        self.process: subprocess.Popen[bytes] | None = None
        self._log = self.folder / f"{type(self).__name__.lower()}.log"

    @abstractmethod
    def variables(self) -> dict[str, str]:
        """What a ColoSeek process needs in its environment to use this server."""

    @abstractmethod
    def _launch(self) -> "subprocess.Popen[bytes]": ...

    @abstractmethod
    def _answers(self) -> bool: ...

    def start(self) -> None:
        """Returns once it answers."""
        socket.create_server(("127.0.0.1", self.port)).close()  # raises rather than take another server for this one
        self.process = self._launch()
        deadline = time.monotonic() + _START_SECONDS
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{type(self).__name__} did not start:\n{self._log.read_text()[-2000:]}")
            time.sleep(0.05)

    def stop(self) -> None:
        self._end(self.stop_signal)

    def kill(self) -> None:
        self._end(self.kill_signal)

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _end(self, how: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None

    def _spawn(self, *command: object, **options: Any) -> "subprocess.Popen[bytes]":
        """In a process group of its own, so that Ctrl-C stops things in order."""
        with self._log.open("a") as log:
            options.setdefault("cwd", self.folder)
            return subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, process_group=0, **options)


class Redis(Server):
    """It keeps nothing on disk: the catalog finds lost jobs again."""

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}/0"

    def variables(self) -> dict[str, str]:
        return {"COLOSEEK_REDIS": self.url}

    def _launch(self) -> "subprocess.Popen[bytes]":
        return self._spawn("redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "")

    def _answers(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


class Postgres(Server):
    """It refuses to run as root, so root runs it as `postgres`: in a temporary folder, if that user is shut out."""

    stop_signal = signal.SIGINT  # ends the sessions, which SIGTERM would wait for
    kill_signal = signal.SIGQUIT  # a crash, but one that takes the sessions' processes along

    def __init__(self, folder: Path, port: int | None = None, *, sync: bool = True) -> None:
        """Without `sync` it is quicker, and still loses nothing unless the machine goes down."""
        super().__init__(folder, port)
        self._sync = sync
        self._user = "postgres" if os.geteuid() == 0 else None
        self._home = self.folder / "postgres"
        if self._user and not all(it.stat().st_mode & stat.S_IXOTH for it in self._home.parents):
            self._temporary = tempfile.TemporaryDirectory(prefix="coloseek-postgres-")
            self._home = Path(self._temporary.name)
        self._password = _kept_secret(self.folder / "postgres.secret")

    @staticmethod
    def program(name: str) -> str:
        """Debian keeps the server's programs off the PATH."""
        debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
        return str(debian[-1]) if debian else name

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://coloseek:{self._password}@127.0.0.1:{self.port}/{database}"

    def variables(self, database: str = "postgres") -> dict[str, str]:
        return {"COLOSEEK_CATALOG": self.url(database)}

    def execute(self, statement: str) -> None:
        import psycopg

        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def _launch(self) -> "subprocess.Popen[bytes]":
        self._home.mkdir(0o700, exist_ok=True)
        data, place = self._home / "data", {"cwd": self._home, "user": self._user, "group": self._user}
        if not data.exists():
            (self._home / "password").write_text(self._password)
            if self._user:
                shutil.chown(self._home, self._user)
            access = ["--username=coloseek", "--auth=scram-sha-256", "--pwfile=password"]
            language = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]  # sorts as most do
            self._spawn(self.program("initdb"), data, "--no-sync", *access, *language, **place).wait()
        options = ["-h", "127.0.0.1", "-p", self.port, "-k", "", "-c", f"fsync={self._sync}"]
        return self._spawn(self.program("postgres"), "-D", data, *options, **place)

    def _answers(self) -> bool:
        import psycopg

        with suppress(psycopg.OperationalError):
            self.execute("SELECT 1")
            return True
        return False


class S3(Server):
    """SeaweedFS, whose `weed` must be on the PATH. It has one bucket."""

    BUCKET = "coloseek"
    stop_signal = signal.SIGKILL  # it would take ten seconds and more to leave, and has written everything through

    def __init__(self, folder: Path, port: int | None = None) -> None:
        super().__init__(folder, port)
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self._secret = _kept_secret(self.folder / "s3.secret")
        self._other_ports = free_ports(7)
        self._has_started = False

    def variables(self, prefix: str = "files") -> dict[str, str]:
        return {
            "COLOSEEK_FILES": f"s3://{self.BUCKET}/{prefix}",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": "coloseek",
            "AWS_SECRET_ACCESS_KEY": self._secret,
            "AWS_REGION": "us-east-1",
        }

    def client(self, prefix: str | None = None) -> Any:
        from obstore.store import S3Store

        keys: Any = {"endpoint": self.endpoint, "access_key_id": "coloseek", "secret_access_key": self._secret}
        once: Any = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        return S3Store(self.BUCKET, prefix=prefix, **keys, **once)

    def _end(self, how: signal.Signals) -> None:
        super()._end(how)
        for port in self._other_ports:  # it has no option for where these go
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink(missing_ok=True)

    def _launch(self) -> "subprocess.Popen[bytes]":
        home = self.folder / "s3"
        home.mkdir(0o700, exist_ok=True)
        keys = [{"accessKey": "coloseek", "secretKey": self._secret}]
        identities = [{"name": "coloseek", "credentials": keys, "actions": ["Admin"]}]
        (home / "s3.json").write_text(json.dumps({"identities": identities}))
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        options = dict(zip(names, [self.port, *self._other_ports], strict=True)) | {
            "dir": home,
            "ip": "127.0.0.1",
            "master.peers": "none",  # or it waits 20 s for an election
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 100,
            "volume.minFreeSpace": "10MiB",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
        }
        return self._spawn("weed", "server", *(f"-{name}={value}" for name, value in options.items()), cwd=home)

    def _answers(self) -> bool:
        from obstore.exceptions import BaseError

        with suppress(BaseError, OSError):
            if self._has_started:  # a write that comes before its volumes are back would be held for twice as long
                self.client().get("ready").bytes()
            for _ in range(2):  # the first ever makes the bucket, and any other waits until the server is 15 s old
                self.client().put("ready", b"ready")
            self._has_started = True
            return True
        return False


def _kept_secret(path: Path) -> str:
    if not path.exists():
        path.touch(0o600)
        path.write_text(secrets.token_hex(16))
    return path.read_text()
