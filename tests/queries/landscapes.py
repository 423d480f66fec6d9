"""Pictures of two colored halves. Some have the astronaut of `scenes` on them, and some a red spot."""

import numpy as np
from PIL import Image

from coloseek import Box, Label
from tests.imaging.formats import save
from tests.queries.scenes import thing

BLUE, GREEN, YELLOW, PURPLE, RED = (40, 90, 220), (40, 160, 60), (245, 225, 50), (130, 50, 170), (220, 20, 25)
WIDTH, HEIGHT = 600, 450
LEFT, RIGHT = Box(40, 240, 190, 190), Box(370, 240, 190, 190)
SPOT = Box(250, 30, 100, 100)

# The upper color, the lower color, where the astronaut stands, and whether there is a spot.
LANDSCAPES = {
    "meadow": (BLUE, GREEN, None, False),
    "meadow, spot": (BLUE, GREEN, None, True),
    "meadow, left": (BLUE, GREEN, LEFT, False),
    "upturned": (GREEN, BLUE, None, False),
    "desert": (BLUE, YELLOW, None, False),
    "desert, right": (BLUE, YELLOW, RIGHT, False),
    "dusk": (PURPLE, PURPLE, None, False),
    "dusk, left": (PURPLE, PURPLE, LEFT, False),
}
LABELS = {
    "meadow": "place/meadow",
    "meadow, left": ["place/meadow", Label("person", 0.9, LEFT)],
    "desert": {"place/desert": 0.7},
    "desert, right": [Label("place/desert", 0.3), Label("person", 0.6, RIGHT)],
}


def halves(upper, lower, size=(WIDTH, HEIGHT)):
    width, height = size
    return np.repeat(np.array([[upper] * width, [lower] * width], np.uint8), height // 2, axis=0)


def landscape(name):
    upper, lower, place, has_spot = LANDSCAPES[name]
    grain = np.random.default_rng(list(LANDSCAPES).index(name)).normal(0, 3, (HEIGHT, WIDTH, 1))
    picture = Image.fromarray(np.clip(halves(upper, lower) + grain, 0, 255).astype(np.uint8))
    if place:
        picture.paste(Image.fromarray(thing("a")).resize((place.width, place.height)), (place.x, place.y))
    if has_spot:
        picture.paste(RED, (SPOT.x, SPOT.y, SPOT.right, SPOT.bottom))
    return save(np.array(picture), "JPEG", quality=92)


def drawing(upper, lower):
    """RGBA colors."""
    return save(halves(upper, lower, (64, 48)), "PNG")
