"""Times the catalog's frequent transactions as a collection grows. Its rows are synthetic, and name no real files."""

import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import URL, Connection

from coloseek_engine.recipe import Recipe
from coloseek_services.catalog import collections, dialects, files, images, ingest, listing, models
from coloseek_services.catalog.database import Catalog
from coloseek_services.catalog.state import read_state
from coloseek_services.catalog.tables import State
from coloseek_services.runtime.records import Blob
from coloseek_services.scheduler.plan import plan
from coloseek_services.store import cleanup
from deploy.servers import Postgres

SIZES = (2_000, 100_000)


def new_file(db: Connection, key: int, size: int = 1) -> str:
    files.reserve(db, key, {(name := uuid.uuid4().hex): size})
    return name


def new_blobs(db: Connection, key: int, count: int) -> list[Blob]:
    names = [new_file(db, key, 32) for _ in range(0, count, 32)]
    return [Blob(names[number // 32], number % 32, 1) for number in range(count)]


def ingest_images(db: Connection, key: int, count: int) -> list[int]:
    """All that the catalog does for new images, from upload to searchable."""
    uploads = [images.Upload(uuid.uuid4().hex, blob, blob.length, 0, b"", "", "") for blob in new_blobs(db, key, count)]
    versions = images.add(db, key, uploads)
    stored = zip(versions, new_blobs(db, key, count), new_blobs(db, key, count), strict=True)
    ingest.record_extracted(
        db, {version: ingest.Extracted(1, 1, None, copy, windows) for version, copy, windows in stored}
    )
    ingest.publish(db, key, versions, {models.of(db, key)[0].id: new_file(db, key)})
    return versions


WORK: dict[str, Callable[[Connection, int], object]] = {
    "plan": lambda db, key: plan(read_state(db, key)),
    "status": lambda db, key: (read_state(db, key), listing.count_failed(db, key)),
    "sweep": lambda db, key: cleanup.is_cleaning_due(db, 60),
    "list 100": lambda db, key: listing.histories(db, key, listing.page_of_ids(db, key, "8", 100, [*State], None)),
    "add to delete": lambda db, key: images.remove(db, ingest_images(db, key, 1)),
}


def measure(url: URL) -> None:
    catalog, count = Catalog(url), 0
    catalog.migrate()
    with catalog.write() as db:
        key = collections.create(db, "default").id
        models.install(db, key, new_file(db, key), Recipe.current(), models.Training(200, 200, 0, 0, 200))
    for size in SIZES:
        while count < size:
            with catalog.write() as db:
                count += len(ingest_images(db, key, min(4_000, size - count)))
            with catalog.write() as db:
                files.forget(db, files.condemn(db, time.time(), 1_000))
        medians = [f"{name} {median_ms(catalog, key, work):.2f}" for name, work in WORK.items()]
        print(f"{url.get_backend_name():10} {size:7,} images, ms: {', '.join(medians)}", flush=True)
    catalog.close()


def median_ms(catalog: Catalog, key: int, work: Callable[[Connection, int], object]) -> float:
    seconds = []
    for _ in range(21):
        with catalog.write() as db:
            start = time.perf_counter()
            work(db, key)
            seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(dialects.file_url(Path(folder) / "catalog.sqlite"))
        with Postgres(Path(folder), sync=False) as postgres:
            measure(dialects.parse_url(postgres.url()))
