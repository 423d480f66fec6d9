"""Carrying out a plan. Every step is recorded on the server, so an interrupted run is simply planned again."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from coloseek.client.blocking import Client
from coloseek.errors import DeadlineExceededError, InvalidInputError, NotFoundError, PreconditionError
from coloseek.limits import MAX_BATCH_ITEMS
from coloseek.types.collections import CollectionStatus
from coloseek.types.files import page_id
from coloseek.types.images import ImageUpdate, NewImage, Origin, StoredImage
from coloseek_engine.imaging.files import count_pages, may_have_pages
from coloseek_services.cli.importing.likeness import alike
from coloseek_services.cli.importing.listing import Decoder, Entry, Fingerprint, Listing, content_digest, decoder
from coloseek_services.cli.importing.plan import Plan, imported_now, make_plan, taken_at
from coloseek_services.cli.importing.vectors import give_vectors, plan_vectors
from coloseek_services.cli.render.output import Progress, progress_bar

_SETTLING_STEP, _MOST_PLANS = 2.0, 4
_PARKED = ".moving/"  # no file has such an id, since hidden ones are passed over


class OutdatedPlanError(PreconditionError):
    """An image has changed since the plan was made. Resharding does that to all of them."""


@dataclass(frozen=True)
class Report:
    added: list[str]
    changed: list[str]
    moved: list[str]
    repaired: list[str]
    removed: list[str]
    skipped: list[str]
    failed: dict[str, str]
    ignored: dict[str, str]
    former_ids: dict[str, str]  # of files that were moved, edited or not


def synchronize(client: Client, listing: Listing, moved_from: str | None = None, allow_removal: bool = False) -> Report:
    """Plan and apply, and again if the collection changed in between."""
    for _ in range(_MOST_PLANS - 1):
        with suppress(OutdatedPlanError):
            return apply(client, compare(client, listing, moved_from, allow_removal))
    return apply(client, compare(client, listing, moved_from, allow_removal))


def compare(client: Client, listing: Listing, moved_from: str | None = None, allow_removal: bool = False) -> Plan:
    plan = make_plan(
        listing, _known_images(client, listing, moved_from), partial(alike, client), moved_from, allow_removal
    )
    if listing.vectors:
        plan_vectors(client, plan)
    return plan


def preview(plan: Plan) -> Report:
    """What `apply` would report, as far as can be known without decoding."""
    sent = {entry.id for entry in plan.uploads}
    untouched = (it for file in plan.outcomes.keys() - sent for it in plan.stored[file].items())
    return _report(
        plan, plan.removed, plan.failed | {key: str(it.image.error) for key, it in untouched if it.image.error}
    )


def apply(client: Client, plan: Plan) -> Report:
    """Returns when the source is searchable. Pictures leave their ids before any file is sent to take them."""
    pages: dict[str, int] = {}
    client.delete(plan.displaced, keep_annotations=True)
    failed = dict(plan.failed)
    for updates in (plan.updates, *_rounds(plan.moves)):
        for image_id, error in client.update(updates).failures.items():
            if isinstance(error, NotFoundError):  # a file that took its id now would take its labels too
                raise OutdatedPlanError(f"{image_id} keeps changing; is another command indexing this source?")
            failed[image_id] = str(error)
    with progress_bar("Reading") as show, decoder() as decode:
        added = client.add(_new_images(plan, decode, pages, failed, show), replace_other_sources=plan.takes_over)
    failed |= {image_id: str(error) for image_id, error in added.failures.items()}
    removed = plan.removed + _lost_pages(plan, pages)
    client.delete(removed, keep_annotations=True)
    if pages or plan.stored or removed:
        _await_searchable(client, len(added.items))
        for image in client.list_images("failed", source=plan.listing.source):
            failed.setdefault(image.id, str(image.error))
    return _report(plan, removed, failed | give_vectors(client, plan, failed))


def _known_images(client: Client, listing: Listing, moved_from: str | None) -> Iterator[StoredImage]:
    """Those from the source, those that have the ids of its files, and the removed ones."""
    with suppress(NotFoundError):  # the first import creates the collection
        if client.describe().status.upgrading:  # which finds out what files need not be read again
            _await_searchable(client, 0)
        unknown = set(listing.entries)
        for source in dict.fromkeys(filter(None, (listing.source, moved_from))):
            for image in client.list_images(check_files=True, source=source):
                unknown.discard(image.id)
                yield image
        yield from client.get(sorted(unknown)).values()
        yield from reversed(list(client.list_images("removed")))


def _rounds(moves: Sequence[ImageUpdate]) -> list[Sequence[ImageUpdate]]:
    """One request moves all at once. Among several, each move follows the one that frees its id.

    A ring has no such order, so one of its images is parked in a round before.
    """
    if len(moves) <= MAX_BATCH_ITEMS:
        return [moves]
    waiting = {move.id: move for move in moves}
    parking = []
    ordered: list[ImageUpdate] = []
    while waiting:
        chain = [first := waiting.popitem()[1]]
        while chain[-1].new_id in waiting:
            chain.append(waiting.pop(chain[-1].new_id))
        if chain[-1].new_id == first.id:
            parking.append(ImageUpdate(first.id, new_id=_PARKED + first.id, version=first.version))
            chain[0] = replace(first, id=_PARKED + first.id)
        ordered += reversed(chain)
    return [parking, ordered]


def _new_images(
    plan: Plan, decode: Decoder, pages: dict[str, int], failed: dict[str, str], show: Progress
) -> Iterator[NewImage]:
    """The files to upload. On the way, each one's number of pages goes into `pages` or its fault into `failed`."""
    for done, (entry, image) in enumerate(
        zip(plan.uploads, plan.listing.each(partial(_read, plan, decode), plan.uploads), strict=True)
    ):
        show(done, len(plan.uploads))
        if isinstance(image, str):
            failed[entry.id] = image
        else:
            pages[entry.id] = image[1]
            yield image[0]


