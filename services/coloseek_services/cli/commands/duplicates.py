"""`coloseek duplicates`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from coloseek.errors import UnreadableImageError
from coloseek.types.duplicates import Duplicates
from coloseek_services.cli.inputs.arguments import WhereOption, read_ids, read_where
from coloseek_services.cli.render.hits import note_caveats
from coloseek_services.cli.render.output import (
    note,
    perhaps_compiling,
    plural,
    progress_bar,
    readable_bytes,
    say,
    say_columns,
    say_json,
)
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target

_COLUMNS = "group", "image_id", "best", "width", "height", "file_bytes", "differences"


@with_target
def duplicates(
    target: Target,
    image: Annotated[Path | None, typer.Argument(metavar="IMAGE", help="Check just this new file.")] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", metavar="ID", help="Check this image; repeatable.")] = None,
    since: Annotated[int, typer.Option(metavar="GENERATION", min=0, help="Check the images added after it.")] = 0,
    where: WhereOption = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="Look only at this image; repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave an image out; repeatable.")] = None,
    allow_partial: Annotated[bool, typer.Option("--allow-partial", help="Answer even if a shard does not.")] = False,
    allow_stale: Annotated[bool, typer.Option("--allow-stale", help="Answer even without the catalog.")] = False,
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the largest groups.")] = None,
    csv: CsvOption = False,
) -> None:
    """Group the copies of each picture, the best one first. No file is changed."""
    from coloseek_services.cli.render.sheet import check_destination, save_groups

    if sheet:
        check_destination(sheet)
    with target.connect() as client:
        try:
            with perhaps_compiling() as answered, progress_bar("Comparing") as show:
                found = client.duplicates(
                    image,
                    check=read_ids(ids) if ids else None,
                    since=since,
                    where=read_where(where),
                    only=read_ids(only) if only else None,
                    exclude=read_ids(exclude or ()),
                    progress=lambda done, total: (answered(), show(done, total)),
                    allow_partial=allow_partial,
                    allow_stale=allow_stale,
                )
        except UnreadableImageError as error:
            raise UnreadableImageError(f"{image}: {error}") from None
        if target.json:
            for group in found:
                say_json({"images": group.images, **asdict(group), "generation": found.generation})
        elif csv:
            say_csv(_COLUMNS, _records(found))
        else:
            _say(found, is_new=image is not None)
        note(_summary(found, image))
        note_caveats(found)
        if not allow_stale and (pending := client.describe().status.pending):
            note(f"Not compared, because indexing has not finished: {plural(pending, 'image')}.")
        if sheet and found.groups:
            note(f"Picture of {plural(save_groups(client, found.groups, sheet), 'group')}: {sheet}")
    if not found.complete:
        note(f"error: the time ran out after {found.checked:,} of {plural(found.total, 'image')}")
        raise typer.Exit(1)


def _records(found: Duplicates) -> list[dict[str, object]]:
    return [
        asdict(copy) | {"group": number, "best": not rank, "differences": " ".join(copy.differences)}
        for number, group in enumerate(found, 1)
        for rank, copy in enumerate(group.copies)
    ]


def _say(found: Duplicates, is_new: bool) -> None:
    for number, group in enumerate(found):
        if number:
            say()
        rows = [
            (
                it.image_id,
                f"{it.width} x {it.height}",
                readable_bytes(it.file_bytes),
                ", ".join(it.differences) or ("identical" if rank or is_new else "best"),
            )
            for rank, it in enumerate(group.copies)
        ]
        say_columns(rows, right=(1, 2))


def _summary(found: Duplicates, image: Path | None) -> str:
    images = sum(len(group.copies) for group in found)
    if image:
        return f"{image} matches {plural(images, 'stored image')}."
    return (
        f"Checked {plural(found.checked, 'image')}: {plural(len(found), 'group')} of copies, with {images:,} in all. "
        f"`--since {found.generation}` checks only what is added from now on."
    )
