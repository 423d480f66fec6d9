"""One suite in three forms: embedded, moved into a cluster with its model, and indexed by the cluster itself."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from benchmarks.scoring import DEPTH, RunHit, read_run, score_run
from benchmarks.suite import Suite
from coloseek import Client
from coloseek_engine.evaluation.scoring import MEAN
from deploy.stack import COMMAND, GROUPS, running_stack

Run = Mapping[str, list[RunHit]]


def compare_forms(suite: Suite, folder: Path) -> dict[str, object]:
    images, embedded = suite.folder / "images", folder / "embedded"

    def searched(*target: object) -> Run:
        batch = suite.folder / "queries.jsonl"
        (folder / "run.jsonl").write_text(_run("search", "--batch", batch, "--top", DEPTH, "--json", *target))
        return read_run(folder / "run.jsonl")

    _run("index", images, "--data", embedded)
    runs = {"embedded": searched("--data", embedded)}
    with running_stack(folder / "cluster", cluster=True) as stack, Client(stack.address) as client:
        _run("move", embedded, "--collection", "default", "--as", "moved", "--shards", GROUPS, **stack.variables)
        client.create_collection("indexed", shards=GROUPS)
        _run("index", images, "--server", stack.address, "--collection", "indexed")
        for name in ("moved", "indexed"):
            client.using(name).wait(settled=True)
            runs[name] = searched("--server", stack.any_replica, "--collection", name)
    return {name: _figures(suite, run, runs["embedded"]) for name, run in runs.items()}


def _figures(suite: Suite, run: Run, embedded: Run) -> dict[str, float]:
    """Each shard proposes its own candidates, so the far ends of two lists may hold different images."""
    theirs = {(query, hit.image_id): hit for query, hits in embedded.items() for hit in hits}
    ours = {(query, hit.image_id): hit for query, hits in run.items() for hit in hits}
    common = ours.keys() & theirs.keys()
    return {
        "mAP": round(score_run(suite.queries, run)[MEAN].map, 4),
        "hits": len(ours),
        "hits in common": len(common),
        "of those, with another box": sum(ours[key].box != theirs[key].box for key in common),
        "largest difference in score": max(abs(ours[key].score - theirs[key].score) for key in common),
    }


def _run(*arguments: object, **variables: str) -> str:
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True).stdout
