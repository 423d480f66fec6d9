"""A sheet of photos, each with the names of the things in it."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from coloseek.query.examples import Example
from coloseek.types.hits import SURE_SCORE
from coloseek.types.identification import Identification
from coloseek_engine.imaging.decode import make_working_copy
from coloseek_services.cli.render.output import note, printable, score_text
from coloseek_services.cli.render.sheet import BACKGROUND, SURE, UNSURE, check_destination, save_picture

_ALONE, _AMONG_OTHERS, _GAP, _LINE = 1280, 640, 16, 22
_COLUMNS, _MOST_PHOTOS = 3, 48


@dataclass(frozen=True)
class NamedPhotos:
    path: Path
    group_by: str
    count: int  # of the photos that will be added
    _panels: list[Image.Image] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_destination(self.path)

    def add(self, name: str, photo: Example, result: Identification) -> None:
        if len(self._panels) == _MOST_PHOTOS:
            return
        copy = make_working_copy(photo.data, page=photo.page)
        zoom = (_ALONE if self.count == 1 else _AMONG_OTHERS) / max(copy.original_width, copy.original_height)
        width, height = (max(1, round(side * zoom)) for side in (copy.original_width, copy.original_height))
        panel = Image.new("RGB", (max(width, _AMONG_OTHERS // 2), height + _LINE), BACKGROUND)
        panel.paste(Image.fromarray(copy.pixels).resize((width, height)))
        pen = ImageDraw.Draw(panel)
        for hit in reversed(result.hits):  # the best on top
            for seen in hit.occurrences:
                box = seen.box.scaled(zoom, zoom)
                color = SURE if seen.score >= SURE_SCORE else UNSURE
                pen.rectangle((box.x, box.y, box.right, box.bottom), outline="black", width=4)
                pen.rectangle((box.x, box.y, box.right, box.bottom), outline=color, width=3)
                called = str(hit.metadata.get(self.group_by, seen.image_id))
                room = max(box.width, 8 * _LINE)
                _tag(pen, f"{score_text(seen.score)}  ", called, (min(box.x, panel.width - room), box.y), room, color)
        _tag(pen, "", name, (0, height), panel.width, UNSURE)
        self._panels.append(panel)

    def save(self) -> None:
        if not (panels := self._panels):
            return
        across, down = (max(sides) + _GAP for sides in zip(*(it.size for it in panels), strict=True))
        size = min(len(panels), _COLUMNS) * across + _GAP, math.ceil(len(panels) / _COLUMNS) * down + _GAP
        sheet = Image.new("RGB", size, BACKGROUND)
        for number, panel in enumerate(panels):
            sheet.paste(panel, (_GAP + number % _COLUMNS * across, _GAP + number // _COLUMNS * down))
        save_picture(sheet, self.path)
        note(f"Picture of the {f'first {len(panels)} photos' if self.count > _MOST_PHOTOS else 'hits'}: {self.path}")


def _tag(pen: ImageDraw.ImageDraw, label: str, name: str, at: tuple[float, float], room: float, color: str) -> None:
    """A name loses its beginning until it fits."""
    font = ImageFont.load_default(14)
    name = printable(name)[-120:]
    while (length := pen.textlength(label + name, font) + 8) > room:
        name = "…" + name[2:]
    pen.rectangle((*at, at[0] + length, at[1] + _LINE - 1), BACKGROUND)
    pen.text((at[0] + 4, at[1] + 2), label + name, color, font)
