"""python -m benchmarks.large SUITE: covers 150 pixels high in photos of 12 megapixels, beside the SIFT peer."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.fitting.scenes import unsought_photos
from benchmarks.fitting.things import opaque, piece, place, resized
from benchmarks.in_process import examples_of, find, index_suite
from benchmarks.peers import sift
from benchmarks.suite import Suite, read_suite
from benchmarks.tables import show
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Pixels
from coloseek_engine.warmup import warm_up

_HEIGHT = 150
_SIFT_SETTINGS = ((4, 1_000), (4, 4_000), (2, 4_000), (2, 16_000))  # by how much photos are reduced, and keypoints


def write_scenes(covers: list[Pixels], photos: list[Pixels], folder: Path) -> Suite:
    """One for each cover, which lies somewhere on a wall of 16 photos, a little turned and slanted."""
    rng, paths = np.random.default_rng(0), {}
    for number, cover in enumerate(covers):
        tiles = [resized(piece(photos[at], rng, 1, 4 / 3), 1000, 750) for at in rng.integers(len(photos), size=16)]
        scene = np.vstack([np.hstack(tiles[row::4]) for row in range(4)])
        place(scene, opaque(cover), rng, _HEIGHT * (cover.shape[1] / cover.shape[0]) ** 0.5, rng.normal(0, 0.2), 0.2)
        paths[str(number)] = folder / f"{number}.jpg"
        cv2.imwrite(str(paths[str(number)]), scene[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])
    return Suite(folder, paths, ())


def by_coloseek(scenes: Suite, covers: list[Pixels]) -> dict[str, float]:
    start = time.process_time()
    snapshot = index_suite(scenes)
    seconds = time.process_time() - start
    size = sum(array.nbytes for array in snapshot.segments[0].arrays.values())
    firsts = [find(snapshot, [cover], 10)[0] for cover in covers]
    found = [hit.image_id == str(number) and hit.score >= SURE_SCORE for number, hit in enumerate(firsts)]
    return _figures(found, seconds, size)


def by_sift(scenes: Suite, covers: list[Pixels], reduction: int, keypoints: int) -> dict[str, float]:
    peer = sift.create(keypoints)
    start = time.process_time()
    mode = {2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4}[reduction]
    size = peer.index(np.asarray(cv2.imread(str(path), mode)) for path in scenes.images.values())
    seconds = time.process_time() - start
    found = [peer.search(cover[..., ::-1].copy()).scores.argmax() == number for number, cover in enumerate(covers)]
    return _figures(found, seconds, size)


def _figures(found: list[bool], seconds: float, size: int) -> dict[str, float]:
    count = len(found)
    return {
        "Found first, %": 100 * sum(found) / count,
        "Index CPU ms": 1000 * seconds / count,
        "kB": size / count / 1000,
    }


def main(suite: Path, count: int = 30) -> None:
    covers = [examples_of(query)[0].pixels for query in read_suite(suite).queries if query.task == "cover"][:count]
    cv2.setNumThreads(1)
    with TemporaryDirectory() as folder, threadpool_limits(1):
        warm_up()
        scenes = write_scenes(covers, unsought_photos(suite, ["bsds"]), Path(folder))
        table = {"ColoSeek": by_coloseek(scenes, covers)}
        for reduction, keypoints in _SIFT_SETTINGS:
            table[f"SIFT at 1/{reduction}, {keypoints:,} keypoints"] = by_sift(scenes, covers, reduction, keypoints)
    show(f"{len(covers)} photos", table, ".0f")


if __name__ == "__main__":
    typer.run(main)
