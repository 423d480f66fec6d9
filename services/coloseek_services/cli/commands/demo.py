"""`coloseek demo`: index some photos, search for a part of one, draw the hits and open the workbench."""

import hashlib
import os
import shutil
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coloseek.errors import NotFoundError, PreconditionError
from coloseek.query.leaves.like import like
from coloseek.query.searches import Search
from coloseek.types.boxes import Box
from coloseek_services.cli.commands.index import index_folder
from coloseek_services.cli.commands.search import Output, search_one
from coloseek_services.cli.render.output import name_as_text, note, say

if TYPE_CHECKING:
    from coloseek.client.blocking import Client

_SAMPLES = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "grass.png", "gravel.png"),
    *("hubble_deep_field.jpg", "ihc.png", "motorcycle_left.png", "motorcycle_right.png", "retina.jpg", "rocket.jpg"),
)
_SAMPLE_EXAMPLE = "motorcycle_left.png", Box(320, 150, 170, 110)  # the tank, which a second camera saw too
_HITS = 7
_DEMO_PORT = 52050  # always the same if it is free, because a browser keeps saved searches by address


def demo(
    photos: Annotated[Path | None, typer.Argument(metavar="FOLDER", help="Your photos, in place of samples.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the index and the picture go.")] = Path("demo"),
    open_workbench: Annotated[
        bool | None, typer.Option("--open/--no-open", help="Go on in the workbench; by default, if there is a browser.")
    ] = None,
) -> None:
    """Index some photos, search for a box and open the workbench."""
    from coloseek.client.blocking import Client
    from coloseek.client.local import local_server

    folder = photos.expanduser().resolve() if photos else _sample_folder(out / "samples")
    # Each folder gets a collection of its own, so that its ids cannot clash with those of an earlier demo.
    collection = f"photos-{hashlib.sha256(bytes(folder)).hexdigest()[:6]}" if photos else "default"
    data = out / "data"
    note(f"Indexing {folder}. The very first run also compiles the search, which takes up to half a minute.")
    with local_server(data) as address, Client(address, collection, timeout=None) as client:
        index_folder(client, str(folder))
        name, box = _middle_of_a_photo(client, folder) if photos else _SAMPLE_EXAMPLE
        say()
        say(f"Searching for the box {box} in {name}")
        search_one(client, name, Search(like(folder / name, box=box), _HITS), out / "hits.png", Output())
        if _someone_is_watching() if open_workbench is None else open_workbench:
            _show_until_interrupted(address, collection, even_without_browser=bool(open_workbench))
    options = f"--data {data}" + (f" --collection {collection}" if photos else "")
    note(name_as_text(f"Now try: coloseek search IMAGE --box X,Y,W,H {options}"))
    note(name_as_text(f"Or, for the workbench: coloseek serve --data {data}"))


def _sample_folder(folder: Path) -> Path:
    package = find_spec("skimage")
    if not package or not package.origin:
        raise PreconditionError("the sample photos come with scikit-image: install it, or give a FOLDER")
    folder.mkdir(parents=True, exist_ok=True)
    for name in _SAMPLES:
        if not (folder / name).exists():
            shutil.copyfile(Path(package.origin).with_name("data") / name, folder / name)
    return folder


def _middle_of_a_photo(client: "Client", folder: Path) -> tuple[str, Box]:
    images = [image for image in client.list_images("searchable") if (folder / image.id).is_file()]
    if not images:
        raise NotFoundError(f"{folder} holds no image that could be indexed")
    image = max(images, key=lambda image: min(image.width, image.height))
    return image.id, Box(image.width // 4, image.height // 4, max(1, image.width // 2), max(1, image.height // 2))


def _someone_is_watching() -> bool:
    """Whether there is a terminal to press Ctrl-C in, and a screen for a browser."""
    has_screen = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return has_screen and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _show_until_interrupted(grpc_address: str, collection: str, even_without_browser: bool) -> None:
    from coloseek_services.runtime.access import Access
    from coloseek_services.server.node import sleep_until
    from coloseek_services.web.server import serving_web

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            port = stack.enter_context(serving_web(grpc_address, Access(), port=_DEMO_PORT))
        except PreconditionError:
            port = stack.enter_context(serving_web(grpc_address, Access()))
        url = f"http://127.0.0.1:{port}/?collection={collection}"
        if webbrowser.open(url) or even_without_browser:
            note(f"The workbench is at {url} until you press Ctrl-C.")
            sleep_until(threading.Event())
