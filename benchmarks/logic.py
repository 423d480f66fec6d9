"""The operators on real pictures: three covers pasted at random into photos, and the F1 of each query at score 0.5.

python -m benchmarks.logic SUITE
"""

import io
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from PIL import Image, ImageOps

from benchmarks.suite import read_suite
from coloseek import Client, Query, at_least, like, mirror
from coloseek.types.hits import SURE_SCORE

_SIZE, _CELL = (480, 360), 160  # each cover gets a cell of its own, so that none hides another
_SIDES, _TURN = (70, 125), 20  # a cover's long side in pixels, and its largest turn in degrees


@dataclass(frozen=True)
class Scene:
    data: bytes
    a: bool
    b: bool
    c: bool
    c_mirrored: bool


def make_scene(photo: Path, covers: Sequence[Image.Image], chance: random.Random) -> Scene:
    """Each cover is there with a chance of one half, and so is the third one mirrored."""
    with Image.open(photo) as opened:
        scene = ImageOps.fit(opened.convert("RGB"), _SIZE)
    a, b, c, mirrored = (chance.random() < 0.5 for _ in range(4))
    shown = [*covers[:2], ImageOps.mirror(covers[2]) if mirrored else covers[2]]
    for cover, present, cell in zip(shown, (a, b, c), chance.sample(range(6), 3), strict=True):
        if present:
            side = chance.randint(*_SIDES)
            piece = ImageOps.contain(cover, (side, side))
            piece = piece.rotate(chance.uniform(-_TURN, _TURN), Image.Resampling.BICUBIC, expand=True)
            x = cell % 3 * _CELL + chance.randint(0, max(0, _CELL - piece.width))
            y = cell // 3 * _SIZE[1] // 2 + chance.randint(0, max(0, _SIZE[1] // 2 - piece.height))
            scene.paste(piece, (x, y), piece)
    buffer = io.BytesIO()
    scene.save(buffer, "JPEG", quality=85)
    return Scene(buffer.getvalue(), a, b, c, c and mirrored)


def cases(covers: Sequence[Path]) -> Iterator[tuple[str, Query, Callable[[Scene], bool]]]:
    a, b, c = map(like, covers)
    yield "A", a, lambda it: it.a
    yield "B", b, lambda it: it.b
    yield "C, where it is not mirrored", c, lambda it: it.c and not it.c_mirrored
    yield "MIRROR(90, C)", mirror(90, c), lambda it: it.c
    yield "A AND B", a & b, lambda it: it.a and it.b
    yield "A AND NOT B", a & ~b, lambda it: it.a and not it.b
    yield "A OR B", a | b, lambda it: it.a or it.b
    yield "ATLEAST(2, A, B, MIRROR(90, C))", at_least(2, a, b, mirror(90, c)), lambda it: it.a + it.b + it.c >= 2


def main(suite: Path, photos: int = 600, seed: int = 0) -> None:
    chance, source = random.Random(seed), read_suite(suite)
    queries = [query for query in source.queries if query.task == "cover"]
    files = [query.examples[0].file for query in chance.sample(queries, 3)]
    covers = [Image.open(file).convert("RGBA") for file in files]
    of_covers = {image_id for query in queries for image_id in query.relevant}
    backgrounds = chance.sample([path for image_id, path in source.images.items() if image_id not in of_covers], photos)
    scenes = {str(number): make_scene(photo, covers, chance) for number, photo in enumerate(backgrounds)}
    print(f"{photos} photos; A, B and C are {', '.join(file.name for file in files)}")
    print(f"{'query':32} true  found  false     F1  seconds")
    with TemporaryDirectory() as data, Client.local(data) as client:
        client.add({image_id: scene.data for image_id, scene in scenes.items()})
        client.wait(settled=True)
        for name, query, holds in cases(files):
            start = time.perf_counter()
            found = {hit.image_id for hit in client.search(query, photos, min_score=SURE_SCORE).hits}
            seconds = time.perf_counter() - start
            true = {key for key, scene in scenes.items() if holds(scene)}
            f1 = 2 * len(found & true) / (len(found) + len(true))
            print(f"{name:32} {len(true):4} {len(found & true):6} {len(found - true):6} {f1:6.3f} {seconds:8.2f}")
        hits = client.score(mirror(90, like(files[2])), [key for key, scene in scenes.items() if scene.c]).hits
        right = sum(hit.mirrored == scenes[key].c_mirrored for key, hit in hits.items())
        print(f"`mirrored` is right for {right} of the {len(hits)} photos with C")


if __name__ == "__main__":
    typer.run(main)
