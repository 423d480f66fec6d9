"""An S3 prefix as a source, reached with the usual AWS_* variables. An image's id is its key below the prefix."""

import os
from functools import partial

from obstore.exceptions import BaseError
from obstore.store import S3Store

from coloseek.errors import UnavailableError, UnreadableImageError
from coloseek.limits import check_image_bytes
from coloseek_services.cli.importing.listing import Entry, Listing, folder_metadata, is_passed_over
from coloseek_services.runtime.bucket import cause_of

_PARALLEL_READS = 8  # a request's latency is several times what indexing its image takes


def list_bucket(listing: Listing) -> None:
    bucket, _, prefix = listing.source.removeprefix("s3://").partition("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
    listing.parallel_reads = _PARALLEL_READS
    try:
        store = S3Store(
            bucket,
            prefix=prefix or None,
            client_options={"allow_http": endpoint.startswith("http://")},
            retry_config={"max_retries": 4},
        )
        objects = [found for page in store.list(chunk_size=1000) for found in page]
    except (BaseError, OSError, ValueError) as error:
        raise UnavailableError(f"cannot list {listing.source}: {cause_of(error)}") from None
    folders = {found["path"].rpartition("/")[0] for found in objects}
    for found in objects:
        key, size = found["path"], found["size"]
        is_folder_marker = not size and (not key or key in folders)
        if is_folder_marker or any(map(is_passed_over, key.split("/"))):
            continue
        image_id, read = listing.prefix + key, partial(_read, store, key, size)
        stamp = found["e_tag"] or str(found["last_modified"].timestamp())
        try:
            listing.offer(Entry(image_id, size, stamp, read, folder_metadata(image_id)), read)
        except UnreadableImageError as error:
            listing.unreadable[image_id] = str(error)


def _read(store: S3Store, key: str, size: int, head: int | None = None) -> bytes:
    check_image_bytes(head or size)
    try:
        return bytes(store.get_range(key, start=0, end=min(head, size)) if head else store.get(key).bytes())
    except (BaseError, OSError) as error:
        raise UnreadableImageError(f"cannot be read: {cause_of(error)}") from None