def _read(plan: Plan, decode: Decoder, entry: Entry) -> tuple[NewImage, int] | str:
    """The image and its number of pages, or why there is none."""
    try:
        data = entry.read()
        count = decode(count_pages, data) if may_have_pages(data) else 1
    except InvalidInputError as error:
        return str(error)
    ids = [page_id(entry.id, number + 1) for number in range(count)]
    if any(image_id in plan.listing.entries for image_id in ids[1:]):
        return "another file's name is the id of one of its pages; rename one"
    metadata = {key: value for key, value in entry.metadata.items() if value is not None}
    fingerprint = Fingerprint(count, len(data), content_digest(data), entry.stamp)
    origin = Origin(plan.listing.source, str(fingerprint), entry.location)
    imported = imported_now(plan, entry, {"taken": taken_at(data)})
    restore = {image_id: plan.restore[image_id] for image_id in ids if image_id in plan.restore}
    return NewImage(entry.id, data, metadata, origin, imported=imported, restore=restore), count


def _lost_pages(plan: Plan, pages: dict[str, int]) -> list[str]:
    """Pages past the end of files that have become shorter."""
    lost: list[str] = []
    for file in pages.keys() & plan.stored.keys():
        lost += plan.stored[file].keys() - {page_id(file, number + 1) for number in range(pages[file])}
    return sorted(lost)


def _await_searchable(client: Client, total: int) -> None:
    with progress_bar("Indexing") as show:

        def show_status(status: CollectionStatus) -> None:
            nonlocal total
            total = max(total, status.pending)  # an interrupted run leaves some
            if status.rebuilding and not status.pending:
                show(status.rebuilt, status.images)
            else:
                show(total - status.pending + status.extracted, total)

        version = client.describe().status.version
        client.wait(version=version, on_progress=show_status)
        # Merging makes searches quicker, but never ends while somebody else keeps writing.
        while (now := client.describe().status).version == version and not now.problems:
            with suppress(DeadlineExceededError):
                client.wait(settled=True, timeout=_SETTLING_STEP, on_progress=show_status)
                return


def _report(plan: Plan, removed: Sequence[str], failed: dict[str, str]) -> Report:
    def files(outcome: str) -> list[str]:
        return [file for file, it in plan.outcomes.items() if it == outcome and file not in failed]

    return Report(
        **{outcome: files(outcome) for outcome in ("added", "changed", "moved", "repaired", "skipped")},
        removed=sorted([*plan.displaced, *removed]),
        failed=dict(sorted(failed.items())),
        ignored=plan.listing.ignored,
        former_ids=plan.former_ids,
    )
