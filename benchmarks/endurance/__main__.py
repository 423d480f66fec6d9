"""python -m benchmarks.endurance RUN: each prints its figures as JSON."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.endurance import soaks
from benchmarks.endurance.agreement import compare_forms
from benchmarks.endurance.faults import run_faults
from benchmarks.endurance.pictures import Pictures, collages, shapes
from benchmarks.endurance.rolling import roll
from benchmarks.endurance.tenants import serve_tenants
from benchmarks.endurance.uploads import Way, measure_uploads
from benchmarks.suite import read_suite
from coloseek import Client
from deploy.stack import Stack, running_stack

_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
Photos = Annotated[Path | None, typer.Option(exists=True, help="Make collages of these, in place of drawn shapes.")]
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def faults(
    kills: int = 100,
    seed: int = 0,
    cluster: Annotated[bool, typer.Option(help="On PostgreSQL and S3, which are restarted too.")] = False,
    log: Annotated[Path, typer.Option(help="For the services' logs.")] = Path("build/faults.log"),
    own_mounts: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Kill and starve the services under load; exit with 1 if anything was lost or came back.

    The disk that is filled is a small one in memory, in a mount namespace. Where none can be made, and in a
    cluster, none is filled.
    """
    if not (own_mounts or cluster) and _can_mount():
        os.execvp(_OWN_MOUNTS[0], [*_OWN_MOUNTS, sys.executable, *sys.orig_argv[1:], "--own-mounts"])
    log.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, log.open("w") as log_file:
        if own_mounts:
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={256 + 8 * kills}m", "tmpfs", folder], check=True)
        try:
            report = run_faults(Path(folder), kills, seed, cluster, own_mounts, log_file)
        finally:
            if own_mounts:
                subprocess.run(["umount", "--lazy", folder], check=True)
    print(json.dumps(report))
    raise typer.Exit(1 if report["violations"] else 0)


@app.command()
def rolling(
    images: int = 200,
    rounds: int = 1,
    log: Annotated[Path, typer.Option(help="For the services' logs.")] = Path("build/rolling.log"),
) -> None:
    """Restart a cluster's processes one by one under load; exit with 1 if a search failed or anything was lost."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        log.open("w") as log_file,
        running_stack(Path(folder), cluster=True, log=log_file) as stack,
    ):
        report = roll(stack, images, list(stack.addresses) * rounds)
    print(json.dumps(report))
    raise typer.Exit(1 if report["violations"] else 0)


@app.command()
def agreement(suite: Annotated[Path, typer.Argument(exists=True, help="With images/ and queries.jsonl.")]) -> None:
    """Compare a cluster's scores and mAP with those of the embedded form."""
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(compare_forms(read_suite(suite), Path(folder))))


@app.command()
def churn(images: int = 4_000, photos: Photos = None) -> None:
    """Delete half, replace a third, and search for every image that is left."""
    with _fresh_stack() as (_, client):
        print(json.dumps(soaks.churn(client, _pictures(photos), images)))


@app.command()
def memory(images: int = 20_000, photos: Photos = None) -> None:
    """Follow each service's memory through a large import."""
    with _fresh_stack() as (stack, client):
        print(json.dumps(soaks.memory(stack, client, _pictures(photos), images)))


@app.command()
def trickle(rate: int = 100, seconds: int = 60, photos: Photos = None) -> None:
    """Add single images at a steady rate, and count the segments."""
    with _fresh_stack() as (_, client):
        print(json.dumps(soaks.trickle(client, _pictures(photos), rate, seconds)))


@app.command()
def uploads(way: Way = Way.HTTP_SEARCH, callers: int = 64) -> None:
    """Send one server many images of 22 MiB at once, and follow its memory."""
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure_uploads(Path(folder), way, callers)))


@app.command()
def tenants(collections: int = 2_000, postgres: bool = False) -> None:
    """Search each of many small collections, in a server that may open 1,024 files; exit with 1 if one fails."""
    with tempfile.TemporaryDirectory() as folder:
        report = serve_tenants(Path(folder), collections, postgres)
    print(json.dumps(report))
    raise typer.Exit(1 if report["violations"] else 0)


def _can_mount() -> bool:
    trial = [*_OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tempfile.gettempdir()]
    return bool(shutil.which("unshare")) and subprocess.run(trial, capture_output=True).returncode == 0


def _pictures(photos: Path | None) -> Pictures:
    return collages(photos) if photos else shapes


@contextmanager
def _fresh_stack() -> Iterator[tuple[Stack, Client]]:
    with tempfile.TemporaryDirectory() as folder, running_stack(Path(folder)) as stack, Client(stack.address) as client:
        yield stack, client


signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
app()
