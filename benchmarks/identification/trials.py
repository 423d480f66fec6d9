"""Catalogs, and photos of which it is known what they show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.suite import Suite
from coloseek.types.boxes import Box
from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.synthetic import relight

_SHELF, _ACROSS, _DOWN = (960, 720), 3, 2


@dataclass(frozen=True)
class Trial:
    photo: bytes
    shown: Mapping[str, Box | None]  # the stored images that count as right


def catalog_of(suite: Suite, *tasks: str) -> dict[str, Path]:
    return {query.id: query.examples[0].file for query in suite.queries if query.task in tasks}


def photos_of(suite: Suite, task: str) -> list[Trial]:
    shown: dict[str, dict[str, Box | None]] = {}
    for query in suite.queries:
        for image_id in query.relevant if query.task == task else ():
            shown.setdefault(image_id, {})[query.id] = None
    return [Trial(suite.images[image_id].read_bytes(), right) for image_id, right in shown.items()]


def photos_without(suite: Suite, *tasks: str) -> list[Path]:
    sought = {image_id for query in suite.queries if query.task in tasks for image_id in query.relevant}
    return [path for image_id, path in suite.images.items() if image_id not in sought]


def shelf(covers: Mapping[str, Path], grounds: Sequence[Path], rng: np.random.Generator) -> Trial:
    """Six covers on a photo, each of another size, slant and light; then blurred and compressed."""
    canvas = cv2.resize(_read(grounds[int(rng.integers(len(grounds)))]), _SHELF)
    shown: dict[str, Box | None] = {}
    cell = np.divide(_SHELF, (_ACROSS, _DOWN))
    for number, name in enumerate(rng.choice(list(covers), _ACROSS * _DOWN, replace=False).tolist()):
        cover = _read(covers[name])
        zoom = rng.uniform(0.55, 0.85) * min(cell / cover.shape[1::-1])
        small = np.asarray(cv2.resize(cover, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), np.uint8)
        cover = relight(small, rng, 0.15, 0.05, 2)
        size = np.array(cover.shape[1::-1])
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
        placed = corners + cell * (number % _ACROSS, number // _ACROSS) + (cell - size) / 2
        placed = placed + rng.uniform(-0.07, 0.07, (4, 2)) * size
        warp = cv2.getPerspectiveTransform(corners.astype(np.float32), placed.astype(np.float32))
        cv2.warpPerspective(cover, warp, _SHELF, canvas, borderMode=cv2.BORDER_TRANSPARENT)
        shown[name] = Box(*placed.min(axis=0).tolist(), *np.ptp(placed, axis=0).tolist())
    blurred = cv2.GaussianBlur(canvas, (0, 0), 0.7)
    return Trial(cv2.imencode(".jpg", blurred, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes(), shown)


def _read(path: Path) -> Pixels:
    return np.asarray(cv2.imread(str(path)), np.uint8)
