"""python -m benchmarks.robustness SUITE: quality against angle and scale, a very common object, and what 0.5 means.

It needs the `regions` suite: the `crop` queries say which pieces to cut, and the `cover` examples are the objects.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import typer

from benchmarks.fitting.things import between, opaque, place
from benchmarks.in_process import find, index_suite
from benchmarks.scoring import score_query
from benchmarks.suite import Query, Suite, read_suite
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.decode import decode_example
from coloseek_engine.snapshot import Snapshot

_ANGLES = (0, 15, 30, 45, 90, 135, 180, 270)
_SCALES = (0.25, 0.35, 0.5, 1, 2, 4)
_LEAST_SIDE = 24
_PIECES, _COPIES, _TOP = 100, 1000, 20


def _read(path: Path) -> Pixels:
    return decode_example(path.read_bytes(), None)


def _pieces(suite: Suite, degrees: float, scale: float) -> Iterator[tuple[Query, Pixels]]:
    """The true regions of the `crop` queries, cut again at an angle and scale, and saved as JPEG."""
    for query in [query for query in suite.queries if query.task == "crop"][:_PIECES]:
        ((image_id, (box, *_)),) = query.relevant.items()
        if min(box.width, box.height) * scale >= _LEAST_SIDE:
            matrix = cv2.getRotationMatrix2D((box.x + box.width / 2, box.y + box.height / 2), degrees, 1)
            matrix[:, 2] -= np.array([box.x, box.y])
            size = round(box.width), round(box.height)
            piece = cv2.warpAffine(_read(suite.images[image_id]), matrix, size, borderMode=cv2.BORDER_REFLECT)
            piece = cv2.resize(
                piece, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            )
            saved = cv2.imencode(".jpg", cv2.cvtColor(piece, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
            yield query, decode_example(saved.tobytes(), None)


def _say_map(label: str, snapshot: Snapshot, pieces: Iterator[tuple[Query, Pixels]]) -> None:
    figures = [score_query(query, find(snapshot, [piece], _TOP)).map for query, piece in pieces]
    typer.echo(f"{label:12} mAP {fmean(figures):.3f} over {len(figures)} pieces")


def _say_calibration(suite: Suite, snapshot: Snapshot, task: str) -> None:
    found = wanted = alarms = 0
    queries = [query for query in suite.queries if query.task == task]
    for query in queries:
        hits = find(snapshot, [_read(query.examples[0].file)], 100)
        sure = {hit.image_id for hit in hits if hit.score >= SURE_SCORE}
        found, wanted = found + len(sure & query.relevant.keys()), wanted + len(query.relevant)
        alarms += bool(sure - query.relevant.keys())
    typer.echo(f"{task:12} at 0.5: {found / wanted:.1%} of true matches, false ones in {alarms / len(queries):.1%}")


def _say_common_object(suite: Suite) -> None:
    """Paste one cover into 1,000 of the other photos, at any place and angle and a fifth to a half of their size."""
    rng = np.random.default_rng(0)
    cover = next(query for query in suite.queries if query.task == "cover")
    thing = _read(cover.examples[0].file)
    images = {image_id: path for image_id, path in suite.images.items() if image_id not in cover.relevant}
    chosen = rng.choice(list(images), _COPIES, replace=False).tolist()
    with TemporaryDirectory() as folder:
        for number, image_id in enumerate(chosen):
            scene = _read(images[image_id]).copy()
            place(
                scene,
                opaque(thing),
                rng,
                min(scene.shape[:2]) * between(rng, 0.2, 0.5),
                rng.uniform(-np.pi, np.pi),
                0.2,
            )
            images[image_id] = Path(folder, f"{number}.jpg")
            cv2.imwrite(str(images[image_id]), cv2.cvtColor(scene, cv2.COLOR_RGB2BGR))
        hits = find(index_suite(replace(suite, images=images)), [thing], _COPIES)
    right = [hit.score for hit in hits if hit.image_id in chosen]
    sure = sum(score >= SURE_SCORE for score in right)
    typer.echo(f"one object in {_COPIES:,} of {len(images):,} images: {len(right)} found, {sure} at 0.5")


def main(folder: Path) -> None:
    suite = read_suite(folder)
    _say_common_object(suite)
    snapshot = index_suite(suite)
    for task in ("crop", "cover"):
        _say_calibration(suite, snapshot, task)
    for degrees in _ANGLES:
        _say_map(f"{degrees}°", snapshot, _pieces(suite, degrees, 1))
    for scale in _SCALES:
        _say_map(f"×{scale}", snapshot, _pieces(suite, 0, scale))


if __name__ == "__main__":
    typer.run(main)
