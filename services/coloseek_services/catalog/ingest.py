"""A write's way from upload to searchable. Each step passes over writes that have moved on or gone."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, update

from coloseek.errors import ColoSeekError
from coloseek_engine.imaging.decode import working_size
from coloseek_services.catalog import blobs, collections, images, listing, models, segments, successors, tables
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.tables import Content, State
from coloseek_services.runtime.records import Blob

DECODER = 2  # raised when the same file would give a better working copy
_ORDINARY_PIXELS = 640 * 480
_UPDATE_ONE = update(tables.images).where(tables.images.c.version == bindparam("key"))
_UPDATE_MANY = update(tables.images).where(among(tables.images.c.version, "versions"))


@dataclass(frozen=True, slots=True)
class Extracted:
    width: int
    height: int
    detail: int | None
    working_copy: Blob
    windows: Blob

    @property
    def columns(self) -> dict[str, int]:
        size = working_size(self.width, self.height, self.detail)
        copy = {"copy_side": max(size), "weight": max(1, round(math.prod(size) / _ORDINARY_PIXELS))}
        return {"width": self.width, "height": self.height, "decoder": DECODER, **copy}


def is_improvable(write: listing.Write, detail: int | None) -> bool:
    """Whether its original would give another working copy today."""
    if write.state == State.FAILED or not write.width:
        return False
    side = min(write.copy_side, max(write.width, write.height))
    if side != max(working_size(write.width, write.height, detail)):
        return True
    return write.decoder < DECODER  # the first lost transparency, and misread some samples, frames and color tags


def record_originals(db: Connection, versions: Collection[int]) -> None:
    """Their working copies are the users' own JPEGs, which today's decoder would keep too."""
    db.execute(_UPDATE_MANY, {"versions": versions, "decoder": DECODER})


def set_attempts(db: Connection, versions: Collection[int], attempts: int) -> None:
    db.execute(_UPDATE_MANY, {"versions": versions, "attempts": attempts})


def record_extracted(db: Connection, results: Mapping[int, Extracted]) -> int:
    """Trades uploads for working copies and windows. Returns how many."""
    fresh = {w.version: results[w.version] for w in listing.writes(db, results) if w.state == State.UPLOADED}
    if fresh:
        common = {"state": State.EXTRACTED, "changed_at": time.time()}
        db.execute(_UPDATE_ONE, [{"key": v, **it.columns, **common} for v, it in fresh.items()])
        blobs.attach(db, Content.WORKING_COPY, {version: it.working_copy for version, it in fresh.items()})
        blobs.attach(db, Content.WINDOWS, {version: it.windows for version, it in fresh.items()})
        blobs.detach(db, fresh, Content.UPLOAD)
        images.rewrite(db, [write for write in listing.writes(db, fresh) if images.fitted(write) != write])
    return len(fresh)


def fail(db: Connection, collection_id: int, version: int, content: Content, blob: Blob, error: ColoSeekError) -> bool:
    """Records that a blob could not be used, unless the write no longer relies on it. Older writes stay."""
    if blobs.find(db, [version], content).get(version) != blob:
        return False
    [write] = listing.writes(db, [version])
    if listing.histories(db, collection_id, [write.image_id])[write.image_id][-1].version > version:
        images.remove(db, [version])
    else:
        successors.note_changes(db, [version])
        segments.unplace(db, [version])
        blobs.detach(db, [version], Content.WINDOWS)
        failure = {"failure_reason": error.reason, "failure_message": str(error).replace("\0", "")}
        db.execute(_UPDATE_ONE, {"key": version, "state": State.FAILED, **failure})
    if write.state == State.LIVE:
        collections.advance(db, collection_id)
    return True


def publish(db: Connection, collection_id: int, versions: Sequence[int], files_by_model: Mapping[int, str]) -> int:
    """Makes extracted writes live and forgets what they replace. Returns how many.

    Each file is a segment with these versions as its rows. One of them must be for the serving model, or else, if
    that is outdated, for the next.
    """
    usable = [model for model in models.of(db, collection_id) if not model.recipe.is_outdated]
    if not usable or usable[0].id not in files_by_model:
        return 0
    current = [model for model in usable if model.id in files_by_model]
    written = listing.writes(db, listing.of_one_shard(db, versions))
    newest = {w.image_id: w.version for w in written if w.state == State.EXTRACTED}
    if not newest:
        return 0
    histories = listing.histories(db, collection_id, newest).items()
    images.remove(db, [w.version for image_id, history in histories for w in history if w.version < newest[image_id]])
    live = set(newest.values())
    generation = collections.advance(db, collection_id)
    if collections.get(db, collection_id).is_copy:  # callers never see its generations
        generation = -1
    db.execute(_UPDATE_MANY, {"versions": live, "state": State.LIVE, "generation": generation})
    blobs.detach(db, live, Content.WINDOWS)
    for model in current:
        segments.add(db, model.id, files_by_model[model.id], versions, live)
    return len(live)
