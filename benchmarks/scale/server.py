"""`coloseek serve` on a data folder, for as long as a measurement takes."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deploy.stack import COMMAND


@dataclass(frozen=True)
class Server:
    address: str
    web: str
    pid: int


@contextmanager
def serving(data: Path, *options: str) -> Iterator[Server]:
    command = [*COMMAND, "serve", "--data", str(data), "--port", "0", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            places = json.loads(next(iter(process.stdout or ())))
            yield Server(places["address"], places["web"], process.pid)
        finally:
            process.terminate()
