"""Finding damage: stored files that are missing, or that do not match their checksums."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from coloseek.errors import DataLossError
from coloseek_services.catalog import blobs, collections, files, listing
from coloseek_services.runtime.records import Blob, unframe
from coloseek_services.store.storage import Storage

_PARALLEL_READS = 8  # a bucket's latency would add up


@dataclass(frozen=True, slots=True)
class Damage:
    file: str
    cause: str
    image_ids: list[str]  # empty if it can be made again from the working copies


def missing(storage: Storage, by_version: Mapping[int, Blob]) -> set[int]:
    """The versions whose files are gone or cut short. It reads one byte of each file."""

    def is_there(file: str) -> bool:
        with suppress(DataLossError):
            return bool(storage.store.read(file, ends[file] - 1, 1, patient=True))
        return False

    ends = dict(sorted((blob.file, blob.offset + blob.length) for blob in by_version.values()))
    with ThreadPoolExecutor(_PARALLEL_READS) as pool:
        whole = dict(zip(ends, pool.map(is_there, ends), strict=True))
    return {version for version, blob in by_version.items() if not whole[blob.file]}


def require_copies(storage: Storage, collection_name: str) -> None:
    """Refuses a rebuild that would leave out images which the present index still finds."""
    with storage.catalog.read() as db:
        collection = collections.find(db, collection_name)
        named = files.sizes(db, collection.id).keys()
    absent = named - set(storage.store.names())
    with storage.catalog.read() as db:
        lost = listing.without_copies(db, collection.id, absent)
    if lost:
        raise DataLossError(
            f"working copies are missing or damaged ({len(lost):,} in all, such as that of {lost[0]}), so a rebuild "
            "would drop those images. Run `coloseek index` on their source, add them again, or delete them"
        )


def check_file(storage: Storage, file: str, size: int) -> Damage | None:
    """Checks every record that the catalog names. Damage to a deleted image's record harms nobody."""
    with storage.catalog.read() as db:
        named = blobs.in_file(db, file) or [Blob(file, 0, size)]
        owners = listing.owners(db, file)
    causes = {}
    try:
        content = storage.store.map_original(file)
    except DataLossError as error:
        causes = {blob.offset: str(error) for blob in named}
    else:
        for blob in named:
            try:
                unframe(file, content[blob.offset : blob.offset + blob.length])
            except DataLossError as error:
                causes[blob.offset] = str(error)
    if not causes:
        return None
    return Damage(file, next(iter(causes.values())), sorted({owners[offset] for offset in causes if offset in owners}))
