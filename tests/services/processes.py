"""Real servers for the tests."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families

COMMAND = [sys.executable, "-m", "coloseek_services.cli"]


@dataclass
class Running:
    process: subprocess.Popen
    address: str
    metrics: str
    web: str = ""


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("COLOSEEK_")}
    return inherited | {f"COLOSEEK_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def serving(data, *arguments, log=None, **settings):
    command = [*COMMAND, "serve", *arguments, "--data", data, "--port", "0", "--json"]
    with subprocess.Popen(command, env=environment(**settings), stdout=subprocess.PIPE, stderr=log) as process:
        try:
            yield Running(process, **json.loads(process.stdout.readline()))
        finally:
            process.terminate()


def run(*arguments, **settings):
    return subprocess.run([*COMMAND, *map(str, arguments)], env=environment(**settings), capture_output=True, text=True)


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def fetch(url, tls=None, token=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))
    with opener.open(
        urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {})
    ) as reply:
        return reply.read().decode()


def metric(address, name, **labels):
    families = text_string_to_metric_families(fetch(f"http://{address}/metrics"))
    return sum(s.value for it in families for s in it.samples if s.name == name and labels.items() <= s.labels.items())
