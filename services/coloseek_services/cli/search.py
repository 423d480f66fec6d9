"""`coloseek search`."""

import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coloseek.errors import InvalidInputError, UnreadableImageError
from coloseek.imaging.boxes import Box
from coloseek.limits import MAX_TOP
from coloseek.query.builders import example, like
from coloseek.query.tree import Example, Query
from coloseek.values import SURE_SCORE, Hit
from coloseek_services.cli.output import (
    name_as_text,
    note,
    plural,
    progress_bar,
    say,
    say_columns,
    say_json,
    score_text,
)
from coloseek_services.cli.target import Target, with_target

if TYPE_CHECKING:
    from coloseek.client import Client


@with_target
def search(
    target: Target,
    image: Annotated[Path | None, typer.Argument(metavar="IMAGE", help="The example.")] = None,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The part to look for, in pixels.")] = None,
    page: Annotated[int, typer.Option(metavar="N", help="The page of a TIFF example.")] = 1,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help="Run a JSONL file of queries.")] = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, max=MAX_TOP, envvar="COLOSEEK_TOP", help="Most hits.")] = 10,
    exclude: Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave an image out; repeatable.")] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the example and the hits.")] = None,
) -> None:
    """Find the images that show what an example shows."""
    excluded = [name_as_text(image_id) for image_id in exclude or ()]
    if batch and not (image or box or sheet or page != 1):
        _search_batch(target, batch, top, excluded)
    elif image and not batch:
        wanted = example(image, box=None if box is None else _parse_box(box), page=page)
        with target.connect() as client:
            search_one(client, name_as_text(str(image)), wanted, top, excluded, sheet, as_json=target.json)
    else:
        raise InvalidInputError("give either an IMAGE, or --batch FILE without --box, --page and --sheet")


def search_one(
    client: "Client", name: str, wanted: Example, top: int, exclude: list[str], sheet: Path | None, *, as_json: bool
) -> None:
    try:
        hits = _answer(client, name, like(wanted), top, exclude, as_json=as_json)
    except UnreadableImageError as error:
        raise UnreadableImageError(f"{name}: {error}") from None
    if pending := client.describe().status.pending:
        note(f"Not searched, because indexing has not finished: {plural(pending, 'image')}.")
    if sheet:
        from coloseek_services.cli.sheet import save_sheet

        save_sheet(client, wanted, hits, sheet)
        note(f"Picture of the hits: {sheet}")


def _search_batch(target: Target, batch: Path, top: int, exclude: list[str]) -> None:
    from coloseek_services.cli.batch import BatchLine
    from coloseek_services.cli.jsonl import read_lines

    lines, failures = read_lines(batch, BatchLine), 0
    if not lines:
        raise InvalidInputError(f"{batch} holds no queries")
    with target.connect() as client, progress_bar("Searching", wanted=not sys.stdout.isatty()) as show:
        for done, (number, line) in enumerate(lines.items()):
            show(done, len(lines))
            if not target.json:
                say(f"== {line.id}")
            try:
                _answer(client, line.id, line.to_query(batch), top, exclude + (line.exclude or []), as_json=target.json)
            except InvalidInputError as error:
                failures += 1
                note(f"error: {batch}, line {number}: {error}")
                if target.json:
                    say_json({"id": line.id, "error": str(error), "hits": []})
    if failures:
        raise typer.Exit(1)


def _answer(
    client: "Client", query_id: str | int, query: Query, top: int, exclude: list[str], *, as_json: bool
) -> list[Hit]:
    start = time.perf_counter()
    result = client.search(query, top, exclude=exclude)
    took_ms = round(1000 * (time.perf_counter() - start), 1)
    if as_json:
        say_json({"id": query_id, "took_ms": took_ms, "hits": [_hit_json(hit) for hit in result.hits]})
    else:
        _say_hits(result.hits)
    if not result.complete:
        note(f"The search for {query_id} ran out of time, so hits may be missing.")
    return result.hits


def _hit_json(hit: Hit) -> dict[str, object]:
    box = hit.box
    sides = {"x": box.x, "y": box.y, "width": box.width, "height": box.height}
    return {"image_id": hit.image_id, "score": hit.score, "box": sides}


def _say_hits(hits: Sequence[Hit]) -> None:
    sure = sum(hit.score >= SURE_SCORE for hit in hits)
    rows = [(rank, score_text(hit.score), _whole_pixels(hit.box), hit.image_id) for rank, hit in enumerate(hits, 1)]
    header = ("#", "score", "box x,y,w,h", "image")
    say(f"Found in {plural(sure, 'image')}:" if sure else "Not found in any image.")
    if sure:
        say_columns([header, *rows[:sure]], right=(0, 1))
    if rows[sure:]:
        say()
        say(f"Less likely (score under {SURE_SCORE}):")
        say_columns([header, *rows[sure:]], right=(0, 1))


def _whole_pixels(box: Box) -> Box:
    left, top = round(box.x), round(box.y)
    return Box(left, top, round(box.right) - left, round(box.bottom) - top)


def _parse_box(text: str) -> Box:
    try:
        x, y, width, height = map(float, re.split(r"\s*,\s*|\s+", text.strip("()[] ")))
    except ValueError:
        raise InvalidInputError(f"--box takes four numbers, X,Y,WIDTH,HEIGHT, not {text!r}") from None
    return Box(x, y, width, height)
