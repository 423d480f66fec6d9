"""What Prometheus is told about the stored data, summed over all collections."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import Metric
from sqlalchemy import Connection, func, select

from coloseek.errors import DataLossError
from coloseek_services.catalog import collections
from coloseek_services.catalog.state import count_images, read_backlogs, read_indexes
from coloseek_services.catalog.tables import State, files, images, problems
from coloseek_services.runtime import metrics
from coloseek_services.runtime.metrics import gauge, gauge_by
from coloseek_services.store.storage import Storage

_ABSENT_FILE = "00.probe"


def watch_storage(storage: Storage) -> None:
    def read_catalog() -> list[Metric]:
        with storage.catalog.read() as db:
            keys = [collection.id for collection in collections.list_all(db)]
            return [*_images_and_indexes(db, keys), *_totals(db, keys)]

    def probe_files() -> list[Metric]:
        with suppress(DataLossError):  # a store that says the file is missing has answered
            storage.store.read(_ABSENT_FILE, 0, 1)
        return []

    metrics.watch("catalog", read_catalog)
    metrics.watch("files", probe_files)


def _images_and_indexes(db: Connection, keys: list[int]) -> Iterator[Metric]:
    counts = Counter(live=0, uploaded=0, extracted=0)
    oldest = (now := time.time())
    segments, rebuilding = [], 0
    for key in keys:
        uploaded, extracted = read_backlogs(db, key)
        indexes = read_indexes(db, key)
        counts.update(live=count_images(db, key, indexes), uploaded=uploaded.count, extracted=extracted.count)
        oldest = min(oldest, uploaded.since, extracted.since)
        segments += indexes[0].segments if indexes else []
        rebuilding += len(indexes) > 1
    counts["failed"] = db.execute(
        select(func.count()).where(images.c.collection_id.in_(keys), images.c.state == State.FAILED)
    ).scalar_one()
    yield gauge_by("state", "coloseek_stored_images", "Images that are uploaded, extracted, live or failed.", counts)
    yield gauge("coloseek_oldest_pending_seconds", "The longest that a write has waited in its stage.", now - oldest)
    yield gauge("coloseek_segments", "Segments that serve searches.", len(segments))
    yield gauge("coloseek_segment_rows", "Their rows, live or dead.", sum(it.rows for it in segments))
    yield gauge("coloseek_index_bytes", "Their bytes.", sum(it.size for it in segments))
    yield gauge("coloseek_rebuilding_collections", "Collections whose new model is catching up.", rebuilding)


def _totals(db: Connection, keys: list[int]) -> Iterator[Metric]:
    size, used = (int(total or 0) for total in db.execute(select(*map(func.sum, (files.c.size, files.c.used)))).one())
    buried = db.execute(select(func.count()).select_from(problems)).scalar_one()
    yield gauge("coloseek_collections", "Collections.", len(keys))
    yield gauge_by("state", "coloseek_stored_bytes", "Bytes in the file store.", {"used": used, "dead": size - used})
    yield gauge("coloseek_buried_jobs", "Jobs that failed five times and have not succeeded since.", buried)
