"""`coloseek search`."""

import re
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coloseek.errors import InvalidInputError, NotFoundError, PreconditionError, UnreadableImageError
from coloseek.imaging.boxes import Box
from coloseek.limits import MAX_TOP
from coloseek.query.builders import example, like, stored
from coloseek.query.text import parse, parse_where
from coloseek.query.tree import Likeness, Query
from coloseek.values import Search, SearchResult
from coloseek_services.cli.hits import note_rejected, result_json, say_hits
from coloseek_services.cli.output import name_as_text, note, plural, progress_bar, say, say_json
from coloseek_services.cli.target import Target, with_target

if TYPE_CHECKING:
    from coloseek.client import Client


@with_target
def search(
    target: Target,
    image: Annotated[Path | None, typer.Argument(metavar="IMAGE", help="The example.")] = None,
    image_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="A stored image as the example.")] = None,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The part to look for, in pixels.")] = None,
    page: Annotated[int, typer.Option(metavar="N", help="The page of a TIFF example.")] = 1,
    by: Annotated[Likeness, typer.Option(help="What to compare.")] = "both",
    query: Annotated[
        str | None, typer.Option(metavar="TEXT", help="""Such as 'like("a.jpg") AND NOT like("b.jpg")'.""")
    ] = None,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help="Run a JSONL file of queries.")] = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, max=MAX_TOP, envvar="COLOSEEK_TOP", help="Most hits.")] = 10,
    min_score: Annotated[
        float, typer.Option(metavar="S", min=0, max=1, envvar="COLOSEEK_MIN_SCORE", help="Lowest score.")
    ] = 0.0,
    where: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="""Such as 'year >= 2020 AND tag = "red"'; repeatable.""")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="Search just this image; repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave an image out; repeatable.")] = None,
    occurrences: Annotated[bool, typer.Option("--occurrences", help="List every place in each hit.")] = False,
    page_token: Annotated[str, typer.Option(metavar="TOKEN", help="Go on from an earlier --json result.")] = "",
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the examples and the hits.")] = None,
) -> None:
    """Find the images that show what an example shows, or that answer a query."""
    if sum(given is not None for given in (image, image_id, query, batch)) != 1:
        raise InvalidInputError("give either an IMAGE, --id ID, --query TEXT or --batch FILE")
    if (page != 1 and not image) or ((box or by != "both") and not (image or image_id)):
        raise InvalidInputError("--box and --by go with an IMAGE or --id, and --page with an IMAGE")
    for text in where or ():
        parse_where(text)  # each alone, so that an error's column is right
    narrowed = partial(
        _narrowed, where or [], _ids(only) if only else None, _ids(exclude or ()), min_score, occurrences, page_token
    )
    if batch:
        if sheet or page_token:
            raise InvalidInputError("--sheet and --page-token go with one search, not with --batch")
        return _search_batch(target, batch, top, narrowed)
    part = None if box is None else _parse_box(box)
    wanted: Query
    if image:
        name, wanted = str(image), like(example(image, box=part, page=page), by=by)
    elif image_id is not None:
        name, wanted = image_id, like(stored(name_as_text(image_id), box=part), by=by)
    else:
        name, wanted = query or "", parse(query or "", lambda file: Path(file).expanduser())
    with target.connect() as client:
        return search_one(client, name_as_text(name), narrowed(Search(wanted, top)), sheet, as_json=target.json)


def search_one(client: "Client", name: str, wanted: Search, sheet: Path | None, *, as_json: bool) -> None:
    try:
        result = _answer(client, name, wanted, as_json=as_json)
    except UnreadableImageError as error:
        raise UnreadableImageError(f"{name}: {error}") from None
    if pending := client.describe().status.pending:
        note(f"Not searched, because indexing has not finished: {plural(pending, 'image')}.")
    if sheet and isinstance(wanted.query, Query):
        from coloseek_services.cli.sheet import save_sheet

        save_sheet(client, wanted.query, result.hits, sheet)
        note(f"Picture of the hits: {sheet}")


def _narrowed(
    where: list[str],
    only: list[str] | None,
    exclude: list[str],
    min_score: float,
    occurrences: bool,
    page_token: str,
    wanted: Search,
) -> Search:
    """The options hold on top of a batch line's own filters."""
    texts = [text for text in (wanted.where, *where) if isinstance(text, str) and text.strip()]
    if wanted.only is not None:
        only = list(set(wanted.only).intersection(wanted.only if only is None else only))
    return replace(
        wanted,
        where=" AND ".join(texts) or None,
        only=only,
        exclude=[*exclude, *wanted.exclude],
        min_score=min_score,
        occurrences=occurrences,
        page_token=page_token,
    )


def _search_batch(target: Target, batch: Path, top: int, narrowed: Callable[[Search], Search]) -> None:
    from coloseek_services.cli.batch import BatchLine
    from coloseek_services.cli.jsonl import read_lines

    lines, failures = read_lines(batch, BatchLine), 0
    if not lines:
        raise InvalidInputError(f"{batch} holds no queries")
    with target.connect() as client, progress_bar("Searching", wanted=not sys.stdout.isatty()) as show:
        client.describe()  # a missing collection is no one line's fault
        for done, (number, line) in enumerate(lines.items()):
            show(done, len(lines))
            if not target.json:
                say(f"== {line.id}")
            try:
                _answer(client, line.id, narrowed(line.to_search(batch, top)), as_json=target.json)
            except (InvalidInputError, NotFoundError, PreconditionError) as error:
                failures += 1
                note(f"error: {batch}, line {number}: {error}")
                if target.json:
                    say_json({"id": line.id, "error": str(error), "hits": []})
    if failures:
        raise typer.Exit(1)


def _answer(client: "Client", query_id: str | int, wanted: Search, *, as_json: bool) -> SearchResult:
    start = time.perf_counter()
    result = client.search(**vars(wanted))
    took_ms = round(1000 * (time.perf_counter() - start), 1)
    if as_json:
        say_json({"id": query_id, "took_ms": took_ms, **result_json(result, wanted.occurrences)})
    else:
        say_hits(result.hits, is_first_page=not wanted.page_token)
        note_rejected(result.rejected)
    if not result.complete:
        note(f"The search for {query_id} ran out of time, so hits may be missing.")
    return result


def _ids(arguments: Iterable[str]) -> list[str]:
    return [name_as_text(argument) for argument in arguments]


def _parse_box(text: str) -> Box:
    try:
        x, y, width, height = map(float, re.split(r"\s*,\s*|\s+", text.strip("()[] ")))
    except ValueError:
        raise InvalidInputError(f"--box takes four numbers, X,Y,WIDTH,HEIGHT, not {text!r}") from None
    return Box(x, y, width, height)
