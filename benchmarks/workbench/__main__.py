"""python -m benchmarks.workbench DATA: time the workbench in Chromium, on a large collection."""

import io
import statistics
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.endurance.pictures import shapes
from benchmarks.workbench.browser import launch_chromium
from benchmarks.workbench.steps import scroll_to_the_end, timed_steps
from coloseek import Client, NewImage
from coloseek.client.local import local_server
from coloseek_services.cli.render.output import note, say
from coloseek_services.runtime.access import Access
from coloseek_services.web.server import serving_web

_BATCH = 5_000
_LARGE = 100  # they fill the first screens; the others are tiny, so that they are indexed in minutes


def measure(
    data: Annotated[
        Path, typer.Argument(help="A data folder. Its default collection is filled up with synthetic pictures.")
    ],
    images: Annotated[int, typer.Option(help="Up to how many.")] = 20_000,
    rounds: Annotated[int, typer.Option(help="Each starts with an empty browser cache.")] = 5,
) -> None:
    """Time each step from the press to the last thumbnail on the screen, and then scroll through everything."""
    with local_server(data) as address, Client(address, timeout=None) as client:
        held = client.wait().images if client.list_collections() else 0
        for start in range(held, images, _BATCH):
            note(f"Indexing pictures from {start:,} on")
            client.add(map(_made_up, range(start, min(start + _BATCH, images))), wait=True)
        total = client.wait(settled=True).images
        with serving_web(address, Access()) as port, sync_playwright() as playwright:
            browser = launch_chromium(playwright)
            url = f"http://127.0.0.1:{port}/"
            runs = [dict(timed_steps(browser, url)) for _ in range(rounds)]
            scrolling = scroll_to_the_end(browser, url)
    say(f"{total:,} images; median of {rounds} rounds")
    for step in runs[0]:
        answered, drawn = (statistics.median(times) for times in zip(*(run[step] for run in runs), strict=True))
        say(f"{step:<16} laid out after {answered:5.0f} ms, with all thumbnails after {drawn:5.0f} ms")
    for name, value in scrolling.items():
        say(f"{name}: {value:,.0f}")


def _made_up(number: int) -> NewImage:
    rng, file = np.random.default_rng(number), io.BytesIO()
    if number < _LARGE:
        picture = Image.open(io.BytesIO(shapes(number))).resize((640, 480))
    else:
        picture = Image.fromarray(rng.integers(0, 256, (2, 3, 3), np.uint8)).resize((int(rng.integers(32, 57)), 32))
    picture.save(file, "JPEG")
    return NewImage(f"{number:06}.jpg", file.getvalue())


if __name__ == "__main__":
    typer.run(measure)
