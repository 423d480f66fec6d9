"""Pictures whose names say what is pasted into them, from left to right. A capital letter is a mirror image."""

import io

import numpy as np
from PIL import Image

from benchmarks.endurance.pictures import shapes
from coloseek import Box
from tests.imaging.formats import save
from tests.imaging.gallery import photo

SCENES = ["a", "b", "c", "ab", "ac", "bc", "abc", "A", "aaa", "-", "--", "---"]
_SIDE, _STEP = 240, 300  # the scenes are larger than their working copies


def thing(letter):
    """a is an astronaut, b a helmet, and c a cup."""
    pixels = photo({"a": 1, "b": 4, "c": 0}[letter.lower()])[:, 50:250]
    return np.ascontiguousarray(pixels[:, ::-1] if letter.isupper() else pixels)


def file(letter):
    return save(thing(letter), "PNG")


def place(position):
    return Box(30 + _STEP * position, 100, _SIDE, _SIDE)


def scene(name):
    picture = Image.open(io.BytesIO(shapes(SCENES.index(name)))).resize((3 * _STEP, 450))
    for position, letter in enumerate(name.strip("-")):
        picture.paste(Image.fromarray(thing(letter)).resize((_SIDE, _SIDE)), (place(position).x, place(position).y))
    return save(np.array(picture), "JPEG", quality=92)
