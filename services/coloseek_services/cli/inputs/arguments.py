"""Arguments that several commands take."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from coloseek.errors import InvalidInputError, NotFoundError
from coloseek.query.examples import Example, example, stored
from coloseek.query.text import parse, parse_where
from coloseek.query.tree import Query
from coloseek.types.boxes import Box
from coloseek_services.cli.render.output import name_as_text

Ids = Annotated[list[str], typer.Argument(metavar="ID...")]
ImageArgument = Annotated[Path | None, typer.Argument(metavar="IMAGE", help="An image file.")]
IdOption = Annotated[str | None, typer.Option("--id", metavar="ID", help="A stored image instead.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
WhereOption = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="""Such as 'year >= 2020 AND tag = "red"'; repeatable.""")
]


def read_ids(arguments: Iterable[str]) -> list[str]:
    return [name_as_text(argument) for argument in arguments]


def refuse_unknown(ids: list[str]) -> None:
    if ids:
        raise NotFoundError(f"no such image: {', '.join(ids)}")


def confirm_drop(contents: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise InvalidInputError(f"add --yes to drop {contents}")
    if not yes:
        typer.confirm(f"Drop {contents}?", abort=True, err=True)


def read_box(text: str | None) -> Box | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(float, re.split(r"\s*,\s*|\s+", text.strip("()[] ")))
    except ValueError:
        raise InvalidInputError(f"--box takes four numbers, X,Y,WIDTH,HEIGHT, not {text!r}") from None
    return Box(x, y, width, height)


def read_polygon(text: str | None) -> list[tuple[float, float]] | None:
    if text is None:
        return None
    try:
        numbers = [float(number) for number in re.findall(r"[^\s,;()\[\]]+", text)]
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise InvalidInputError(f"--polygon takes pairs of numbers, as in '0,0 90,10 40,70', not {text!r}") from None


def read_example(
    image: Path | None,
    image_id: str | None,
    box: str | None = None,
    page: int = 1,
    mask: Path | None = None,
    polygon: str | None = None,
) -> Example:
    if image and image_id is None:
        return example(image, box=read_box(box), mask=mask, polygon=read_polygon(polygon), page=page)
    if image or image_id is None:
        raise InvalidInputError("give either an IMAGE or --id ID")
    return stored(name_as_text(image_id), box=read_box(box), mask=mask, polygon=read_polygon(polygon))


def read_query(text: str) -> Query:
    return parse(text, lambda file: Path(file).expanduser())


def read_where(texts: Iterable[str] | None) -> str | None:
    """One filter that asks for all of these."""
    return " AND ".join(text for text in texts or () if parse_where(text)) or None  # each alone, for errors' columns


def read_judgements(arguments: Iterable[str]) -> dict[str, int]:
    levels = {}
    for argument in arguments:
        if not (parts := re.fullmatch(r"(.+)=\s*([+-]?[0-2])\s*", argument, re.DOTALL)):
            raise InvalidInputError(f"--judge takes ID=LEVEL, with a level from -2 to 2, not {argument!r}")
        levels[name_as_text(parts[1])] = int(parts[2])
    return levels
