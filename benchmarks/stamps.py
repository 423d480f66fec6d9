"""python -m benchmarks.stamps: how well each `detail` finds a 25 mm stamp on generated A4 scans at 300 dpi."""

import io
import math
import random
import string
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from tempfile import TemporaryDirectory

import typer
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from benchmarks.scoring import score_query
from benchmarks.suite import Query
from coloseek import Box, Client, like
from coloseek.types.hits import SURE_SCORE

_PAGE = (2480, 3508)
_STAMP = 295  # 25 mm
_MARGIN = 200
_DESIGNS = (("RECEIVED", "#2445a8", True), ("PAID", "#b3261e", False), ("ARCHIVE", "#5b2a86", True))


@dataclass(frozen=True)
class Scan:
    id: str
    data: bytes
    design: int | None
    box: Box | None


@dataclass(frozen=True)
class Outcome:
    map: float
    boxed_map: float
    sure_recall: float  # the share of stamped pages that score 0.5 or more
    false_alarms: int  # other pages that do


def make_scans(count: int, seed: int = 0) -> list[Scan]:
    """Pages of text. Three in four bear one of three stamps, anywhere, turned up to 30°, and often over the text."""
    chance = random.Random(seed)
    scans = []
    for number in range(count):
        page, design, box = text_page(chance), None, None
        if number % 4 < len(_DESIGNS):
            design = number % 4
            x, y = (chance.randrange(_MARGIN, side - _MARGIN - _STAMP) for side in _PAGE)
            ink = _stamp(*_DESIGNS[design]).rotate(chance.uniform(-30, 30), Image.Resampling.BICUBIC, fillcolor="white")
            page.paste(ImageChops.multiply(page.crop((x, y, x + _STAMP, y + _STAMP)), ink), (x, y))
            box = Box(x, y, _STAMP, _STAMP)
        file = io.BytesIO()
        page.save(file, "JPEG", quality=80)
        scans.append(Scan(f"page-{number:03}", file.getvalue(), design, box))
    return scans


def measure(client: Client, scans: list[Scan], examples: Iterable[Scan]) -> Outcome:
    """Search for the stamp on each example page among the other pages of the client's collection."""
    qualities, recalls, false_alarms = [], [], 0
    for example in examples:
        relevant = {
            scan.id: (scan.box,) for scan in scans if scan.box and scan.design == example.design and scan != example
        }
        hits = client.search(like(example.data, box=example.box), top=len(scans), exclude=[example.id]).hits
        qualities.append(score_query(Query(example.id, "stamp", (), relevant), hits))
        sure = {hit.image_id for hit in hits if hit.score >= SURE_SCORE}
        recalls.append(len(sure & relevant.keys()) / len(relevant))
        false_alarms += len(sure - relevant.keys())
    boxed = fmean(quality.boxed_map or 0.0 for quality in qualities)
    return Outcome(fmean(quality.map for quality in qualities), boxed, fmean(recalls), false_alarms)


def text_page(chance: random.Random) -> Image.Image:
    page = Image.new("RGB", _PAGE, "#fbfaf5")
    pen = ImageDraw.Draw(page)
    font = ImageFont.load_default(44)
    for y in range(_MARGIN, _PAGE[1] - _MARGIN, 70):
        if chance.random() < 0.7:
            words = ("".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(14))
            pen.text((_MARGIN, y), " ".join(words)[: chance.randint(40, 88)], "#202020", font)
    return page


def _stamp(word: str, color: str, is_round: bool) -> Image.Image:
    stamp = Image.new("RGB", (_STAMP, _STAMP), "white")
    pen, middle = ImageDraw.Draw(stamp), _STAMP // 2
    for inset, width in ((4, 8), (22, 3)):
        if is_round:
            pen.circle((middle, middle), middle - inset, outline=color, width=width)
        else:
            near, far = 36 + inset, _STAMP - 36 - inset
            pen.rectangle((near, near, far, far), outline=color, width=width)
    pen.text((middle, middle), word, color, ImageFont.load_default(46), anchor="mm", stroke_width=1)
    pen.text((middle, middle + 52), f"OFFICE {len(word)}", color, ImageFont.load_default(28), anchor="mm")
    points = len(word)
    turns = [(math.pi * step / points, 12 if step % 2 else 28) for step in range(2 * points)]
    pen.polygon([(middle + reach * math.sin(a), middle - 58 - reach * math.cos(a)) for a, reach in turns], color)
    return stamp.filter(ImageFilter.GaussianBlur(1))


def main(pages: int = 40) -> None:
    scans = make_scans(pages)
    examples = [scan for scan in scans if scan.box][:12]
    print(f"{pages} pages, {len(examples)} searches")
    print("detail    mAP  boxed  found at 0.5  false alarms  index kB/page")
    with TemporaryDirectory() as data, Client.local(data) as server:
        for detail in (None, 1, 2, 3, 4):
            client = server.using(server.create_collection(f"detail-{detail}", detail=detail).name)
            client.add({scan.id: scan.data for scan in scans})
            kilobytes = client.wait(settled=True).index_bytes / pages / 1000
            got = measure(client, scans, examples)
            figures = f"{got.map:6.2f} {got.boxed_map:6.2f} {got.sure_recall:13.2f} {got.false_alarms:13}"
            print(f"{detail or 'auto':>6} {figures} {kilobytes:14.0f}")


if __name__ == "__main__":
    typer.run(main)
