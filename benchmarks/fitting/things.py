"""Made-up things to look for, as RGBA pictures, and the ways in which two views of one thing differ."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from coloseek_engine.arrays import Array, Pixels

FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX, cv2.FONT_HERSHEY_SCRIPT_COMPLEX)


def between(rng: Generator, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def resized(pixels: Array, width: float, height: float) -> Pixels:
    method = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (max(1, round(width)), max(1, round(height))), interpolation=method))


def piece(photo: Pixels, rng: Generator, share: float, aspect: float = 1.0) -> Pixels:
    """A random part of a photo, about `share` of its short side."""
    side = min(photo.shape[:2]) * share
    width = min(photo.shape[1], int(side * aspect**0.5))
    height = min(photo.shape[0], int(side / aspect**0.5))
    x, y = rng.integers(photo.shape[1] - width + 1), rng.integers(photo.shape[0] - height + 1)
    return photo[y : y + height, x : x + width]


def smooth_noise(rng: Generator, height: int, width: int, knots: int) -> Array:
    return np.asarray(
        cv2.resize(rng.normal(size=(knots, knots)).astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    )


def paint(rng: Generator) -> Array:
    """A color as things are painted: vivid, or black, white and gray."""
    if rng.random() < 0.4:
        return np.clip(rng.choice([20, 128, 240, 240]) + rng.normal(0, 8, 3), 0, 255)
    hsv = np.array([[[rng.uniform(0, 180), rng.uniform(90, 255), rng.uniform(90, 255)]]], np.uint8)
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0], float)


def inks(rng: Generator) -> Array:
    """A ground and two inks that show on it."""
    while True:
        colors = np.array([paint(rng) for _ in range(3)])
        if (abs((colors[1:] - colors[0]) @ [0.3, 0.6, 0.1]) > 45).all():
            return colors


def lettering(rng: Generator, width: float, height: float) -> Pixels:
    """The mask of a synthetic word."""
    letters = string.ascii_uppercase if rng.random() < 0.5 else string.ascii_lowercase
    canvas: Array = np.zeros((160, 900), np.uint8)
    cv2.putText(
        canvas, "".join(rng.choice(list(letters), rng.integers(3, 8))), (40, 110), int(rng.choice(FONTS)), 3, 255, 3
    )
    canvas = cv2.dilate(canvas, np.ones(rng.integers(1, 7, 2), np.uint8))
    canvas = cv2.warpAffine(canvas, np.array([[1, rng.choice([0, -0.25]), 20], [0, 1, 0]]), (900, 160))
    x, y, wide, high = cv2.boundingRect(canvas)
    return resized(bend(canvas[y : y + high, x : x + wide], rng, 0.012, 9), width, height)


def emblem(rng: Generator) -> Pixels:
    """A synthetic logo, as a map of which of three `inks` goes where."""
    width, height = 300, int(300 / between(rng, 0.9, 3.5))
    marks = np.zeros((height, width), np.uint8)
    style = rng.random()
    if style < 0.65:
        shape = smooth_noise(rng, height, width, int(rng.integers(4, 8)))
        shape = shape + shape[:, ::-1] * rng.integers(2)
        shape -= 2.5 * np.hypot(*np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))) ** 4
        marks[shape > np.quantile(shape, 0.6)] = 1
        marks[shape > np.quantile(shape, rng.uniform(0.8, 1))] = 2
    if rng.random() < 0.35:
        cv2.ellipse(marks, ((width / 2, height / 2), (width * 0.94, height * 0.92), 0), 2, int(rng.integers(3, 12)))
    if style > 0.25:
        tall = int(min(0.8 * height, rng.uniform(50, 110)))
        top = int(rng.choice([(height - tall) // 2, height - tall - 2]))
        band = marks[top : top + tall, 20:280]
        band[:] = 0
        band[lettering(rng, 260, tall) > 127] = 1
    return marks


def line_drawing(rng: Generator) -> Pixels:
    """The mask of a few strokes, rings and frames, perhaps with a word."""
    mask = np.zeros((300, 300), np.uint8)
    pen = int(between(rng, 3, 14))
    if rng.random() < 0.4:
        cv2.circle(mask, (150, 150), 140, 255, pen, cv2.LINE_AA)
    for _ in range(rng.integers(2, 6)):
        points = rng.integers(10, 290, (int(rng.integers(2, 6)), 2))
        if rng.random() < 0.3:
            cv2.circle(mask, rng.integers(100, 200, 2).tolist(), int(rng.uniform(20, 90)), 255, pen, cv2.LINE_AA)
        elif rng.random() < 0.3:
            cv2.rectangle(mask, points[0].tolist(), points[1].tolist(), 255, pen)
        else:
            cv2.polylines(mask, [points], bool(rng.integers(2)), 255, pen, cv2.LINE_AA)
    if rng.random() < 0.5:
        mask[120:180, 40:260] = lettering(rng, 220, 60)
    return mask


def text_page(rng: Generator) -> Pixels:
    page = np.full((1280, 904, 3), 255, np.uint8)
    line = int(rng.uniform(22, 40))
    for y in range(100, 1200, line):
        words = "".join(rng.choice(list(string.ascii_lowercase + " " * 5), 1500 // line))
        cv2.putText(page, words, (70, y), FONTS[0], line / 42, (30, 30, 30), 1, cv2.LINE_AA)
    return resized(page, 452, 640)


def poster(photo: Pixels, rng: Generator) -> Pixels:
    """A photo laid out like a cover or a carton, with bands of color and words."""
    width, height = int(400 / between(rng, 1, 2.6)), 400
    sheet = resized(piece(photo, rng, rng.uniform(0.5, 1), width / height), width, height)
    for _ in range(rng.integers(1, 4)):
        tall, colors = int(rng.uniform(25, 110)), inks(rng)
        band = sheet[(top := rng.integers(height - tall)) : top + tall]
        if rng.random() < 0.6:
            band[:] = colors[0]
        band[tall // 4 : tall // 4 + tall // 2, 10:-10][lettering(rng, width - 20, tall // 2) > 127] = colors[1]
    return sheet


def skin(photo: Pixels, rng: Generator) -> Pixels:
    """The surface of a solid thing: a photo's detail, mostly in a few colors of its own."""
    detail = resized(piece(photo, rng, between(rng, 0.2, 0.9), 1.5), 512, 256).astype(np.float32)
    patches = smooth_noise(rng, 256, 512, int(rng.integers(3, 10)))
    colors = np.array([paint(rng) for _ in range(3)])
    painted = colors[np.digitize(patches, np.quantile(patches, np.sort(rng.uniform(0.5, 1, 2))))]
    shade = (detail.mean(axis=2, keepdims=True) / (detail.mean() + 1)) ** rng.uniform(0.2, 0.8)
    share = rng.choice([0, 0.5, 0.9, 0.9])
    return np.clip(share * painted * shade + (1 - share) * detail, 0, 255).astype(np.uint8)


