"""Reading stored files to check them against their checksums."""

from dataclasses import dataclass

from coloseek.errors import DataLossError
from coloseek_services.catalog import blobs, listing
from coloseek_services.runtime.records import Blob, unframe
from coloseek_services.store.storage import Storage


@dataclass(frozen=True, slots=True)
class Damage:
    file: str
    cause: str
    image_ids: list[str]  # empty if it can be made again from the working copies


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
