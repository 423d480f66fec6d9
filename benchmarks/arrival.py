"""python -m benchmarks.arrival SUITE PRODUCTS: does quality depend on the images that a collection got first?"""

import io
import random
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import typer

from benchmarks.floor import quick_subset
from benchmarks.scoring import DEPTH, score_run
from benchmarks.stamps import text_page
from benchmarks.suite import Suite, read_suite
from coloseek import Client, NewImage, example, like, similar, stored
from coloseek.types.hits import SURE_SCORE

_TOLERANCE = 0.02  # of mean mAP
_PAGES, _FEW, _SIMILAR_STEP = 220, 12, 10


def measure(client: Client, suite: Suite, first: Iterable[NewImage]) -> tuple[float, float]:
    """Mean mAP, and to how many of the suite's images one of them is `similar`, after `first` and then the suite."""
    for images in (first, _files("", suite.images.items())):
        client.add(images)
        client.wait(settled=True)
    run = {
        query.id: client.search(
            like(*(example(it.file, box=it.box) for it in query.examples)), top=DEPTH, exclude=query.exclude
        ).hits
        for query in suite.queries
    }
    ids = list(suite.images)
    alike = (
        client.search(similar(stored(it)), top=1000, only=ids, min_score=SURE_SCORE) for it in ids[::_SIMILAR_STEP]
    )
    return score_run(suite.queries, run)["mean"].map, fmean(len(result.hits) - 1 for result in alike)


def _files(prefix: str, paths: Iterable[tuple[str, Path]]) -> Iterator[NewImage]:
    return (NewImage(prefix + image_id, path.read_bytes()) for image_id, path in paths)


def _pages() -> Iterator[NewImage]:
    chance = random.Random(0)
    for number in range(_PAGES):
        text_page(chance).reduce(4).save(file := io.BytesIO(), "JPEG")
        yield NewImage(f"first/{number}", file.getvalue())


def main(folder: Path, products: Path, every: int = typer.Option(1, help="Take every n-th product shot.")) -> None:
    """Fails if mAP on the quick part of the suite is more than 0.02 below that of a collection with only its images."""
    suite = quick_subset(read_suite(folder))
    shots = list(read_suite(products).images.items())[::every]
    firsts = {
        "nothing": iter(()),
        f"{_PAGES} pages": _pages(),
        f"{len(shots)} products": _files("first/", shots),
        f"{_FEW} images": _files("", islice(suite.images.items(), _FEW)),
    }
    print(f"{'came first':16}   mAP  similar images")
    figures = []
    with TemporaryDirectory() as data, Client.local(data) as server:
        for number, (name, first) in enumerate(firsts.items()):
            quality, alike = measure(server.using(server.create_collection(f"after-{number}").name), suite, first)
            print(f"{name:16} {quality:.3f} {alike:15.1f}", flush=True)
            figures.append(quality)
    if min(figures) < figures[0] - _TOLERANCE:
        raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
