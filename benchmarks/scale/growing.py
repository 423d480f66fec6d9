"""Growing a suite with generated images: collages of warped and recolored pieces of photos that no query seeks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.suite import Suite
from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.decode import make_working_copy
from coloseek_engine.imaging.synthetic import relight, rotation

_PER_FOLDER = 1000


def grown(suite: Suite, size: int, folder: Path) -> Suite:
    """The suite with images added up to `size`. They are kept in `folder`, and a smaller size has the first of them."""
    added = {
        f"generated/{number:06}.jpg": folder / f"{number // _PER_FOLDER:03}" / f"{number:06}.jpg"
        for number in range(size - len(suite.images))
    }
    if missing := [(number, path) for number, path in enumerate(added.values()) if not path.exists()]:
        photos = [make_working_copy(path.read_bytes()).pixels for path in unsought(suite).values()]
        sizes = [Image.open(path).size for path in suite.images.values()]
        for number, path in missing:
            rng = np.random.default_rng(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(collage(photos, sizes[rng.integers(len(sizes))], rng)).save(path, quality=80)
    return replace(suite, images={**suite.images, **added})


def unsought(suite: Suite) -> dict[str, Path]:
    named = {image_id for query in suite.queries for image_id in (*query.relevant, *query.exclude)}
    return {image_id: path for image_id, path in suite.images.items() if image_id not in named}


def collage(photos: Sequence[Pixels], size: tuple[int, int], rng: np.random.Generator) -> Pixels:
    """One piece as the ground, and one to three ovals or rectangles on it."""
    canvas = _piece(photos, size, rng)
    for _ in range(rng.integers(1, 4)):
        width, height = np.maximum(rng.uniform(0.3, 0.7, 2) * size, 1).astype(int).tolist()
        left, top = rng.integers(0, (size[0] - width + 1, size[1] - height + 1))
        mask = np.full((height, width), rng.random() < 0.5, np.uint8)
        cv2.ellipse(mask, ((width / 2, height / 2), (width, height), 0), 1, -1)
        cv2.copyTo(_piece(photos, (width, height), rng), mask, canvas[top : top + height, left : left + width])
    return canvas


def _piece(photos: Sequence[Pixels], size: tuple[int, int], rng: np.random.Generator) -> Pixels:
    photo = photos[int(rng.integers(len(photos)))]
    slant = rotation(rng.uniform(0, np.pi))
    stretch = np.exp(rng.normal(0, 0.15, 2)) * (rng.choice([-1, 1]), 1) * rng.uniform(0.6, 1.3)
    linear = rotation(rng.normal(0, 0.25)) @ slant @ np.diag(abs(stretch)) @ slant.T * np.sign(stretch)
    middle = rng.uniform(0.3, 0.7, 2) * photo.shape[1::-1]
    matrix = np.column_stack([linear, middle - linear @ size / 2])
    piece = cv2.warpAffine(
        photo, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REFLECT
    )
    hue_turn = cv2.Rodrigues(np.full(3, rng.normal(0, 0.8) / 3**0.5))[0]  # around the gray axis
    return relight(np.asarray(cv2.transform(piece, hue_turn)), rng, 0.15, 0.06, 1)
