"""A picture of a search: its examples, then the hits with their boxes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import ExifTags, Image, ImageDraw, ImageFont

from coloseek.client.blocking import Client
from coloseek.errors import InvalidInputError
from coloseek.query.examples import Example
from coloseek.query.tree import Query, walk
from coloseek.types.boxes import Box
from coloseek.types.duplicates import DuplicateGroup
from coloseek.types.hits import SURE_SCORE, Hit
from coloseek.types.images import StoredImage
from coloseek_engine.imaging.decode import make_working_copy, read_working_copy
from coloseek_services.cli.render.output import printable, score_text

_SIDE, _GAP, _CAPTION, _COLUMNS = 280, 16, 26, 4
_MOST_HITS, _MOST_GROUPS, _MOST_COPIES = 99, 25, 6
BACKGROUND = "#18181b"
_EXAMPLE, SURE, UNSURE, _RANKED = "#38bdf8", "#4ade80", "#a1a1aa", "#e4e4e7"
_MARK = "Made by coloseek"


@dataclass(frozen=True)
class _Tile:
    picture: Image.Image
    boxes: Sequence[Box]  # in fractions of the picture
    label: str
    name: str
    color: str
    polygon: Sequence[tuple[float, float]] = ()  # likewise


def save_sheet(client: Client, query: Query | None, hits: Sequence[Hit], path: Path, ranks: bool = False) -> None:
    """Hits of a search that only `ranks` are neither sure nor unsure."""
    check_destination(path)
    examples = [] if query is None else [it for visit in walk(query, nested=True) for it in visit.leaf.pictures]
    tiles = [*_example_tiles(client, examples), *_hit_tiles(client, hits[:_MOST_HITS], ranks)]
    _save_rows([tiles[start : start + _COLUMNS] for start in range(0, len(tiles), _COLUMNS)], path)


def save_groups(client: Client, groups: Sequence[DuplicateGroup], path: Path) -> int:
    """A row for each of the first groups of copies. Returns how many."""
    rows = []
    for group in groups[:_MOST_GROUPS]:
        shown, row = group.copies[:_MOST_COPIES], []
        stored = _stored(client, (it.image_id for it in shown))
        for rank, copy in enumerate(shown):
            label = ", ".join(copy.differences[:2]) or ("identical" if rank else "best")
            if rank == _MOST_COPIES - 1 and group.copies[_MOST_COPIES:]:
                label = f"and {len(group.copies) - _MOST_COPIES:,} more"
            if image := stored.get(copy.image_id):
                row.append(_stored_tile(image, [], label, UNSURE if rank else SURE))
        rows.append(row)
    _save_rows(rows, path)
    return len(rows)


def _save_rows(rows: Sequence[Sequence[_Tile]], path: Path) -> None:
    across, down = _SIDE + _GAP, _SIDE + _CAPTION + _GAP
    sheet = Image.new("RGB", (max(map(len, rows), default=1) * across + _GAP, len(rows) * down + _GAP), BACKGROUND)
    for top, row in enumerate(rows):
        for left, tile in enumerate(row):
            sheet.paste(_draw(tile), (_GAP + left * across, _GAP + top * down))
    save_picture(sheet, path)


def save_picture(sheet: Image.Image, path: Path) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = _MARK
    sheet.save(path, exif=exif)


def check_destination(path: Path) -> None:
    """`--sheet photos/*.png` is an easy slip, so only an earlier sheet is overwritten."""
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InvalidInputError(f"--sheet writes a .png or .jpg file, not {path}")
    if path.is_file() and path.stat().st_size and _MARK.encode() not in path.read_bytes():
        raise InvalidInputError(f"{path} exists and is not an earlier sheet; remove it or choose another name")


def _example_tiles(client: Client, examples: Sequence[tuple[str, Example]]) -> Iterator[_Tile]:
    stored = _stored(client, (example.image_id for _, example in examples if example.image_id))
    for caption, example in examples:
        boxes = [example.box] if example.box else []
        if not example.image_id:
            copy = make_working_copy(example.data, page=example.page)
            width = copy.original_width
            height = copy.original_height
            picture = Image.fromarray(copy.pixels)
            picture.thumbnail((_SIDE, _SIDE))
            tile = _Tile(picture, [box.scaled(1 / width, 1 / height) for box in boxes], caption, "", _EXAMPLE)
        elif image := stored.get(example.image_id):
            width = image.width
            height = image.height
            tile = _stored_tile(image, boxes, caption, _EXAMPLE)
        else:
            continue
        yield replace(tile, polygon=[(it.x / width, it.y / height) for it in example.polygon])


def _hit_tiles(client: Client, hits: Sequence[Hit], ranks: bool) -> Iterator[_Tile]:
    stored = _stored(client, (hit.image_id for hit in hits))
    for hit in hits:
        if image := stored.get(hit.image_id):
            boxes = [place.box for leaf in hit.leaves for place in leaf.occurrences]
            boxes = boxes or [leaf.box for leaf in hit.leaves if leaf.score >= SURE_SCORE and not ranks] or [hit.box]
            label = score_text(hit.score) + " mirrored" * hit.mirrored
            yield _stored_tile(image, boxes, label, _RANKED if ranks else SURE if hit.score >= SURE_SCORE else UNSURE)


def _stored(client: Client, ids: Iterable[str]) -> dict[str, StoredImage]:
    """Without those that were deleted or replaced just now."""
    return {image.id: image for image in client.get(ids, working_copy=True).values() if image.working_copy}


def _stored_tile(image: StoredImage, boxes: Sequence[Box], label: str, color: str) -> _Tile:
    picture = Image.fromarray(read_working_copy(image.working_copy).pixels)
    picture.thumbnail((_SIDE, _SIDE))
    shares = [box.scaled(1 / image.width, 1 / image.height) for box in boxes]
    return _Tile(picture, shares, label, printable(image.id), color)


def _draw(tile: _Tile) -> Image.Image:
    zoom = _SIDE / max(tile.picture.size)
    width, height = (max(1, round(side * zoom)) for side in tile.picture.size)
    left, top = (_SIDE - width) // 2, (_SIDE - height) // 2
    canvas = Image.new("RGB", (_SIDE, _SIDE + _CAPTION), "#27272a")
    canvas.paste(tile.picture.resize((width, height)), (left, top))
    pen = ImageDraw.Draw(canvas)
    for share in tile.boxes:
        box = share.scaled(width, height)
        corners = left + box.x, top + box.y, left + box.right, top + box.bottom
        pen.rectangle(corners, outline="black", width=4)
        pen.rectangle(corners, outline=tile.color, width=3)
    if outline := [(left + x * width, top + y * height) for x, y in tile.polygon]:
        pen.line([*outline, outline[0]], "black", 5, "curve")
        pen.line([*outline, outline[0]], tile.color, 3, "curve")
    font = ImageFont.load_default(14)
    name = tile.name[-60:]
    while pen.textlength(f"{tile.label}  {name}", font) > _SIDE - 12:
        name = "…" + name[2:]
    pen.text((6, _SIDE + 4), f"{tile.label}  {name}", tile.color, font)
    return canvas
