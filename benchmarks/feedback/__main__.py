"""Simulated users in a dialogue with a Client.

python -m benchmarks.feedback similar|category|target|labels|object|scale SUITE
"""

import statistics
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from benchmarks.feedback import objects, scale, wang
from benchmarks.feedback.eyes import EYES
from benchmarks.suite import read_suite
from coloseek import Client

app = typer.Typer(help="--data keeps the index for the next run. --first 0 gives the reported starts.")


@contextmanager
def _indexed(name: str, images: Mapping[str, Path], data: Path | None, network: str | None = None) -> Iterator[Client]:
    with TemporaryDirectory() as scratch, Client.local(data or scratch, name) as client:
        if name not in {collection.name for collection in client.list_collections()}:
            client.create_collection(name, network=network)
            client.add(images)
        client.wait(settled=True)
        yield client


def _wang(suite: Path) -> dict[str, Path]:
    return {str(number): suite / "images" / "wang" / f"{number}.jpg" for number in range(wang.IMAGES)}


@app.command()
def similar(suite: Path, data: Path | None = None, first: int = 0, network: str | None = None) -> None:
    """How well the first screen finds a category, before any feedback."""
    with _indexed("wang", _wang(suite), data, network) as client:
        wang.report_similar(client, first)


@app.command()
def category(suite: Path, data: Path | None = None, first: int = 0, network: str | None = None) -> None:
    """The share of a category that five screens of 20 find."""
    with _indexed("wang", _wang(suite), data, network) as client:
        for name, user in wang.JUDGES.items():
            found = [wang.seek_category(client, start, user) for start in range(first, wang.IMAGES, 10)]
            print(f"{name:28} {statistics.mean(found):.3f}")


@app.command()
def target(suite: Path, data: Path | None = None, first: int = 0, eyes: str = "histogram", step: int = 5) -> None:
    """Screens of nine until the target is on one. The user sees by `histogram` or `network`."""
    images = _wang(suite)
    distances = EYES[eyes](list(images.values()))
    with _indexed("wang", images, data) as client:
        screens = [wang.seek_target(client, one, distances[one]) for one in range(first, wang.IMAGES, step)]
    quartiles = ", ".join(f"{it:g}" for it in np.percentile(screens, [25, 50, 75]))
    print(f"{len(screens)} targets; quartiles {quartiles}; mean {statistics.mean(screens):.1f}; most {max(screens)}")


@app.command()
def labels(suite: Path, data: Path | None = None, first: int = 0, network: str | None = None) -> None:
    """Spreading from five labelled photos of each category."""
    with _indexed("wang", _wang(suite), data, network) as client:
        wang.report_spreading(client, first)


@app.command("object")
def object_(suite: Path, data: Path | None = None, first: int = 0, step: int = 2) -> None:
    """Average precision among the images not yet seen, before and after the first screen is judged."""
    source = read_suite(suite)
    with _indexed("regions", source.images, data) as client:
        objects.report(client, [query for query in source.queries if len(query.relevant) > 1][first::step])


@app.command("scale")
def scale_(suite: Path) -> None:
    """The CPU time of ranking 100,000 vectors by what was learned."""
    scale.report(list(_wang(suite).values()))


app()
