"""Pictures whose ids say what they are, such as "red-dots-3"."""

import zlib
from itertools import product

import numpy as np

from coloseek import NewImage
from tests.imaging.formats import save

COLORS = {"red": (215, 30, 30), "green": (30, 160, 50), "blue": (30, 60, 215)}
WEAVES = ("stripes", "dots", "plain")


def names(each):
    return [f"{color}-{weave}-{number}" for color, weave, number in product(COLORS, WEAVES, range(each))]


def fabric(name):
    (color, weave, _), rng = name.split("-"), np.random.default_rng(zlib.crc32(name.encode()))
    y, x = np.mgrid[:96, :128] / rng.uniform(1.5, 1.9) + rng.uniform(0, 9)
    shade = {"stripes": np.sin(x) > 0, "dots": np.sin(x) + np.sin(y) > 0.9, "plain": y / y.max()}[weave]
    pixels = (1 - 0.4 * shade[..., None]) * (COLORS[color] + rng.uniform(-15, 15, 3)) + rng.normal(0, 2, (96, 128, 3))
    return save(pixels.clip(0, 255).astype(np.uint8), "PNG")


def fill(client, each):
    images = (NewImage(name, fabric(name), {"number": int(name[-1])}) for name in names(each))
    assert not client.add(images, wait=True).failures
    client.wait(settled=True)


def ids(result):
    return [hit.image_id for hit in result.hits]