def solid(surface: Pixels, girth: Array, turn: float, rng: Generator) -> Pixels:
    """A turned body with that surface, lit from one side; `girth` is its radius at each of 256 heights."""
    across = np.linspace(-1, 1, 256) / (girth[:, None] * (0.85 + 0.15 * np.cos(2 * turn + girth[::-1, None] * 9)))
    angle = np.arcsin(np.clip(across, -1, 1))
    rows = np.broadcast_to(np.arange(256, dtype=np.float32)[:, None], angle.shape)
    view = cv2.remap(
        surface, ((angle + turn) * 512 / (2 * np.pi) % 511).astype(np.float32), rows.copy(), cv2.INTER_LINEAR
    )
    light = 0.75 + 0.3 * np.cos(angle - rng.normal(0, 0.5))
    return np.dstack([np.clip(view * light[..., None], 0, 255), 255 * (abs(across) < 1)]).astype(np.uint8)


def bend(pixels: Array, rng: Generator, amount: float, knots: int = 4) -> Pixels:
    """A smooth, random deformation by about `amount` of the picture's size."""
    height, width = pixels.shape[:2]
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    reach = np.float32(amount * (width * height) ** 0.5)
    xs, ys = (axis + reach * smooth_noise(rng, height, width, knots) for axis in (x, y))
    return np.asarray(cv2.remap(pixels, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))


def opaque(pixels: Array) -> Pixels:
    return np.dstack([pixels, np.full(pixels.shape[:2], 255)]).astype(np.uint8)


def light_unevenly(thing: Pixels, rng: Generator, amount: float) -> Pixels:
    """Shadows and glare on an RGBA picture."""
    shadow, glare = (smooth_noise(rng, thing.shape[0], thing.shape[1], 3)[..., None] for _ in range(2))
    lit = thing.copy()
    lit[..., :3] = np.clip(thing[..., :3] * np.exp(amount * shadow) + 150 * amount * np.maximum(glare, 0), 0, 255)
    return lit


def place(
    scene: Pixels, thing: Pixels, rng: Generator, side: float, turn: float, tilt: float, wander: float = 1
) -> list[float]:
    """Draw an RGBA thing into a scene in perspective, `side` pixels in the geometric mean. Returns its box."""
    zoom = side / (thing.shape[0] * thing.shape[1]) ** 0.5
    thing = resized(thing, thing.shape[1] * zoom, thing.shape[0] * zoom)
    height, width = thing.shape[:2]
    corners = np.array([0, width, width + 1j * height, 1j * height])
    axis = np.exp(1j * (rng.choice([0, np.pi / 2]) + rng.normal(0, 0.4)))
    local = (corners - corners.mean()) / axis
    slope = np.clip(rng.normal(0, tilt), -1.1, 1.1)
    local = (local.real * np.cos(slope) + 1j * local.imag) / (1 + local.real * np.sin(slope) / (3 * max(width, height)))
    moved = local * axis * np.exp(1j * turn)
    room = np.maximum(np.array(scene.shape[1::-1]) / 2 - [abs(moved.real).max(), abs(moved.imag).max()], 0)
    moved += complex(*(np.array(scene.shape[1::-1]) / 2 + wander * rng.uniform(-room, room)))
    source, target = (np.column_stack([points.real, points.imag]).astype(np.float32) for points in (corners, moved))
    drawn = cv2.warpPerspective(
        thing, cv2.getPerspectiveTransform(source, target), scene.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
    )
    cover = cv2.warpPerspective(thing[..., 3], cv2.getPerspectiveTransform(source, target), scene.shape[1::-1])
    alpha = cover[..., None] / np.float32(255)
    scene[:] = alpha * drawn[..., :3] + (1 - alpha) * scene
    return [float(value) for value in cv2.boundingRect((cover > 127).astype(np.uint8))]
