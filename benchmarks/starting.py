"""python -m benchmarks.starting FOLDER: how long a newcomer waits for the first results, and later for one search."""

import os
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.command_line import timed
from coloseek_services.cli.render.output import say_columns

_PHOTOS, _REPEATS = 12, 5


def main(folder: Path) -> None:
    """Indexes a dozen of the JPEGs below FOLDER with no kernel compiled, and searches for one of them."""
    files = sorted(folder.rglob("*.jpg"))
    with TemporaryDirectory() as scratch:
        os.environ["NUMBA_CACHE_DIR"] = f"{scratch}/kernels"
        (photos := Path(scratch, "photos")).mkdir()
        for number, file in enumerate(files[:: max(1, len(files) // _PHOTOS)][:_PHOTOS]):
            shutil.copyfile(file, photos / f"{number}.jpg")
        data = "--data", f"{scratch}/data"
        seconds = {"first index": _seconds("index", photos, *data)}
        seconds["first search"] = _seconds("search", photos / "0.jpg", *data)
        seconds["a later search"] = min(_seconds("search", photos / "0.jpg", *data) for _ in range(_REPEATS))
    rows = [(name, f"{wall:.2f}", f"{cpu:.2f}") for name, (wall, cpu) in seconds.items()]
    say_columns([("seconds", "wall", "CPU"), *rows], right=(1, 2))


def _seconds(*arguments: object) -> tuple[float, float]:
    start = time.monotonic()
    cpu_ms, _ = timed(*arguments)
    return time.monotonic() - start, cpu_ms / 1000


if __name__ == "__main__":
    typer.run(main)
