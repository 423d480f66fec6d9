"""Results go to standard output and everything else to standard error. Users' text is never markup or escape codes."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from coloseek.types.hits import SURE_SCORE
from coloseek.types.images import WriteResult

# Control codes, line separators, overrides of writing direction, and the stand-ins for undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

Progress = Callable[[int, int], None]  # done, total


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def name_as_text(name: str) -> str:
    """A file name or an argument as valid Unicode, with each byte that is not UTF-8 spelled out, as in \\xe9."""
    return os.fsencode(name).decode(errors="backslashreplace")


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_json(value: object) -> None:
    print(json.dumps(value, default=datetime.isoformat), flush=True)


def say_columns(rows: Iterable[Sequence[object]], right: Sequence[int] = ()) -> None:
    """Align rows in columns, those numbered in `right` to the right. Nothing is cut, so ids can be copied."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell.rjust(widths[n]) if n in right else cell.ljust(widths[n]) for n, cell in enumerate(row))
        print("  ".join(padded).rstrip())


def value_text(value: object) -> str:
    """A metadata value, written so that its type shows."""
    return value.isoformat() if isinstance(value, datetime) else json.dumps(value, ensure_ascii=False)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def readable_bytes(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)


@contextmanager
def progress_bar(label: str, wanted: bool = True) -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich import console, progress

    with progress.Progress(
        progress.SpinnerColumn(),
        label,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def score_text(score: float) -> str:
    return f"{score if score >= SURE_SCORE else min(score, SURE_SCORE - 0.01):.2f}"  # 0.499 must not read as 0.50


@contextmanager
def perhaps_compiling() -> Iterator[Callable[[], None]]:
    """Explains a long wait for the first search after installing, unless what it yields has been called."""
    notice = threading.Timer(10, note, ["Still working. The first runs after installing compile what they need."])
    notice.daemon = True
    notice.start()
    try:
        yield notice.cancel
    finally:
        notice.cancel()


def say_updated(result: WriteResult, outcome: str, as_json: bool) -> None:
    """Ends the command with status 1 if any image was refused."""
    updated = [item.id for item in result.items if not item.error]
    failures = result.failures
    if as_json:
        say_json({"updated": updated, "failed": {image_id: str(error) for image_id, error in failures.items()}})
    elif updated:
        say(f"{plural(len(updated), 'image')} now {'has' if len(updated) == 1 else 'have'} {outcome}.")
    for image_id, error in failures.items():
        note(f"error: {image_id}: {error}")
    if failures:
        raise SystemExit(1)
