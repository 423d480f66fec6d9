"""What an image and a search cost in the local cluster: `python -m benchmarks.footprint FOLDER`."""

import sys
import tempfile
import urllib.request
from collections import Counter
from pathlib import Path

import psutil
import psycopg
from prometheus_client.parser import text_string_to_metric_families

from coloseek import Client, like
from deploy.stack import GROUPS, Stack, running_stack

_SEARCHES = 200


def measure(stack: Stack, folder: Path) -> None:
    paths = sorted(folder.rglob("*.jpg"))
    half = len(paths) // 2
    with Client(stack.any_replica, timeout=None) as client:
        client.create_collection("default", shards=GROUPS)
        # The first half pays for what does not grow with the collection: the model, and the empty tables.
        client.add({str(path): path for path in paths[:half]})
        client.wait(settled=True)
        sizes, spent = _bytes(stack), _cpu_ms(stack)
        client.add({str(path): path for path in paths[half:]})
        client.wait(settled=True)
        _report("CPU ms per image", _cpu_ms(stack) - spent, 1 / (len(paths) - half))
        _report("bytes per image", _bytes(stack) - sizes, 1 / (len(paths) - half))
        spent = _cpu_ms(stack)
        for path in paths[:_SEARCHES]:
            client.search(like(path, box=(40, 30, 120, 120)), top=20)
        _report("CPU ms per search", _cpu_ms(stack) - spent, 1 / len(paths[:_SEARCHES]))
    own_memory = Counter({name: psutil.Process(it.pid).memory_info().rss for name, it in stack.processes.items()})
    _report("resident MB, without decoders", own_memory, 1e-6)


def _cpu_ms(stack: Stack) -> Counter[str]:
    """By service or server, with their children."""
    spent = Counter[str]()
    for name, process in (stack.processes | {name: it.process for name, it in stack.servers.items()}).items():
        assert process
        parent = psutil.Process(process.pid)
        for member in (parent, *parent.children(recursive=True)):
            spent[name.partition("-")[0]] += round(1000 * sum(member.cpu_times()[:4]))
    return spent


def _bytes(stack: Stack) -> Counter[str]:
    with psycopg.connect(stack.variables["COLOSEEK_CATALOG"], autocommit=True) as db:
        db.execute("VACUUM")
        [(catalog,)] = db.execute("SELECT pg_database_size(current_database())")
    with urllib.request.urlopen(f"http://{stack.metrics[stack.replicas[0]]}/metrics") as reply:
        families = text_string_to_metric_families(reply.read().decode())
    values = {(it.name, *it.labels.values()): int(it.value) for family in families for it in family.samples}
    return Counter(
        catalog=catalog, index=values["coloseek_index_bytes",], bucket=values["coloseek_stored_bytes", "used"]
    )


def _report(title: str, amounts: Counter[str], scale: float) -> None:
    print(f"{title}: " + ", ".join(f"{name} {amount * scale:,.1f}" for name, amount in amounts.most_common()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data, running_stack(Path(data), cluster=True) as running:
        measure(running, Path(sys.argv[1]))
