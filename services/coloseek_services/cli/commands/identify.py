"""`coloseek identify`."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from coloseek.errors import InvalidInputError, NotFoundError
from coloseek.limits import MAX_TOP
from coloseek.query.examples import example
from coloseek.types.files import read_image
from coloseek.types.hits import SURE_SCORE
from coloseek.types.identification import DEFAULT_THINGS, Identification, Identified, Sighting
from coloseek_services.cli.inputs.arguments import WhereOption, read_box, read_ids, read_where
from coloseek_services.cli.render.hits import note_caveats, whole_pixels
from coloseek_services.cli.render.output import (
    name_as_text,
    note,
    perhaps_compiling,
    plural,
    progress_bar,
    say,
    say_columns,
    say_json,
    score_text,
)
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target

_COLUMNS = "photo", "image_id", "score", "x", "y", "width", "height", "runner_up", "runner_up_score", "location"


@with_target
def identify(
    target: Target,
    photos: Annotated[list[str], typer.Argument(metavar="PHOTO...", help="Image files, or folders of them.")],
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Look only in this part, in pixels.")] = None,
    page: Annotated[int, typer.Option(metavar="N", min=1, help="The page of a TIFF or PDF.")] = 1,
    group_by: Annotated[str, typer.Option(metavar="KEY", help="Images with the same value are one thing.")] = "",
    top: Annotated[int, typer.Option(metavar="N", min=1, max=MAX_TOP, help="Most hits in a photo.")] = DEFAULT_THINGS,
    min_score: Annotated[
        float | None, typer.Option(metavar="S", min=0, max=1, envvar="COLOSEEK_MIN_SCORE", help="Lowest score.")
    ] = None,
    where: WhereOption = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="Seek just this image; repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave an image out; repeatable.")] = None,
    allow_partial: Annotated[bool, typer.Option("--allow-partial", help="Answer even if a shard does not.")] = False,
    allow_stale: Annotated[bool, typer.Option("--allow-stale", help="Answer even without the catalog.")] = False,
    csv: CsvOption = False,
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the names on the photos.")] = None,
) -> None:
    """Say which stored images each photo shows, and where."""
    from coloseek_services.cli.render.named_photos import NamedPhotos

    files = list(_files(photos))
    part = read_box(box)
    passing = read_where(where)
    drawn = NamedPhotos(sheet, group_by, len(files)) if sheet else None
    rows: list[dict[str, object]] = []
    failures = 0
    with target.connect() as client, progress_bar("Identifying", wanted=csv or not sys.stdout.isatty()) as show:
        if not allow_stale and (pending := client.describe().status.pending):  # only the catalog knows
            note(f"Not sought, because indexing has not finished: {plural(pending, 'image')}.")
        for done, (name, read) in enumerate(files):
            show(done, len(files))
            start = time.perf_counter()
            try:
                photo = example(read(), box=part, page=page)
                with perhaps_compiling():
                    result = client.identify(
                        photo,
                        top,
                        min_score=min_score,
                        group_by=name_as_text(group_by),
                        where=passing,
                        only=read_ids(only) if only else None,
                        exclude=read_ids(exclude or ()),
                        allow_partial=allow_partial,
                        allow_stale=allow_stale,
                    )
            except InvalidInputError as error:
                failures += 1
                note(f"error: {name}: {error}")
                rows.append({"photo": name, "error": str(error)})
                if target.json:
                    say_json({"id": name, "error": str(error), "hits": []})
                continue
            if csv:
                rows += [{"photo": name} | it for it in result.to_records() or [{}]]
            elif target.json:
                say_json({"id": name, "took_ms": round(1000 * (time.perf_counter() - start), 1), **_json(result)})
            else:
                _say(name, result, group_by)
            if not done or result.missing_shards:
                note_caveats(result)
            if not result.complete:
                note(f"Time ran out for {name}, so hits may be missing.")
            if drawn:
                drawn.add(name, photo, result)
    if csv:
        say_csv(_COLUMNS, rows)
    if drawn:
        drawn.save()
    if failures:
        raise typer.Exit(1)


def _files(arguments: Sequence[str]) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Each photo's name, and how to read it. A folder holds the images that `index` would find in it."""
    from coloseek_services.cli.importing.sources import list_source

    for argument in arguments:
        if not (argument and Path(argument).is_dir()):
            yield name_as_text(argument), partial(read_image, argument)
            continue
        listing = list_source(argument, argument)
        if not (listing.entries or listing.unreadable):
            raise NotFoundError(f"there is no image in the folder {argument}")
        for name in sorted({*listing.entries, *listing.unreadable}):
            yield (
                name,
                listing.entries[name].read if name in listing.entries else partial(_fail, listing.unreadable[name]),
            )


def _fail(cause: str) -> bytes:
    raise InvalidInputError(cause)


def _json(result: Identification) -> dict[str, object]:
    fields = asdict(result)
    return {key: value for key, value in fields.items() if value or key in ("hits", "complete")}


def _say(name: str, result: Identification, group_by: str) -> None:
    sure = sum(hit.score >= SURE_SCORE for hit in result)
    if sure:
        say(f"{name} shows {plural(sure, 'thing')}:")
    else:
        say(f"{name}: no sure match." + (" Less likely:" if result.hits else ""))
    if result.hits:
        rows = [_row(hit, it, group_by) for hit in result for it in hit.occurrences]
        say_columns([("", "score", "box x,y,w,h", "image", "next best"), *rows], right=(1,))


def _row(hit: Identified, seen: Sighting, group_by: str) -> tuple[object, ...]:
    group = f"  ({group_by}: {hit.metadata[group_by]})" if group_by in hit.metadata else ""
    rival = f"{score_text(seen.runner_up.score)} {seen.runner_up.image_id}" if seen.runner_up else ""
    return "", score_text(seen.score), whole_pixels(seen.box), seen.image_id + group, rival
