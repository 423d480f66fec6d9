"""The difference between a source and what the collection holds of it, and the guards against doing harm."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from coloseek.errors import AlreadyExistsError, InvalidInputError, NotFoundError, PreconditionError
from coloseek.types.images import ImageUpdate, Metadata, MetadataValue, Origin, StoredImage
from coloseek_engine.imaging.files import capture_time
from coloseek_services.cli.importing.listing import Entry, Listing, content_digest
from coloseek_services.cli.importing.pairs import Likeness, Page, Pair, as_page, find_pairs
from coloseek_services.cli.render.output import plural, progress_bar

_FEW = 10  # so many images may vanish without suspicion, as long as some remain
_FROM_CONTENT = ("taken", "page")  # the other imported keys come from the file's place, or from its line in a list


class NoImagesError(NotFoundError):
    """The source is there, but empty."""


@dataclass
class Plan:
    """The steps name images, of which each page is one. The outcomes name files."""

    listing: Listing
    takes_over: bool  # from the source's old place
    displaced: list[str] = field(default_factory=list)  # their ids go to other pictures
    moves: list[ImageUpdate] = field(default_factory=list)
    updates: list[ImageUpdate] = field(default_factory=list)
    uploads: list[Entry] = field(default_factory=list)
    restore: dict[str, int] = field(default_factory=dict)  # the versions of removed images, by their new ids
    removed: list[str] = field(default_factory=list)
    stored: dict[str, dict[str, Page]] = field(default_factory=dict)  # by file and id, once the moves are made
    outcomes: dict[str, str] = field(default_factory=dict)  # added, changed, moved, repaired or skipped
    former_ids: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)


def make_plan(
    listing: Listing,
    images: Iterable[StoredImage],
    alike: Likeness,
    moved_from: str | None = None,
    allow_removal: bool = False,
) -> Plan:
    """`images` has the stored images, and then the removed ones with the newest first."""
    plan = Plan(listing, takes_over=moved_from is not None, failed=dict(listing.unreadable))
    pages, removed = _own_pages(listing, images, (listing.source, moved_from))
    if not (listing.entries or listing.unreadable or pages):
        raise NoImagesError(f"{listing.source} holds no images")
    digests, pairs = _follow(plan, pages, removed, alike)
    by_page = {pair.page: pair for pair in pairs}
    taken, gone = {pair.id for pair in pairs}, set()
    for page in pages:
        if pair := by_page.get(page):
            plan.stored.setdefault(pair.entry.id, {})[pair.id] = page
        elif page.image.id in taken or (page.file != page.image.id and page.image.id in listing.entries):
            plan.displaced.append(page.image.id)
        elif page.file in listing.entries or listing.may_hide(page.file):
            plan.stored.setdefault(page.file, {})[page.image.id] = page
        else:
            plan.removed.append(page.image.id)
            gone.add(page.file)
    if not allow_removal:
        _refuse_mass_removal(sorted(gone), len({page.file for page in pages}), listing)
    plan.restore = {pair.id: pair.page.image.version for pair in pairs if pair.page.is_removed}
    entries = [entry for entry in listing.entries.values() if entry.id not in plan.failed]
    dates = _dates_not_on_record(plan, entries, digests)
    for entry in entries:
        _plan_file(plan, entry, digests.get(entry.id), by_page, dates.get(entry.id))
    return plan


def imported_now(plan: Plan, entry: Entry, from_content: Mapping[str, MetadataValue | None]) -> Metadata:
    """A key that leaves a line of a list stays on the image of that id."""
    first = plan.stored.get(entry.id, {}).get(entry.id)
    earlier = (first.image.imported or {}) if first and first.file == entry.id else {}
    merged = {**earlier, **dict.fromkeys(_FROM_CONTENT), **from_content, **entry.metadata}
    return {key: value for key, value in merged.items() if value is not None}


def taken_at(data: bytes) -> datetime | None:
    try:
        return capture_time(data)
    except InvalidInputError:  # the server judges the file, and keeps the failure on record
        return None


def _own_pages(
    listing: Listing, images: Iterable[StoredImage], sources: Sequence[str | None]
) -> tuple[list[Page], list[Page]]:
    """The stored and the removed. One that was removed from another source counts if its file has the same name."""
    pages: dict[bool, list[Page]] = {False: [], True: []}
    foreign = []
    for page in map(as_page, images):
        if page.image.origin.source in sources or (page.is_removed and page.file in listing.entries):
            pages[page.is_removed].append(page)
        elif page.image.id in listing.entries and not page.is_removed:
            foreign.append(page.image)
    _refuse_overwriting(foreign)
    return pages[False], pages[True]


def _follow(plan: Plan, pages: list[Page], removed: list[Page], alike: Likeness) -> tuple[dict[str, str], list[Pair]]:
    """The digests of the files that may hold a known picture, and where the pictures that left their files are."""
    listing, entries = plan.listing, plan.listing.entries
    compared = [(page.record, entries[page.file]) for page in pages if page.file in entries]
    digests = {it.id: record.digest for record, it in compared if (record.size, record.stamp) == (it.size, it.stamp)}
    _read_digests(plan, {entry.id for record, entry in compared if record.size == entry.size}, digests)

    def stays(page: Page) -> bool:
        if page.file not in entries:
            return listing.may_hide(page.file)
        return page.file in plan.failed or digests.get(page.file) == page.record.digest

    def is_bound(page: Page) -> bool:
        """An id that the user chose keeps its annotations, whatever its file."""
        return page.file in entries and entries[page.file].has_own_id and not page.is_removed

    staying = [page for page in pages if stays(page) or is_bound(page)]
    loose = [page for page in (*pages, *removed) if page.is_removed or not (stays(page) or is_bound(page))]
    counts = Counter(page.file for page in staying)
    whole = {page.file for page in staying if is_bound(page) or counts[page.file] == page.record.pages}
    arrivals = [entry for entry in entries.values() if entry.id not in whole]
    sizes = {page.record.size for page in loose}
    _read_digests(plan, {entry.id for entry in arrivals if entry.size in sizes}, digests)
    return digests, find_pairs(loose, [it for it in arrivals if it.id not in plan.failed], digests, staying, alike)


def _read_digests(plan: Plan, files: set[str], digests: dict[str, str]) -> None:
    def read(entry: Entry) -> None:
        try:
            digests[entry.id] = content_digest(entry.read())
        except InvalidInputError as error:
            plan.failed[entry.id] = str(error)

    entries = [plan.listing.entries[file] for file in sorted(files - digests.keys() - plan.failed.keys())]
    with progress_bar("Comparing") as show:
        for done, _ in enumerate(plan.listing.each(read, entries)):
            show(done, len(entries))


def _dates_not_on_record(
    plan: Plan, entries: Sequence[Entry], digests: Mapping[str, str]
) -> dict[str, datetime | None]:
    """Release 0.1.0 did not record whether `taken` came from the file or from a caller, so the file is asked once."""

    def is_unclear(entry: Entry) -> bool:
        page = plan.stored.get(entry.id, {}).get(entry.id)
        return bool(
            page
            and page.image.imported is None
            and "taken" in page.image.metadata
            and page.record.digest == digests.get(entry.id)
        )

    def read(entry: Entry) -> tuple[str, datetime | None]:
        with suppress(InvalidInputError):
            return entry.id, taken_at(entry.read())
        return entry.id, None

    return dict(plan.listing.each(read, list(filter(is_unclear, entries))))


def _plan_file(
    plan: Plan, entry: Entry, digest: str | None, pairs: Mapping[Page, Pair], taken: datetime | None
) -> None:
    pages = plan.stored.get(entry.id, {})
    is_whole = bool(pages) and all((it.record.digest, it.record.pages) == (digest, len(pages)) for it in pages.values())
    is_edited = False
    for image_id, page in pages.items():
        image, is_moved = page.image, image_id != page.image.id
        changes = {key: value for key, value in entry.metadata.items() if not _same(image.metadata.get(key), value)}
        if page.record.digest == digest:
            origin = Origin(plan.listing.source, str(page.record._replace(stamp=entry.stamp)), entry.location)
            known = {"taken": taken, "page": image.metadata.get("page")} if image.imported is None else image.imported
            imported = imported_now(plan, entry, {key: known.get(key) for key in _FROM_CONTENT})
            update = ImageUpdate(image.id, changes, origin, imported=imported, version=image.version)
            is_due = changes or origin != image.origin or image.imported is None
            is_edited |= bool(changes)
        else:  # the upload brings the rest
            number = pairs[page].number if is_moved else page.number
            record = page.record._replace(pages=max(number, page.record.pages), stamp="")
            origin = Origin(plan.listing.source, str(record), entry.location)
            removals = {key: value for key, value in changes.items() if value is None}
            update = ImageUpdate(image.id, removals, origin if is_moved else None, version=image.version)
            is_due = bool(removals)
        if is_moved:
            plan.moves.append(replace(update, new_id=image_id))
        elif is_due:
            plan.updates.append(update)
        if page.file != entry.id:
            plan.former_ids[entry.id] = page.file
    is_damaged = any(page.image.damaged for page in pages.values())
    is_improvable = any(page.image.improvable for page in pages.values())
    if is_damaged or is_improvable or not is_whole:
        plan.uploads.append(entry)
    if not is_whole:
        plan.outcomes[entry.id] = "changed" if pages else "added"
    elif entry.id in plan.former_ids:
        plan.outcomes[entry.id] = "moved"
    else:
        plan.outcomes[entry.id] = "repaired" if is_damaged else "changed" if is_edited or is_improvable else "skipped"


def _same(stored: object, wanted: object) -> bool:
    return stored == wanted and type(stored) is type(wanted)  # 1, 1.0 and True are three values


def _refuse_overwriting(foreign: Sequence[StoredImage]) -> None:
    if not foreign:
        return
    first = foreign[0]
    others = f" (and {plural(len(foreign) - 1, 'more id')})" if len(foreign) > 1 else ""
    owner, remedy = "an image that was added directly", ""
    if first.origin.source:
        owner, remedy = f"an image from {first.origin.source}", ", or --moved-from if that source has moved here"
    raise AlreadyExistsError(
        f"the id {first.id}{others} belongs to {owner}, so nothing was changed; use --prefix NAME to keep both{remedy}"
    )


def _refuse_mass_removal(gone: Sequence[str], known: int, listing: Listing) -> None:
    """An unmounted drive looks just like a folder whose files were all deleted."""
    empty_folders = tuple(listing.empty_folders)
    in_empty_folders = sum(file.startswith(empty_folders) for file in gone)
    if (gone and len(gone) == known) or len(gone) > max(_FEW, known / 2) or in_empty_folders > _FEW:
        raise PreconditionError(
            f"{len(gone):,} of the {plural(known, 'file')} indexed from {listing.source} cannot be found, such as "
            f"{gone[0]}, so nothing was changed; check that the drive is mounted and --prefix is as before, "
            "or remove them with --allow-removal"
        )
