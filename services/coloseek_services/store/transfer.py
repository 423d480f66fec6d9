"""Filling a copy from its original, in the same catalog or another: the model, the writes, and their rows of the index.

No image is extracted again, so scores stay the same. A step may be repeated, or run by two workers at once: it makes
the copy's writes under some ids those that the original has when the step commits. An outdated model is
copied without its rows, and the copy is upgraded once it is whole.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, groupby

import numpy as np
from sqlalchemy import Connection
from xxhash import xxh32_hexdigest

from coloseek.errors import AlreadyExistsError, DataLossError, NotFoundError, PreconditionError
from coloseek.limits import MIB
from coloseek_engine.arrays import pack
from coloseek_engine.segment import Segment, merge_segments
from coloseek_services.catalog import (
    blobs,
    collections,
    images,
    listing,
    models,
    removals,
    segments,
    successors,
    vectors,
)
from coloseek_services.catalog.collections import shard_of
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.models import ModelEntry
from coloseek_services.catalog.state import read_state
from coloseek_services.catalog.tables import Content, State
from coloseek_services.runtime.records import Blob
from coloseek_services.store.loading import load_model, load_segment
from coloseek_services.store.storage import Storage

STEP = 1_024  # ordinary photos
ALL_VERSIONS = 2**62
_FILE_BYTES = 16 * MIB
_KINDS = {Content.UPLOAD: "uploads", Content.WORKING_COPY: "copies"}  # windows are made again
Histories = dict[str, list[Write]]
Progress = Callable[[int, int], None]  # writes done, and in all


class OtherModelError(PreconditionError):
    """The original has swapped its model since the copy took it."""


@dataclass(frozen=True, slots=True)
class Copier:
    source: Storage
    original_id: int
    target: Storage
    copy_id: int
    _open: dict[str, Segment] = field(default_factory=dict)

    def copy_next(self) -> int:
        """One step through the original, oldest write first. Returns how many it took, and 0 once it is through."""
        with self.target.catalog.read() as db:
            copy = collections.get(db, self.copy_id)
        with self.source.catalog.read() as db:
            found = (
                listing.versions_in_state(db, self.original_id, state, STEP + 1, copy.copied_version + 1)
                for state in State
            )
            ahead = sorted(chain.from_iterable(found))
            writes = listing.writes(db, listing.within(db, ahead, STEP))
        self.copy({write.image_id for write in writes})
        reached = writes[-1].version if len(writes) < len(ahead) else ALL_VERSIONS
        with self.target.catalog.write() as db:
            furthest = max(reached, successors.lock(db, self.copy_id).copied_version)
            collections.change(db, self.copy_id, copied_version=furthest)
        return len(writes)

    def copy(self, image_ids: Collection[str]) -> None:
        """An id that is written again meanwhile is passed over. That write has noted it as changed."""
        with self.target.catalog.read() as db:
            shards = collections.get(db, self.copy_id).shards
            present = listing.histories(db, self.copy_id, image_ids)
        with self.source.catalog.read() as db:
            histories = listing.histories(db, self.original_id, image_ids)
            lacking = [it for key, it in histories.items() if _identity(it) != _identity(present.get(key, []))]
            ids = {write.version: write.image_id for history in lacking for write in history}
            stored = {content: blobs.find(db, ids, content) for content in _KINDS}
            serving = next(iter(models.of(db, self.original_id)), None)
            places = segments.places(db, serving.id, ids) if serving and not serving.recipe.is_outdated else []
        model_id = self._copy_model(serving) if serving else 0
        saved = {content: dict(self._copy_blobs(content, found, ids)) for content, found in stored.items()}
        files = self.copy_rows(serving, places, ids, shards) if serving else {}
        self._commit(image_ids, {history[0].image_id: history for history in lacking}, saved, model_id, files)

    def copy_rows(
        self, serving: ModelEntry, places: Sequence[segments.Place], ids: Mapping[int, str], shards: int
    ) -> dict[str, list[int]]:
        """A new segment file, with the versions in its rows, for each shard that these versions' ids belong to."""
        by_shard: dict[int, list[segments.Place]] = {}
        for place in places:
            by_shard.setdefault(shard_of(ids[place.version], shards), []).append(place)
        for file in self._open.keys() - {place.file for place in places}:
            del self._open[file]
        return {self._merge_rows(serving, it): [place.version for place in it] for it in by_shard.values()}

    def _commit(
        self,
        image_ids: Collection[str],
        prepared: Histories,
        saved: Mapping[Content, Mapping[int, Blob]],
        model_id: int,
        files: Mapping[str, Sequence[int]],
    ) -> None:
        with self.target.catalog.write() as db:
            copy = successors.lock(db, self.copy_id)
            with self.source.catalog.read() as source:  # after the lock, so that no step undoes a later one
                now = listing.histories(source, self.original_id, image_ids)
                given = vectors.find(source, vectors.WRITES, [it.version for it in chain(*now.values())])
            present = listing.histories(db, copy.id, image_ids)
            stale = []
            edited = []
            fresh = []
            twins: dict[int, int] = {}
            for key in image_ids:
                wanted, there = now.get(key, []), present.get(key, [])
                ready = {write.version: write for write in prepared.get(key, [])}
                if _identity(wanted) == _identity(there):
                    pairs = list(zip(there, wanted, strict=True))
                    twins |= {model.version: old.version for old, model in pairs}
                    edited += [new for old, model in pairs if (new := images.edited_like(old, model)) != old]
                elif all(write.version in ready for write in wanted):
                    stale += [write.version for write in there]
                    fresh += [images.edited_like(ready[write.version], write) for write in wanted]
            images.remove(db, stale)
            images.rewrite(db, edited)
            fresh.sort(key=lambda write: write.version)
            versions = images.adopt(db, copy, fresh)
            images.set_vectors(db, {new: given[old] for old, new in (twins | versions).items()})
            for content, found in saved.items():
                blobs.attach(db, content, {versions[old]: blob for old, blob in found.items() if old in versions})
            live = set(versions.values())
            for file, rows in files.items():
                segments.add(db, model_id, file, [versions.get(old, 0) for old in rows], live)
            collections.advance(db, copy.id)

    def _copy_model(self, serving: ModelEntry) -> int:
        content = self.source.map(serving.file)
        with self.target.catalog.read() as db:
            entries = models.of(db, self.copy_id)
        if not entries:
            file = self.target.save_one(self.copy_id, "model", content)
            with self.target.catalog.write() as db:
                successors.lock(db, self.copy_id)
                if not models.of(db, self.copy_id):
                    models.install(db, self.copy_id, file, serving.recipe, serving.training)
                entries = models.of(db, self.copy_id)
        if bytes(self.target.map(entries[0].file)) != bytes(content):
            raise OtherModelError("the collection's model changed while it was being copied")
        return entries[0].id

    def _copy_blobs(
        self, content: Content, found: Mapping[int, Blob], ids: Mapping[int, str]
    ) -> Iterator[tuple[int, Blob]]:
        users: dict[Blob, list[int]] = {}  # the pages of a file share its upload
        for version in sorted(found, key=lambda version: (found[version].file, found[version].offset)):
            users.setdefault(found[version], []).append(version)
        batch: dict[Blob, memoryview] = {}
        size = 0
        for blob, payload in zip(users, self.source.read_each(users), strict=True):
            if isinstance(payload, DataLossError):
                raise DataLossError(f"{payload}: run `coloseek verify`, and index or add {ids[users[blob][0]]!r} again")
            batch[blob], size = payload, size + len(payload)
            if size >= _FILE_BYTES or blob == next(reversed(users)):
                kind = _KINDS[content]
                moves = zip(batch, self.target.save(self.copy_id, {kind: list(batch.values())})[kind], strict=True)
                yield from ((version, new) for old, new in moves for version in users[old])
                batch, size = {}, 0

    def _merge_rows(self, serving: ModelEntry, places: Sequence[segments.Place]) -> str:
        parts = []
        for (file, rows), chosen in groupby(places, lambda place: (place.file, place.rows)):
            if file not in self._open:
                self._open[file] = load_segment(self.source, file)
            parts.append((self._open[file], np.isin(np.arange(rows), [place.row for place in chosen])))
        merged = merge_segments(load_model(self.source, serving.file), parts)
        return self.target.save_one(self.copy_id, "segment", pack(merged))


