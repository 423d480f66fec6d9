"""Synthetic families: pieces of photos, prints, emblems, moving things and solid things, each in several views."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.fitting import things
from benchmarks.fitting.things import bend, between, light_unevenly, opaque, piece, place, resized
from benchmarks.suite import read_suite
from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.synthetic import relight


@dataclass
class Family:
    """Stored views of one thing, and examples of it. An example that is cut from a view does not look for that view."""

    views: list[tuple[Pixels, list[float]]] = field(default_factory=list)
    examples: list[tuple[Pixels, int | None]] = field(default_factory=list)
    lookalikes: list[Pixels] = field(default_factory=list)

    def cut_example(self, view: int, margin: float = 0.0) -> None:
        scene, (x, y, width, height) = self.views[view]
        left, top = max(0, int(x - margin * width)), max(0, int(y - margin * height))
        self.examples.append((scene[top : int(y + height * (1 + margin)), left : int(x + width * (1 + margin))], view))


Draw = Callable[[], Pixels]  # the next photo


def unsought_photos(suite: Path, folders: Sequence[str]) -> list[Pixels]:
    """The photos in some folders of a suite that none of its queries looks for."""
    source = read_suite(suite)
    sought = {image_id for query in source.queries for image_id in query.relevant}
    paths = [path for name, path in source.images.items() if name not in sought and name.split("/")[0] in folders]
    return [np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)) for path in paths]


def backdrop(draw: Draw, rng: Generator, plain: float = 0.0) -> Pixels:
    """A scene to put things in: part of a photo, out of focus with the chance `plain`."""
    width = rng.uniform(320, 640)
    aspect = rng.choice([0.75, 1, 1.33, 1.33])
    share = between(rng, 0.04, 0.3) if rng.random() < plain else rng.uniform(0.7, 1)
    return resized(piece(draw(), rng, share, aspect), width * min(1, aspect), width / max(1, aspect))


def photograph(scene: Pixels, rng: Generator, change: float) -> Pixels:
    blurred: Pixels = np.asarray(cv2.GaussianBlur(scene, (0, 0), between(rng, 0.3, 1.2)))
    return relight(blurred, rng, change, change / 3, rng.uniform(0, 3))


def any_turn(rng: Generator, usual: float, chance: float) -> float:
    return rng.uniform(-np.pi, np.pi) if rng.random() < chance else rng.normal(0, usual)


def pieces(draw: Draw, rng: Generator) -> Family:
    photo = draw()
    width, height = (min(between(rng, 40, 260), limit - 1) for limit in photo.shape[1::-1])
    x, y = rng.uniform(0, photo.shape[1] - width), rng.uniform(0, photo.shape[0] - height)
    family = Family([(photo, [x, y, width, height])])
    for change in (0, rng.uniform(0.05, 0.25)):
        turn = np.degrees(any_turn(rng, 0.12, 0.25)) if change else 0
        matrix = cv2.getRotationMatrix2D((x + width / 2, y + height / 2), turn, 1) - [[0, 0, x], [0, 0, y]]
        cut = cv2.warpAffine(photo, matrix, (int(width), int(height)), borderMode=cv2.BORDER_REFLECT)
        zoom = min(max(between(rng, 0.3, 3), 24 / min(width, height)), 600 / max(width, height))
        family.examples.append(
            (relight(resized(cut, width * zoom, height * zoom), rng, change, change / 3, 30 * change), None)
        )
    return family


def prints(draw: Draw, rng: Generator) -> Family:
    sheet, family = things.poster(draw(), rng), Family()
    sibling = resized(things.poster(draw(), rng), sheet.shape[1], 400)  # another product of the same brand
    top = rng.integers(280)
    sibling[top : top + 120] = sheet[top : top + 120]
    for number in range(5):
        scene = backdrop(draw, rng, 0.2)
        face = sheet if number < 4 else sibling
        thing = light_unevenly(opaque(bend(face, rng, rng.uniform(0, 0.025), 3)), rng, rng.uniform(0, 0.45))
        box = place(scene, thing, rng, min(scene.shape[:2]) * rng.uniform(0.25, 0.7), any_turn(rng, 0.3, 0.3), 0.7)
        if rng.random() < 0.4:
            place(scene, opaque(piece(draw(), rng, 0.2)), rng, box[2] * 0.4, 0, 0, 0.5)
        if number < 4:
            family.views.append((photograph(scene, rng, 0.25), box))
        else:
            family.lookalikes.append(photograph(scene, rng, 0.25))
    margin = int(rng.choice([0, rng.uniform(20, 140)]))
    if rng.random() < 0.5:  # a catalog shows a box's side too, and perhaps an older design
        sheet = np.hstack([resized(things.poster(draw(), rng), sheet.shape[1] * rng.uniform(0.1, 0.4), 400), sheet])
        lid = int(rng.integers(20, 110))
        sheet[:lid] = resized(piece(draw(), rng, 0.1), sheet.shape[1], lid)
    framed = np.pad(sheet, ((margin // 8,) * 2, (margin,) * 2, (0, 0)), constant_values=255)
    zoom = between(rng, 0.35, 1)
    family.examples.append((resized(framed, framed.shape[1] * zoom, framed.shape[0] * zoom), None))
    return family


def emblems(draw: Draw, rng: Generator) -> Family:
    marks = things.emblem(rng)
    house = things.inks(rng)
    family = Family()
    for _ in range(6):
        colors = (house, house, house[[1, 0, 0]], things.inks(rng), things.inks(rng))[rng.integers(5)]
        scene = backdrop(draw, rng, 0.4)
        side = min(scene.shape[:2]) * between(rng, 0.1, 0.65)
        turn = any_turn(rng, 0.15, 0.08)
        seed = rng.integers(1 << 30)
        border = int(rng.uniform(10, 60))
        plate = light_unevenly(opaque(colors[np.pad(bend(marks, rng, 0.008), border)]), rng, rng.uniform(0, 0.3))
        outline = plate.copy()
        outline[..., 3] = np.pad(np.full(marks.shape, 255), border)
        side *= (plate[..., 0].size / marks.size) ** 0.5
        place(scene, plate, np.random.default_rng(seed), side, turn, 0.45)
        box = place(scene, outline, np.random.default_rng(seed), side, turn, 0.45)
        family.views.append((photograph(scene, rng, 0.2), box))
    for view in np.argsort([-box[2] * box[3] for _, box in family.views])[[0, 2]]:
        family.cut_example(int(view), rng.uniform(0, 0.1))
    return family


def _girth(rng: Generator) -> Pixels:
    ends = np.sin(np.linspace(0.03, np.pi - 0.03, 256)) ** rng.uniform(0.1, 0.6)
    girth = ends * np.exp(0.25 * things.smooth_noise(rng, 256, 1, 5)[:, 0])
    return np.asarray(girth / girth.max())


def movers(draw: Draw, rng: Generator) -> Family:
    stage = backdrop(draw, rng)
    girth = _girth(rng)
    family = Family()
    surface = (
        things.skin(draw(), rng)
        if rng.random() < 0.4
        else resized(piece(draw(), rng, between(rng, 0.2, 0.7)), 512, 256)
    )
    aspect = between(rng, 0.35, 1.4)
    side = between(rng, 26, 90)
    lively = rng.uniform(0.3, 1.3)
    seed = rng.integers(1 << 30)
    stray = rng.uniform(0.02, 0.25)
    blur = between(rng, 0.4, 1.3)
    for _ in range(4):
        scene = resized(
            piece(stage, rng, 1 - stray * rng.random(), stage.shape[1] / stage.shape[0]), *stage.shape[1::-1]
        )
        thing = resized(
            bend(things.solid(surface, girth, rng.normal(0, 0.5 * lively), rng), rng, 0.05 * lively), 256 * aspect, 256
        )
        size = side * np.exp(rng.normal(0, 0.2))
        turn = rng.normal(0, 0.2 * lively)
        box = place(scene, thing, np.random.default_rng(seed), size, turn, 0.2, 0.7)
        family.views.append((relight(np.asarray(cv2.GaussianBlur(scene, (0, 0), blur)), rng, 0.04, 0.01, 1.5), box))
    family.cut_example(0, rng.uniform(-0.1, 0.1))
    family.cut_example(1, rng.uniform(-0.1, 0.1))
    return family


def solids(draw: Draw, rng: Generator) -> Family:
    """Whole photos of one thing from several sides, in other places or in a studio."""
    surface = things.skin(draw(), rng)
    girth = _girth(rng)
    aspect = between(rng, 0.5, 1.4)
    family = Family()
    studio = rng.random() < 0.3
    for _ in range(5):
        scene = np.full((200, 200, 3), 25, np.uint8) if studio else backdrop(draw, rng, 0.6)
        empty = scene.copy()
        thing = things.solid(surface, girth, rng.normal(0, 0.9), rng)
        thing = resized(
            light_unevenly(bend(thing, rng, rng.uniform(0.01, 0.08)), rng, 0.05 if studio else 0.15), 256 * aspect, 256
        )
        side = min(scene.shape[:2]) * (0.8 if studio else rng.uniform(0.35, 0.75))
        box = place(scene, thing, rng, side, rng.normal(0, 0.2), 0.3, 0.5)
        family.views.append((photograph(scene, rng, 0.02 if studio else 0.13), box))
        if not studio and not family.lookalikes:  # another thing in the same place
            other = resized(things.solid(things.skin(draw(), rng), _girth(rng), 0, rng), 256 * aspect, 256)
            place(empty, other, rng, side, rng.normal(0, 0.2), 0.3, 0.5)
            family.lookalikes.append(photograph(empty, rng, 0.05))
    family.examples += [(family.views[view][0], view) for view in (0, 1)]
    return family


def swatches(draw: Draw, rng: Generator) -> Family:
    """A plain color, filling a picture or a good part of one."""
    color = np.clip(things.paint(rng) + rng.normal(0, 12, 3), 0, 255)
    family = Family()
    for whole in (True, False):
        scene = backdrop(draw, rng).copy()
        side = 2000 if whole else min(scene.shape[:2]) * rng.uniform(0.3, 0.7)
        box = place(scene, opaque(np.tile(color, (8, 8, 1))), rng, side, 0, 0)
        family.views.append((relight(scene, rng, 0.005, 0.002, rng.uniform(0, 2)), box))
    family.lookalikes.append(
        np.tile(np.clip(color + rng.choice([-25, 25], 3) * [1, 0.5, 1], 0, 255), (99, 99, 1)).astype(np.uint8)
    )
    family.examples.append((np.tile(color, (*rng.integers(24, 300, 2), 1)).astype(np.uint8), None))
    return family


def medleys(draw: Draw, rng: Generator) -> Family:
    """The colors of a thing in another arrangement, which only a match by color should find."""
    count, family = int(rng.integers(3, 9)), Family()
    thing = resized(piece(draw(), rng, between(rng, 0.3, 1)), 24 * count, 24 * count)
    tiles = thing.reshape(count, 24, count, 24, 3).swapaxes(1, 2).reshape(-1, 24, 24, 3)
    for _ in range(2):
        medley = rng.permutation(tiles).reshape(count, count, 24, 24, 3).swapaxes(1, 2).reshape(thing.shape)
        scene = medley if rng.random() < 0.4 else backdrop(draw, rng)
        side = min(scene.shape[:2]) * rng.uniform(0.3, 0.7)
        family.views.append((scene, [] if scene is medley else place(scene, opaque(medley), rng, side, 0, 0)))
    family.examples.append((thing, None))
    return family


def papers(draw: Draw, rng: Generator) -> Family:
    """A line drawing or a stamp on white paper, often over text: the colors tell next to nothing."""
    drawing, family = things.line_drawing(rng), Family()
    ink = rng.choice([0, 1], p=[0.6, 0.4]) * rng.uniform(0, 170, 3)
    written = rng.random() < 0.5
    for _ in range(3):
        page = things.text_page(rng) if written else np.full((*rng.integers(200, 500, 2), 3), 255, np.uint8)
        thing = np.dstack([np.broadcast_to(ink, (*drawing.shape, 3)), drawing]).astype(np.uint8)
        side = min(page.shape[:2]) * (between(rng, 0.12, 0.35) if written else rng.uniform(0.4, 0.8))
        family.views.append((page, place(page, thing, rng, side, any_turn(rng, 0.25, 0.1), 0.05)))
    family.cut_example(0, 0.05)
    family.examples.append(((255 - drawing[..., None] / 255 * (255 - ink)).astype(np.uint8), None))
    return family
