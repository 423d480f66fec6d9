"""Edited copies of photos, and pictures that only look like copies."""

import io
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

Picture = Image.Image
_EDITS_EACH = 4


@dataclass(frozen=True)
class Item:
    id: str
    picture: str  # the same for copies
    kind: str  # the edit, or what else it is
    data: bytes


def _words(rng: random.Random, count: int) -> str:
    return " ".join("".join(rng.choices("eeettaaooiinnsshrdlcumwfgypb", k=rng.randint(3, 7))) for _ in range(count))


def _color(rng: random.Random) -> str:
    return rng.choice(["white", "black", f"#{rng.getrandbits(24):06x}"])


def _jpeg(picture: Picture, quality: int = 88) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _resized(photo: Picture, rng: random.Random) -> Picture:
    zoom = rng.uniform(0.35, 0.8)
    return photo.resize((round(photo.width * zoom), round(photo.height * zoom)), Image.Resampling.LANCZOS)


def _recompressed(photo: Picture, rng: random.Random) -> Picture:
    return Image.open(io.BytesIO(_jpeg(photo, rng.randint(12, 45))))


def _cropped(photo: Picture, rng: random.Random) -> Picture:
    width, height = (round(side * rng.uniform(0.6, 0.92)) for side in photo.size)
    left, top = rng.randint(0, photo.width - width), rng.randint(0, photo.height - height)
    return photo.crop((left, top, left + width, top + height))


def _framed(photo: Picture, rng: random.Random) -> Picture:
    if rng.random() < 0.5:
        return ImageOps.expand(photo, round(min(photo.size) * rng.uniform(0.04, 0.2)), _color(rng))
    return ImageOps.pad(photo, (max(photo.size),) * 2, color=_color(rng))


def lettered(photo: Picture, rng: random.Random, heights: Sequence[float], size: float) -> Picture:
    result = photo.copy()
    font = ImageFont.load_default(size * photo.height)
    for height in heights:
        place = photo.width / 2, height * photo.height
        text = _words(rng, rng.randint(2, 4)).upper()
        ImageDraw.Draw(result).text(place, text, "black", font, "mm", stroke_width=size * photo.height / 9)
        ImageDraw.Draw(result).text(place, text, "white", font, "mm", stroke_width=size * photo.height / 30)
    return result


def _banded(photo: Picture, rng: random.Random, outside: bool) -> Picture:
    band = round(photo.height * rng.uniform(0.12, 0.2))
    result = ImageOps.expand(photo, (0, 0, 0, band * outside))
    ground, ink = rng.choice([("white", "black"), ("black", "white"), ("#a01020", "white")])
    pen = ImageDraw.Draw(result)
    pen.rectangle((0, result.height - band, *result.size), ground)
    pen.text((8, result.height - band / 2), _words(rng, 4), ink, ImageFont.load_default(band * 0.55), "lm")
    return result


def _captioned(photo: Picture, rng: random.Random) -> Picture:
    if (style := rng.randrange(4)) < 2:
        return _banded(photo, rng, outside=bool(style))
    marked = lettered(photo, rng, [rng.choice([0.1, 0.5, 0.9])], rng.uniform(0.06, 0.11))
    return marked if style == 2 else Image.blend(photo, marked, 0.5)


def _recolored(photo: Picture, rng: random.Random) -> Picture:
    match rng.randrange(5):
        case 0:
            return photo.convert("L").convert("RGB")
        case 1:
            return ImageOps.colorize(photo.convert("L"), "#2e1a08", "#fff0d0")
        case 2:
            return ImageEnhance.Brightness(photo).enhance(rng.choice([0.6, 0.75, 1.2, 1.35]))
        case 3:
            return ImageEnhance.Color(ImageEnhance.Contrast(photo).enhance(rng.uniform(0.7, 1.4))).enhance(1.5)
    hsv = np.array(photo.convert("HSV"))
    hsv[..., 0] += np.uint8(rng.randint(10, 50))
    return Image.frombytes("HSV", photo.size, hsv.tobytes()).convert("RGB")