def _identity(history: Sequence[Write]) -> list[tuple[float, bool]]:
    """What a write shares with its copy, however far either has come."""
    return [(write.added_at, write.state == State.FAILED) for write in history]


def move(source: Storage, original_id: int, target: Storage, name: str, shards: int, show: Progress) -> bool:
    """Copies a collection, which must not change meanwhile, to other storage. False if that was done before.

    It gets its name only when whole, and a repeat goes on from the last.
    """
    with source.catalog.read() as db:
        state = read_state(db, original_id)
        original = state.collection
        its_models = models.of(db, original_id)
        its_aliases = collections.aliases_of(db, original_id) if name == original.name else []
        removed = removals.page(db, original_id, 0, ALL_VERSIONS)
        their_vectors = vectors.find(db, vectors.REMOVALS, removed)
        total = state.images + state.pending + listing.count_failed(db, original_id)
    with target.catalog.write() as db:
        collections.lock_names(db)
        if (there := _named(db, name)) and there.created_at == original.created_at:
            return False
        _require_free(db, [name, *its_aliases])
        copy = _unfinished_copy(db, original, name, shards)
    copier = Copier(source, original_id, target, copy.id)
    done = 0
    while step := copier.copy_next():
        show(done := done + step, total)
    with target.catalog.write() as db:
        collections.lock_names(db)
        _require_free(db, [name, *its_aliases])
        removals.keep(db, copy.id, [(it, their_vectors[number]) for number, it in removed.items()])
        successors.finish(db, copy.id, original, its_models, name)
        for alias in its_aliases:
            collections.point_alias(db, alias, copy.id)
    return True


def _unfinished_copy(
    db: Connection, original: collections.Collection, name: str, shards: int
) -> collections.Collection:
    """Its name tells which state of the original it is a copy of. Copies of earlier states are dropped."""
    prefix = f"{name[:32]}.arriving-{xxh32_hexdigest(name.encode())}-"
    draft = prefix + xxh32_hexdigest(repr((original, shards)).encode())
    for other in collections.list_all(db):
        if other.is_copy and other.name.startswith(prefix) and other.name != draft:
            collections.drop(db, other.id)
    return _named(db, draft) or successors.create(db, original, draft, shards)


def _named(db: Connection, name: str) -> collections.Collection | None:
    with suppress(NotFoundError):
        return collections.find(db, name)
    return None


def _require_free(db: Connection, names: list[str]) -> None:
    for name in names:
        if _named(db, name):
            raise AlreadyExistsError(f"another collection is called {name!r} there: drop it, or use --as NAME")
