"""Synthetic families in which most agrees and one part decides, and their opposites: things that are partly hidden."""

import string

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from benchmarks.fitting import things
from benchmarks.fitting.scenes import Draw, Family, backdrop
from benchmarks.fitting.things import between, opaque, piece, place, resized
from coloseek_engine.arrays import Array, Pixels
from coloseek_engine.imaging.synthetic import relight
from coloseek_engine.imaging.transparency import lay_on_ground


def rescaled(pixels: Pixels, zoom: float) -> Pixels:
    return resized(pixels, pixels.shape[1] * zoom, pixels.shape[0] * zoom)


def _whole(pixels: Pixels) -> list[float]:
    return [0, 0, *pixels.shape[1::-1]]


def _words(rng: Generator, letters: int) -> str:
    return "".join(rng.choice(list(string.ascii_lowercase + "aeinost" * 2 + " " * 7), letters)).capitalize()


def _color(rng: Generator) -> tuple[int, ...]:
    return tuple(things.paint(rng).astype(int).tolist())


def _plate(rng: Generator, shape: tuple[int, int], inks: Array, style: int) -> Pixels:
    """A button or an icon, as RGBA. Plates of one `style` differ only in their word or sign."""
    width, height = shape
    fixed = np.random.default_rng(style)
    plate, ground, ink = Image.new("RGBA", shape), *(tuple(it) for it in inks[:2].astype(int).tolist())
    pen = ImageDraw.Draw(plate)
    radius = height * fixed.choice([0.03, 0.15, 0.25, 0.5])
    pen.rounded_rectangle((0, 0, width - 1, height - 1), radius, ground, ink, int(fixed.choice([0, 0, 5])))
    if width > 1.5 * height or rng.random() < 0.3:
        text = _words(rng, 1 if width <= 1.5 * height else int(rng.uniform(1.3, 2.6) * width / height)).strip() or "X"
        font = ImageFont.load_default(height * (fixed.uniform(0.35, 0.6) if len(text) > 1 else 0.75))
        pen.text((width / 2, height / 2), text, ink, font, "mm", stroke_width=int(fixed.integers(4)))
    else:
        side = int(height * fixed.uniform(0.5, 0.75))
        sign = things.line_drawing(rng) if rng.random() < 0.3 else (things.emblem(rng) == 1) * np.uint8(255)
        plate.paste(ink, ((width - side) // 2, (height - side) // 2), Image.fromarray(resized(sign, side, side)))
    return np.array(plate)


def _screen(draw: Draw, rng: Generator, size: tuple[int, int], ground: tuple[int, ...]) -> Image.Image:
    screen = Image.new("RGB", size, ground)
    pen = ImageDraw.Draw(screen)
    pen.rectangle((0, 0, size[0], rng.uniform(0, 60)), _color(rng))
    for _ in range(rng.integers(4)):
        corner = rng.uniform(0, size).astype(int).tolist()
        if rng.random() < 0.4:
            screen.paste(Image.fromarray(draw()), corner)
        else:
            pen.text(corner, _words(rng, 20), "black", ImageFont.load_default(rng.uniform(12, 24)))
    return screen


def controls(draw: Draw, rng: Generator) -> Family:
    """One button or icon among others of its style, on screens."""
    shape = int(128 * rng.choice([1, rng.uniform(2, 4.5)])), 128
    style = int(rng.integers(1 << 30))
    inks = things.inks(rng)
    ground = (int(rng.choice([255, 245, 235, 35])),) * 3
    wanted, *others = (_plate(rng, shape, inks, style) for _ in range(9))
    others = [plate for plate in others if not np.array_equal(plate, wanted)]
    size = ((1920, 1080), (1280, 800), (900, 560), (600, 400))[rng.integers(4)]
    height = between(rng, 26, 80)
    family = Family()
    for number in range(8):
        screen = _screen(draw, rng, size, ground)
        zoom = height / 128 * (1 if rng.random() < 0.6 else between(rng, 0.7, 1.5))
        shown = [others[at] for at in rng.permutation(len(others))[: rng.integers(number >= 3, 4)]] + [wanted] * (
            number < 3
        )
        for plate, cell in zip(shown, rng.permutation(4), strict=False):
            small = Image.fromarray(rescaled(plate, min(zoom, size[0] / 2.2 / shape[0])))
            x, y = (
                (np.array([cell % 2, cell // 2]) * size / 2 + rng.uniform(8, np.array(size) / 2 - small.size - 8))
                .astype(int)
                .tolist()
            )
            screen.paste(small, (x, y), small)
        if number < 3:
            family.views.append((np.array(screen), [x, y, *small.size]))
        else:
            family.lookalikes.append(np.array(screen))
    for view in (0, 1):
        family.cut_example(view, rng.uniform(0, 0.1))
    return family


def _frame(rng: Generator) -> tuple[Image.Image, Pixels, tuple[int, int, int, int]]:
    """A surround with bars, words and signs; the mask of its opening; and that opening's box."""
    width, height = (rng.uniform(420, 1100) * np.array([1, between(rng, 0.55, 1.9)])).astype(int).tolist()
    shares = rng.uniform(0.03, 0.28, 4) * (rng.random(4) < 0.65) + [0, 0, 0, rng.choice([0.02, 0.12])]
    if rng.random() < 0.4:  # nothing but a caption
        shares = np.roll([0, rng.uniform(0.1, 0.25), 0, 0], rng.choice([0, 2]))
    left, top, right, bottom = (np.array([0, 0, 1, 1]) + shares * [1, 1, -1, -1]) * ([width, height] * 2)
    inks = things.inks(rng).astype(int).tolist()
    frame = Image.new("RGB", (width, height), tuple(inks[0]))
    opening = Image.new("L", (width, height))
    pen = ImageDraw.Draw(frame)
    is_plain = rng.random() < 0.1
    for start, end in () if is_plain else ((0, top), (bottom, height)):
        lines = max(1, round((end - start) / rng.uniform(50, 120)))
        for y in np.linspace(start, end, lines, endpoint=False):
            tall = (end - start) / lines
            if rng.random() < 0.3:
                pen.rectangle((0, y, width, y + tall), _color(rng))
            font = ImageFont.load_default(max(6, tall * rng.uniform(0.35, 0.7)))
            text = _words(rng, int(rng.uniform(0.7, 1.9) * width / max(tall * 0.6, 8)))
            pen.text(
                (15, y + tall / 2), text, tuple(inks[rng.integers(1, 3)]), font, "lm", stroke_width=int(rng.integers(3))
            )
    ImageDraw.Draw(opening).rounded_rectangle((left, top, right, bottom), rng.choice([0, 0, 0, 30, 999]), 255)
    soft: Pixels = np.asarray(cv2.blur(np.array(opening), (int(rng.choice([1, 1, 25])),) * 2))
    return frame, soft, (int(left), int(top), int(right - left), int(bottom - top))


def frames(draw: Draw, rng: Generator) -> Family:
    """Photos in one surround. The photo decides, with its surround or without."""
    frame, opening, (x, y, width, height) = _frame(rng)
    family = Family()
    for number in range(6):
        photo, inner = draw(), frame.copy()
        inner.paste(Image.fromarray(resized(piece(photo, rng, 1.2, width / height), width, height)), (x, y))
        framed = np.array(Image.composite(inner, frame, Image.fromarray(opening)))
        if number:
            family.lookalikes.append(framed)
            continue
        bare = rescaled(np.array(inner)[y : y + height, x : x + width], between(rng, 0.4, 0.9))
        family.views += [(view, _whole(view)) for view in (rescaled(framed, between(rng, 0.5, 1)), bare)]
        family.examples += [(framed, None)] + [(bare, 1)] * (rng.random() < 0.3)
    return family


def pages(draw: Draw, rng: Generator) -> Family:
    """Pages or short posts in one layout, with other words."""
    letter = rng.uniform(14, 36)
    lines = int(rng.choice([rng.integers(3, 9), rng.integers(20, 48)]))
    width = int(letter * rng.uniform(22, 55))
    pitch = letter * rng.uniform(1.3, 1.7)
    family = Family()
    paper, ink = (("white", "black"), ("ivory", "#222"), ("#15202b", "white"))[rng.choice(3, p=[0.7, 0.15, 0.15])]
    font = ImageFont.load_default(letter)
    heading = _words(rng, 18)
    has_badge = rng.random() < 0.5
    for number in range(6):
        page = Image.new("RGB", (width, int(pitch * (lines + 5))), paper)
        pen = ImageDraw.Draw(page)
        if has_badge:
            pen.ellipse((letter, letter / 2, 3.5 * letter, 3 * letter), _color(rng))
        pen.text((4 * letter, letter), _words(rng, 12) if has_badge else heading, ink, font, stroke_width=1)
        for line in range(lines):
            length = (
                (width / letter - 5) * 2 * rng.choice([1, rng.random(), 0], p=[0.76, 0.12, 0.12] if line else [1, 0, 0])
            )
            pen.text((2 * letter, pitch * (line + 3)), _words(rng, int(length)), ink, font)
        pixels = np.array(page)
        if number:
            family.lookalikes.append(pixels)
            continue
        scan = np.full_like(pixels, pixels[0, 0])
        box = place(scan, opaque(pixels), rng, 0.9 * (pixels.size / 3) ** 0.5, rng.normal(0, 0.03), 0.1)
        family.views += [
            (pixels, _whole(pixels)),
            (relight(rescaled(scan, 0.7), rng, 0.05, 0.02, 2), [0.7 * it for it in box]),
        ]
        family.examples += [(rescaled(pixels, between(rng, 0.4, 1)), None)]
        part = piece(pixels[int(3 * pitch) : int(pitch * (lines + 3))], rng, rng.uniform(0.4, 1), 2)
        family.examples += [(part, None)] * (int(np.ptp(part)) > 100)
    return family


def wordmarks(draw: Draw, rng: Generator) -> Family:
    """Short words in one typeface and color, which share some letters. They stand alone, or are printed over photos."""
    font = ImageFont.load_default(100)
    weight = int(rng.integers(1, 7))
    family = Family()
    color = _color(rng)
    letters = rng.permutation(list(string.ascii_lowercase))[:9]
    words = dict.fromkeys("".join(rng.choice(letters, rng.integers(4, 7))).capitalize() for _ in range(4))
    for number, word in enumerate(words):
        mark = Image.new("RGBA", (int(font.getlength(" ".join(word))), 150))
        for at, letter in enumerate(word):
            x = 15 + font.getlength(word[:at]) + 2 * weight * at
            ImageDraw.Draw(mark).text((x, 15), letter, color, font, stroke_width=weight)
        views = [lay_on_ground(mark).pixels]
        for _ in range(1 if number else 3):
            scene = relight(backdrop(draw, rng), rng, 0.3, 0.03, 0)
            place(scene, np.array(mark), rng, min(scene.shape[:2]) * between(rng, 0.25, 0.55), rng.normal(0, 0.05), 0.1)
            views.append(scene)
        if number:
            family.lookalikes += views
        else:
            family.views += [(view, _whole(view)) for view in views]
            family.examples += [(np.array(mark), None)] + [(views[0], 0)] * (rng.random() < 0.4)
    return family


def hidden(draw: Draw, rng: Generator) -> Family:
    """A picture that is partly covered, captioned, or cut off by the frame."""
    thing = things.poster(draw(), rng) if rng.random() < 0.4 else draw()
    family = Family()
    for _ in range(3):
        covered, turns = thing.copy(), int(rng.integers(4))
        edge = np.rot90(covered, turns)[: int(np.rot90(covered, turns).shape[0] * rng.uniform(0.15, 0.5))]
        if rng.random() < 0.35:
            view = np.ascontiguousarray(np.rot90(np.rot90(thing, turns)[len(edge) :], -turns))
            family.views.append((rescaled(view, between(rng, 0.6, 1.3)), _whole(view)))
            continue
        edge = edge[:, int(edge.shape[1] * rng.choice([0, rng.uniform(0, 0.5)])) :]
        edge[:] = (
            resized(piece(draw(), rng, between(rng, 0.1, 1)), *edge.shape[1::-1])
            if rng.random() < 0.7
            else things.paint(rng)
        )
        scene = backdrop(draw, rng)
        box = place(scene, opaque(covered), rng, min(scene.shape[:2]) * rng.uniform(0.35, 0.8), rng.normal(0, 0.1), 0.2)
        family.views.append((relight(scene, rng, change := rng.choice([0, 0.15]), change / 3, 1), box))
    family.examples.append((thing, None))
    return family
