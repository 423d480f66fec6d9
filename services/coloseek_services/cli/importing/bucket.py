"""An S3 prefix as a source. An image's id is its key below the prefix.

Users' keys may hold anything, such as // or a tab. obstore takes keys for paths and refuses those, so this is botocore.
"""

import os
from functools import partial
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from coloseek.errors import UnavailableError, UnreadableImageError
from coloseek.limits import check_image_bytes
from coloseek_services.cli.importing.listing import Entry, Listing, folder_metadata, is_passed_over
from coloseek_services.runtime.bucket import cause_of, endpoint

_PARALLEL_READS = 8  # a request's latency is several times what indexing its image takes
_FAULTS = (BotoCoreError, ClientError, OSError, ValueError)


def list_bucket(listing: Listing) -> None:
    bucket, _, prefix = listing.source.removeprefix("s3://").partition("/")
    prefix = f"{prefix.rstrip('/')}/".lstrip("/")
    listing.parallel_reads = _PARALLEL_READS
    try:
        client = _connect()
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        objects = [found for page in pages for found in page.get("Contents", ())]
    except _FAULTS as error:
        raise UnavailableError(f"cannot list {listing.source}: {cause_of(error)}") from None
    folders = {found["Key"].rpartition("/")[0] for found in objects}
    for found in objects:
        key, size = found["Key"], found["Size"]
        is_folder_marker = not size and (key.endswith("/") or key in folders)
        if is_folder_marker or any(map(is_passed_over, key.removeprefix(prefix).split("/"))):
            continue
        image_id = listing.prefix + key.removeprefix(prefix)
        read = partial(_read, client, bucket, key, size)
        stamp = found.get("ETag") or str(found["LastModified"].timestamp())
        try:
            listing.offer(Entry(image_id, size, stamp, read, folder_metadata(image_id), f"s3://{bucket}/{key}"), read)
        except UnreadableImageError as error:
            listing.unreadable[image_id] = str(error)


def _connect() -> Any:
    """With the variables that the server's own bucket is reached by."""
    is_public = os.environ.get("AWS_SKIP_SIGNATURE", "").lower() in ("1", "true")
    signing: Any = botocore.UNSIGNED if is_public else None
    config = Config(connect_timeout=5, retries={"mode": "standard"}, signature_version=signing)
    session = botocore.session.get_session()
    return session.create_client("s3", os.environ.get("AWS_REGION"), endpoint_url=endpoint() or None, config=config)


def _read(client: Any, bucket: str, key: str, size: int, head: int | None = None) -> bytes:
    check_image_bytes(head or size)
    part = {"Range": f"bytes=0-{head - 1}"} if head else {}
    try:
        return bytes(client.get_object(Bucket=bucket, Key=key, **part)["Body"].read()) if size else b""
    except _FAULTS as error:
        raise UnreadableImageError(f"cannot be read: {cause_of(error)}") from None
