"""Any number of distinct pictures, each made from its number."""

import io
import os
import random
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

Pictures = Callable[[int], bytes]

# What crashing/sitecustomize.py looks for at the end of a file.
CRASH_MARK, HANG_MARK = b"CRASH THE DECODER", b"HANG THE DECODER"


def crashing_python_path() -> str:
    return os.pathsep.join(filter(None, [str(Path(__file__).with_name("crashing")), os.environ.get("PYTHONPATH")]))


def shapes_width(number: int) -> int:
    """It differs between neighbors, so that a stored size tells which of them was stored."""
    return 200 + number % 97


def shapes(number: int) -> bytes:
    """Colored ellipses and triangles."""
    rng = random.Random(number)
    width = shapes_width(number)
    height = 160
    image = Image.new("RGB", (width, height), "gray")
    draw = ImageDraw.Draw(image)
    for size in sorted((6 / rng.uniform(0.08, 1) for _ in range(150)), reverse=True):
        x = rng.uniform(0, width)
        y = rng.uniform(0, height)
        color = tuple(rng.randbytes(3))
        if rng.random() < 0.5:
            draw.ellipse((x - size, y - size / 2, x + size, y + size / 2), color)
        else:
            draw.regular_polygon((x, y, size), 3, rng.uniform(0, 120), color)
    return _jpeg(image)


def collages(folder: Path) -> Pictures:
    """480 x 360 pixels: parts of four of the folder's JPEG photos."""
    photos = sorted(folder.rglob("*.jpg"))

    def collage(number: int) -> bytes:
        rng = random.Random(number)
        image = Image.new("RGB", (480, 360))
        for corner in ((0, 0), (240, 0), (0, 180), (240, 180)):
            with Image.open(rng.choice(photos)) as photo:
                photo.draft("RGB", (240, 180))
                place = rng.random(), rng.random()
                image.paste(ImageOps.fit(photo, (240, 180), bleed=rng.uniform(0, 0.2), centering=place), corner)
        return _jpeg(image)

    return collage


def _jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
