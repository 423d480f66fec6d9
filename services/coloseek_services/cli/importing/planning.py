"""The difference between a source and what the collection holds of it, and the guards against doing harm."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from coloseek.errors import AlreadyExistsError, InvalidInputError, NotFoundError, PreconditionError
from coloseek.types.files import page_id
from coloseek.types.values import ImageUpdate, Origin, StoredImage
from coloseek_services.cli.importing.fingerprint import Fingerprint, content_digest, parse_fingerprint
from coloseek_services.cli.importing.listing import Entry, Listing
from coloseek_services.cli.render.output import plural

_FEW = 10  # so many images may vanish without suspicion, as long as some remain


@dataclass
class Plan:
    """Ids are those of files, except in `updates` and `removed`, where each page has its own."""

    listing: Listing
    stored: dict[str, list[StoredImage]]  # the images from this source, by the id of their file
    takes_over: bool  # from the source's old place
    uploads: list[Entry] = field(default_factory=list)
    updates: list[ImageUpdate] = field(default_factory=list)
    relabeled: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def make_plan(
    listing: Listing, images: Iterable[StoredImage], moved_from: str | None = None, allow_removal: bool = False
) -> Plan:
    plan = Plan(listing, {}, takes_over=moved_from is not None, failed=dict(listing.unreadable))
    foreign = []
    for image in images:
        if image.origin.source in (listing.source, moved_from):
            plan.stored.setdefault(_file_id(image), []).append(image)
        elif image.id in listing.entries:
            foreign.append(image)
    _refuse_overwriting(foreign)
    if not (listing.entries or listing.unreadable or plan.stored):
        raise NotFoundError(f"{listing.source} holds no images")

    gone = [file for file in plan.stored if file not in listing.entries and not _is_out_of_sight(file, listing)]
    if not allow_removal:
        _refuse_mass_removal(gone, plan)
    plan.removed = [image.id for file in gone for image in plan.stored[file] if image.id not in listing.entries]
    for entry in listing.entries.values():
        try:
            _plan_file(plan, entry)
        except InvalidInputError as error:
            plan.failed[entry.id] = str(error)
    return plan


def _file_id(image: StoredImage) -> str:
    """The inverse of `page_id`, which leaves alone a file that is really called "x#2"."""
    file, _, number = image.id.rpartition("#")
    recorded = parse_fingerprint(image.origin.fingerprint) if file and number.isdecimal() else None
    return file if recorded and 1 < int(number) <= recorded.pages else image.id


def _is_out_of_sight(file: str, listing: Listing) -> bool:
    """A file that cannot be read, or lies in a folder that cannot, may well still be there."""
    while file and file not in listing.unreadable:
        file = file.rpartition("/")[0]
    return bool(file)


def _plan_file(plan: Plan, entry: Entry) -> None:
    pages = plan.stored.get(entry.id, [])
    recorded = _complete_record(entry.id, pages)
    if not recorded or recorded.size != entry.size:
        plan.uploads.append(entry)
        return
    if recorded.stamp != entry.stamp and recorded.digest != content_digest(entry.read()):
        plan.uploads.append(entry)
        return
    origin = Origin(plan.listing.source, str(recorded._replace(stamp=entry.stamp)))
    relabeled = False
    for page in pages:
        changes = {key: value for key, value in entry.metadata.items() if not _same(page.metadata.get(key), value)}
        if changes or page.origin != origin:
            plan.updates.append(ImageUpdate(page.id, changes, origin))
        relabeled |= bool(changes)
    (plan.relabeled if relabeled else plan.skipped).append(entry.id)


def _complete_record(file: str, pages: Sequence[StoredImage]) -> Fingerprint | None:
    """What the file was like when it was stored; None if it was not, or an interruption left it half done."""
    recorded = parse_fingerprint(pages[0].origin.fingerprint) if pages else None
    if not recorded or any(page.origin.fingerprint != pages[0].origin.fingerprint for page in pages):
        return None
    expected = {page_id(file, number) for number in range(1, recorded.pages + 1)}
    return recorded if {page.id for page in pages} == expected else None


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


def _refuse_mass_removal(gone: Sequence[str], plan: Plan) -> None:
    """An unmounted drive looks just like a folder whose files were all deleted."""
    listing, known = plan.listing, len(plan.stored)
    empty_folders = tuple(listing.empty_folders)
    in_empty_folders = sum(file.startswith(empty_folders) for file in gone)
    if (gone and len(gone) == known) or len(gone) > max(_FEW, known / 2) or in_empty_folders > _FEW:
        raise PreconditionError(
            f"{len(gone):,} of the {plural(known, 'file')} indexed from {listing.source} cannot be found, such as "
            f"{gone[0]}, so nothing was changed; check that the drive is mounted and --prefix is as before, "
            "or remove them with --allow-removal"
        )
