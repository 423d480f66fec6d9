"""Times searches of one `coloseek serve` at rest and while it imports, and how soon a single added image is found."""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from coloseek import Client, like

COMMAND = [sys.executable, "-m", "coloseek_services.cli"]
_PAUSE_SECONDS = 0.02  # between searches, so that slow spells get their share of them


def search_while(client: Client, examples: Sequence[bytes], goes_on: Callable[[int], bool]) -> list[float]:
    seconds: list[float] = []
    for example in itertools.takewhile(lambda _: goes_on(len(seconds)), itertools.cycle(examples)):
        start = time.perf_counter()
        client.search(like(example, box=(40, 30, 120, 120)), top=20)
        seconds.append(time.perf_counter() - start)
        time.sleep(_PAUSE_SECONDS)
    return seconds


def add_singly(client: Client, examples: Sequence[bytes], wait: bool) -> list[float]:
    seconds = []
    for number, example in enumerate(examples):
        start, key = time.perf_counter(), f"single-{wait}-{number}"
        client.add({key: example}, wait=wait)
        while not client.search(like(example), only=[key]).hits:
            time.sleep(_PAUSE_SECONDS)
        seconds.append(time.perf_counter() - start)
    return seconds


def report(what: str, seconds: Sequence[float]) -> None:
    median, high, worst = 1000 * np.percentile(seconds, [50, 99, 100])
    print(f"{what:28} {len(seconds):5} times, ms: median {median:.1f}, p99 {high:.1f}, worst {worst:.1f}", flush=True)


def main(base: Path, more: Path) -> None:
    examples = [path.read_bytes() for path in sorted(base.rglob("*.jpg"))[:50]]
    with tempfile.TemporaryDirectory() as data:
        command = [*COMMAND, "serve", str(base), "--data", data, "--port", "0", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                address = json.loads(next(iter(server.stdout or ())))["address"]
                with Client(address) as client:
                    search_while(client, examples, lambda count: count < 20)
                    report("search at rest", search_while(client, examples, lambda count: count < 400))
                    with subprocess.Popen([*COMMAND, "index", str(more), "--server", address]) as importer:
                        report("search in an import", search_while(client, examples, lambda _: importer.poll() is None))
                    report("search at rest again", search_while(client, examples, lambda count: count < 400))
                    report("add, found", add_singly(client, examples[:15], wait=False))
                    report("add with wait, found", add_singly(client, examples[:15], wait=True))
            finally:
                server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", type=Path, help="a folder of JPEGs that is indexed first, and gives the examples")
    parser.add_argument("more", type=Path, help="a folder with other ids, which is imported under the searches")
    main(**vars(parser.parse_args()))