def _turned(photo: Picture, rng: random.Random) -> Picture:
    if rng.random() < 0.5:
        return photo.rotate(rng.choice([90, 180, 270]), expand=True)
    angle = rng.uniform(2, 15) * rng.choice([-1, 1])
    return photo.rotate(angle, Image.Resampling.BICUBIC, rng.random() < 0.5, fillcolor=_color(rng))


def _two_edits(photo: Picture, rng: random.Random) -> Picture:
    first, second = rng.sample([_cropped, _framed, _recolored, _turned, EDITS["mirrored"], _resized, _recompressed], 2)
    return second(first(photo, rng), rng)


EDITS: dict[str, Callable[[Picture, random.Random], Picture]] = {
    "resized": _resized,
    "recompressed": _recompressed,
    "cropped": _cropped,
    "framed": _framed,
    "captioned": _captioned,
    "recolored": _recolored,
    "turned": _turned,
    "mirrored": lambda photo, _: ImageOps.mirror(photo),
    "two edits": _two_edits,
}


def copies(paths: Sequence[Path], rng: random.Random) -> Iterator[Item]:
    """Each photo, and some edits of it."""
    for path in paths:
        name = f"{path.parent.name}-{path.stem}"
        yield Item(name, name, "original", path.read_bytes())
        for kind in rng.sample(list(EDITS), _EDITS_EACH):
            yield Item(f"{name} {kind}", name, kind, _jpeg(EDITS[kind](_read(path), rng)))


def form(rng: random.Random, layout: int) -> Picture:
    """A page whose fields are filled in anew each time."""
    page = Image.new("RGB", (850, 1100), "white")
    printed = random.Random(layout)
    pen = ImageDraw.Draw(page)
    font = ImageFont.load_default(17)
    pen.text((70, 60), _words(printed, 3).upper(), "black", ImageFont.load_default(36))
    for line in range(14):
        pen.text((70, 640 + 28 * line), _words(printed, 13), "black", font)
    for field in range(7):
        top = 160 + 64 * field
        pen.text((70, top + 10), _words(printed, 2), "black", font)
        pen.rectangle((260, top, 780, top + 40), outline="black")
        pen.text((272, top + 10), _words(rng if field <= layout % 7 else printed, 2), "#102060", font)
    return page


def look_alikes(templates: Sequence[Path], copied: Sequence[Path], rng: random.Random) -> Iterator[Item]:
    """Memes, pages of one form, and collages of photos that have copies."""
    made: list[tuple[str, Picture]] = []
    for number, path in enumerate(templates):
        photo = _read(path)
        for _ in range(4):
            meme = lettered(photo, rng, [0.1, 0.9], 0.09) if number % 3 else _banded(photo, rng, True)
            made.append(("meme", meme))
    for layout in rng.sample(range(1000), 4):
        made += [("form", form(rng, layout)) for _ in range(5)]
    for number in range(len(templates)):
        across, down = (2, 1 + number % 2)
        collage = Image.new("RGB", (400 * across, 300 * down), "white")
        for at, path in enumerate(rng.sample(list(copied), across * down)):
            tile = ImageOps.fit(_read(path), (400 - number % 3 * 5, 300 - number % 3 * 5))
            collage.paste(tile, (400 * (at % across), 300 * (at // across)))
        made.append(("collage", collage))
    for number, (kind, picture) in enumerate(made):
        yield Item(f"{kind}-{number}", f"{kind}-{number}", kind, _jpeg(picture))
        if kind != "collage" and number % 4 == 0:
            smaller = picture.resize((picture.width * 3 // 4, picture.height * 3 // 4), Image.Resampling.LANCZOS)
            yield Item(f"{kind}-{number} resized", f"{kind}-{number}", f"resized {kind}", _jpeg(smaller, 70))


def _read(path: Path) -> Picture:
    with Image.open(path) as image:
        return image.convert("RGB")
