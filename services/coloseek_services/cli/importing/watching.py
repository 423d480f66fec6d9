"""Keeping up with a folder. An event only says when to look: each round is an ordinary import of the whole folder."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import watchfiles

from coloseek.client.blocking import Client
from coloseek.client.local import SERVER_LOCK
from coloseek.errors import ColoSeekError
from coloseek_services.cli.importing import run, sources
from coloseek_services.cli.importing.listing import Listing, is_passed_over
from coloseek_services.cli.importing.plan import NoImagesError
from coloseek_services.cli.importing.run import Report
from coloseek_services.cli.render.output import note

_QUIET_SECONDS = 2.0  # a file that was written more recently may be half done
_TICK_SECONDS = 0.5
_RETRY_SECONDS = 5.0
_LOOK_SECONDS = 60.0  # between looks without an event: network drives and new mounts send none
_NOTHING = Report([], [], [], [], [], [], {}, {}, {})


def keep_up(
    client: Client, folder: str, prefix: str = "", moved_from: str | None = None, allow_removal: bool = False
) -> Iterator[Report]:
    """A report of the first round, and then one whenever there is news. Only the first round's errors are raised.

    `allow_removal` holds for the first round alone, or unplugging the drive later would empty the collection.
    """
    ticks = _ticks(Path(folder).resolve())
    next(ticks)  # from here on, no change is missed
    listing, unfinished = _settled_listing(folder, prefix)
    yield (last := _import(client, listing, unfinished, moved_from, allow_removal))
    seen = _contents(listing)
    problem = ""
    due = time.monotonic() + _QUIET_SECONDS * bool(unfinished)
    for has_changed in ticks:
        if not has_changed and time.monotonic() < due:
            continue
        try:
            listing, unfinished = _settled_listing(folder, prefix)
            is_due = problem or _contents(listing) != seen
            report = _import(client, listing, unfinished) if is_due else None
        except (ColoSeekError, OSError) as error:
            if problem != (problem := str(error)):
                note(f"Waiting: {problem}")
            due = time.monotonic() + _RETRY_SECONDS
            continue
        if problem:
            note(f"Watching {folder} again.")
        seen, problem = _contents(listing), ""
        due = time.monotonic() + (_QUIET_SECONDS if unfinished else _LOOK_SECONDS)
        if report:
            news, last = _news(report, last), report
            if replace(news, skipped=[]) != _NOTHING:
                yield news


def _settled_listing(folder: str, prefix: str) -> tuple[Listing, set[str]]:
    """Files that are being written count as unreadable, so that what is stored of them stays. Also gives their ids."""
    listing = sources.list_source(folder, prefix)
    now = time.time()
    unfinished = {key for key, entry in listing.entries.items() if abs(now - entry.modified) < _QUIET_SECONDS}
    for image_id in unfinished:
        del listing.entries[image_id]
        listing.unreadable[image_id] = "it is being written"
    return listing, unfinished


def _contents(listing: Listing) -> object:
    return {key: (entry.size, entry.stamp) for key, entry in listing.entries.items()}, listing.unreadable


def _import(
    client: Client, listing: Listing, unfinished: set[str], moved_from: str | None = None, allow_removal: bool = False
) -> Report:
    try:
        report = run.synchronize(client, listing, moved_from, allow_removal)
    except NoImagesError:
        return _NOTHING
    return replace(report, failed={key: cause for key, cause in report.failed.items() if key not in unfinished})


def _news(report: Report, last: Report) -> Report:
    """Without the causes that have been named already."""
    failed = dict(report.failed.items() - last.failed.items())
    ignored = report.ignored.items() - last.ignored.items()
    return replace(report, failed=dict(sorted(failed.items())), ignored=dict(sorted(ignored)))


def _ticks(root: Path) -> Iterator[bool]:
    """Whether anything has happened, a few times a second. A folder that is replaced or remounted is watched anew."""
    logging.getLogger("watchfiles").setLevel(logging.ERROR)
    while True:
        with suppress(FileNotFoundError):
            identity, is_new = _identity(root), True
            for events in watchfiles.watch(
                root,
                watch_filter=None,  # with one, a busy data folder would keep the timeouts from coming
                rust_timeout=int(1000 * _TICK_SECONDS),
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                paths = {Path(path) for _, path in events}
                yield is_new or any(_concerns(root, path) for path in paths)
                is_new = False
                if _identity(root) != identity or (watchfiles.Change.deleted, str(root)) in events:
                    break
        time.sleep(_TICK_SECONDS)
        yield False


def _identity(root: Path) -> tuple[int, int]:
    status = root.stat()
    return status.st_dev, status.st_ino


def _concerns(root: Path, path: Path) -> bool:
    """Not hidden files, nor those of a data folder, which every import writes to."""
    inner = [it for it in (path, *path.parents) if root in it.parents]
    return not any(is_passed_over(it.name) or os.path.exists(it / SERVER_LOCK) for it in inner)  # noqa: PTH110
