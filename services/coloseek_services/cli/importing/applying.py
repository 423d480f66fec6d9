"""Carrying out a plan. Every step is recorded on the server, so an interrupted run is simply planned again."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from coloseek.client.blocking import Client
from coloseek.errors import DeadlineExceededError, InvalidInputError, NotFoundError
from coloseek.types.files import page_id
from coloseek.types.labels import Label
from coloseek.types.values import CollectionStatus, NewImage, Origin, StoredImage
from coloseek_engine.imaging.files import capture_time, count_pages
from coloseek_services.cli.importing.fingerprint import Fingerprint, content_digest
from coloseek_services.cli.importing.listing import Entry
from coloseek_services.cli.importing.planning import Plan
from coloseek_services.cli.render.output import Progress, progress_bar

_READ_FROM_FILE = ("taken", "page")  # metadata that a changed file brings anew; other keys outlive the change
_SETTLING_STEP = 2.0


@dataclass(frozen=True)
class Report:
    added: list[str]
    changed: list[str]
    removed: list[str]
    skipped: list[str]
    failed: dict[str, str]
    ignored: dict[str, str]


def stored_images(client: Client) -> Iterator[StoredImage]:
    with suppress(NotFoundError):  # the first import creates the collection
        yield from client.list_images()


def preview(plan: Plan) -> Report:
    """What `apply` would report, as far as can be known without decoding."""
    untouched = (page for file in (*plan.skipped, *plan.relabeled) for page in plan.stored[file])
    return _report(plan, plan.removed, plan.failed | {page.id: str(page.error) for page in untouched if page.error})


def apply(client: Client, plan: Plan) -> Report:
    """Return when the source is searchable."""
    failed = dict(plan.failed)
    pages: dict[str, int] = {}
    with progress_bar("Reading") as show:
        added = client.add(_new_images(plan, pages, failed, show), replace_other_sources=plan.takes_over)
    _relabel_pages(client, plan, pages)
    updated = client.update(plan.updates)
    failed |= {image_id: str(error) for image_id, error in (added.failures | updated.failures).items()}
    removed = plan.removed + _lost_pages(plan, pages)
    client.delete(removed)
    if pages or plan.stored:
        _await_searchable(client, len(added.items))
        for image in client.list_images("failed"):
            if image.origin.source == plan.listing.source:
                failed.setdefault(image.id, str(image.error))
    return _report(plan, removed, failed)


def _new_images(plan: Plan, pages: dict[str, int], failed: dict[str, str], show: Progress) -> Iterator[NewImage]:
    """The files to upload. On the way, each one's number of pages goes into `pages` or its fault into `failed`."""
    for done, (entry, image) in enumerate(zip(plan.uploads, _read_ahead(plan), strict=True)):
        show(done, len(plan.uploads))
        if isinstance(image, str):
            failed[entry.id] = image
        else:
            pages[entry.id] = image[1]
            yield image[0]


def _read_ahead(plan: Plan) -> Iterator[tuple[NewImage, int] | str]:
    read, at_once = partial(_read, plan), plan.listing.parallel_reads
    if at_once == 1:
        yield from map(read, plan.uploads)
        return
    with ThreadPoolExecutor(at_once) as pool:
        for start in range(0, len(plan.uploads), at_once):
            yield from pool.map(read, plan.uploads[start : start + at_once])


def _read(plan: Plan, entry: Entry) -> tuple[NewImage, int] | str:
    """The image and its number of pages, or why there is none."""
    try:
        data = entry.read()
        pages = count_pages(data)
    except InvalidInputError as error:
        return str(error)
    if any(page_id(entry.id, number) in plan.listing.entries for number in range(2, pages + 1)):
        return "another file's name is the id of one of its pages; rename one"
    earlier = plan.stored[entry.id][0].metadata if entry.id in plan.stored else {}
    merged = {**earlier, **dict.fromkeys(_READ_FROM_FILE), "taken": _taken(data), **entry.metadata}
    metadata = {key: value for key, value in merged.items() if value is not None}
    origin = Origin(plan.listing.source, str(Fingerprint(pages, len(data), content_digest(data), entry.stamp)))
    labels = _given_labels(plan.stored[entry.id][0]) if entry.id in plan.stored and pages == 1 else []
    return NewImage(entry.id, data, metadata, origin, labels), pages


def _given_labels(image: StoredImage) -> list[Label]:
    """They outlive a change of the file. Spread ones were guessed from the old pixels."""
    return [label for label in image.labels if not label.spread]


def _relabel_pages(client: Client, plan: Plan, pages: dict[str, int]) -> None:
    """An upload gives all its pages the same labels, so each page gets its own back afterwards."""
    earlier = (page for file, count in pages.items() if count > 1 for page in plan.stored.get(file, ()))
    client.label({page.id: labels for page in earlier if (labels := _given_labels(page))})


def _taken(data: bytes) -> datetime | None:
    try:
        return capture_time(data)
    except InvalidInputError:  # the server judges the file, and keeps the failure on record
        return None


def _lost_pages(plan: Plan, pages: dict[str, int]) -> list[str]:
    """Pages past the end of files that have become shorter."""
    lost = []
    for file in pages.keys() & plan.stored.keys():
        current = {page_id(file, number) for number in range(1, pages[file] + 1)}
        lost += [page.id for page in plan.stored[file] if page.id not in current and page.id not in pages]
    return sorted(lost)


def _await_searchable(client: Client, total: int) -> None:
    with progress_bar("Indexing") as show:

        def show_status(status: CollectionStatus) -> None:
            nonlocal total
            total = max(total, status.pending)  # an interrupted run leaves some
            show(total - status.pending + status.extracted, total)

        version = client.describe().status.version
        client.wait(version=version, on_progress=show_status)
        # Merging makes searches quicker, but never ends while somebody else keeps writing.
        while client.describe().status.version == version:
            with suppress(DeadlineExceededError):
                client.wait(settled=True, timeout=_SETTLING_STEP, on_progress=show_status)
                return


def _report(plan: Plan, removed: Sequence[str], failed: dict[str, str]) -> Report:
    sent = [entry.id for entry in plan.uploads if entry.id not in failed]
    return Report(
        added=[file for file in sent if file not in plan.stored],
        changed=[file for file in (*sent, *plan.relabeled) if file in plan.stored and file not in failed],
        removed=list(removed),
        skipped=[file for file in plan.skipped if file not in failed],
        failed=dict(sorted(failed.items())),
        ignored=plan.listing.ignored,
    )
