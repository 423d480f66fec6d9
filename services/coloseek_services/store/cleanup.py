"""Giving back disk space: removing files that nothing names, and rewriting those that are mostly dead."""

import logging
import time

from sqlalchemy import Connection

from coloseek.errors import DataLossError
from coloseek_services.catalog import blobs, collections, files, receipts
from coloseek_services.catalog.collections import DroppedError
from coloseek_services.runtime.worker import Stopping
from coloseek_services.store.storage import Storage

MIN_USED_SHARE = 0.5
_FILES_PER_TRANSACTION = 1_000
_log = logging.getLogger(__name__)


def is_cleaning_due(db: Connection, grace: float) -> bool:
    since = time.time() - grace
    has_waste = files.unnamed(db, since, 1) or files.sparse(db, since, MIN_USED_SHARE)
    return bool(has_waste or collections.retired(db, since) or receipts.are_overdue(db))


def clean(storage: Storage, grace: float, stopping: Stopping) -> None:
    with storage.catalog.write() as db:
        for collection_id in collections.retired(db, time.time() - grace):
            collections.drop(db, collection_id)
    remove_unnamed(storage, grace)
    with storage.catalog.write() as db:
        receipts.expire(db)
    repack(storage, time.time() - grace, MIN_USED_SHARE, stopping)


def remove_unnamed(storage: Storage, grace: float) -> None:
    since = time.time() - grace
    while True:
        with storage.catalog.write() as db:
            names = files.condemn(db, since, _FILES_PER_TRANSACTION)
        if not names:
            return
        for name in names:
            storage.store.delete(name)
        with storage.catalog.write() as db:
            files.forget(db, names)


def repack(storage: Storage, since: float, share: float, stopping: Stopping, collection_id: int | None = None) -> None:
    """Copies what is alive out of files of which less than a share has been in use since that time."""
    with storage.catalog.read() as db:
        sparse = files.sparse(db, since, share, collection_id)
    for file, owner in sparse:
        stopping.check()
        try:
            _repack_file(storage, owner, file)
        except (DataLossError, DroppedError) as error:  # a damaged file is left for `verify` to report
            _log.warning("not repacking %s: %s", file, error)
            with storage.catalog.write() as db:
                files.touch(db, file)


def _repack_file(storage: Storage, collection_id: int, file: str) -> None:
    with storage.catalog.read() as db:
        old = blobs.in_file(db, file)
    kind = file.partition(".")[2]
    if new := storage.save(collection_id, {kind: storage.read_all(old)})[kind]:
        with storage.catalog.write() as db:
            collections.lock(db, collection_id)
            blobs.move(db, dict(zip(old, new, strict=True)))
