"""`--csv`: tables in which a spreadsheet takes no text for a formula."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, TextIO

import typer

from coloseek_services.cli.render.output import printable

CsvOption = Annotated[bool, typer.Option("--csv", help="Print a table for a spreadsheet.")]
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")  # the last four are their full-width forms


def say_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    write_csv(sys.stdout, columns, rows)


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Any other keys of the rows become further columns. A mapping under `metadata` gives `metadata.KEY` columns."""
    records = [_flat(row) for row in rows]
    names = [*columns, *sorted({key for record in records for key in record}.difference(columns))]
    writer, on_terminal = csv.writer(file), file.isatty()
    for values in (names, *(map(record.get, names) for record in records)):
        writer.writerow(printable(cell) if on_terminal else cell for cell in map(_cell, values))


def _flat(row: Mapping[str, object]) -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in row.items():
        flat |= {f"{key}.{inner}": it for inner, it in value.items()} if isinstance(value, Mapping) else {key: value}
    return flat


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return f"'{value}" if _FORMULA.match(value) else value
        case datetime():
            return value.isoformat()
    return json.dumps(value, ensure_ascii=False)
