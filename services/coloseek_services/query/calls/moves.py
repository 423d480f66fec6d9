"""Giving images other ids, and removing them while keeping what callers gave them. Nothing is extracted again."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection

from coloseek.errors import AlreadyExistsError, ColoSeekError, DataLossError, InvalidInputError, PreconditionError
from coloseek_services.catalog import collections, images, listing, models, removals, segments, vectors
from coloseek_services.catalog.collections import Collection, shard_of
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.tables import State
from coloseek_services.query.calls import annotations
from coloseek_services.store.storage import Storage
from coloseek_services.store.transfer import Copier

Histories = Mapping[str, Sequence[Write]]
Moves = Mapping[str, str]  # new ids, by the old


@dataclass(frozen=True, slots=True)
class Rows:
    """New segments with copies of the index's rows, for the images whose new ids belong to other shards."""

    model_id: int = 0
    new_ids: Mapping[int, str] = field(default_factory=dict)  # by version
    files: Mapping[str, Sequence[int]] = field(default_factory=dict)  # each with the versions in its rows


def copy_rows(storage: Storage, collection_id: int, moves: Moves) -> Rows:
    """Comes before the transaction, which must not wait for files."""
    with storage.catalog.read() as db:
        shards = collections.get(db, collection_id).shards
        new_ids = _changing_shard(listing.histories(db, collection_id, moves), moves, shards)
        if not new_ids or not (serving := models.of(db, collection_id)[0]).recipe.is_current:
            return Rows()
        places = segments.places(db, serving.id, new_ids)
    with suppress(DataLossError, PreconditionError):  # an index that cannot be read is made from the working copies
        copier = Copier(storage, collection_id, storage, collection_id)
        return Rows(serving.id, new_ids, copier.copy_rows(serving, places, new_ids, shards))
    return Rows()


def refusals(histories: Histories, moves: Moves) -> dict[str, ColoSeekError]:
    """The moves that cannot be made, by the old id. `histories` has the old and the new ids."""
    wanted = Counter(moves.values())
    refused: dict[str, ColoSeekError] = {
        old: InvalidInputError(f"several images are to get the id {new!r}")
        for old, new in moves.items()
        if wanted[new] > 1
    }

    def is_blocked(old: str, new: str) -> bool:
        stays = new in histories and (new not in moves or new in refused)
        source = histories[old][-1].source
        return stays and not (source and source == histories[new][-1].source)

    while blocked := [old for old, new in moves.items() if old not in refused and is_blocked(old, new)]:
        refused |= {old: AlreadyExistsError(f"the id {moves[old]!r} belongs to another image") for old in blocked}
    return refused


def move(db: Connection, collection: Collection, histories: Histories, moves: Moves, rows: Rows) -> None:
    remove_keeping(
        db, collection.id, [histories[new] for new in moves.values() if new in histories and new not in moves]
    )
    images.rename(db, collection, {write.version: new for old, new in moves.items() for write in histories[old]})
    if leaving := _changing_shard(histories, moves, collection.shards):
        is_current = models.of(db, collection.id)[0].id == rows.model_id
        copied = {version for version, new in leaving.items() if is_current and rows.new_ids.get(version) == new}
        images.requeue(db, leaving.keys() - copied)
        segments.unplace(db, copied)
        for file, versions in rows.files.items():
            segments.add(db, rows.model_id, file, versions, copied)


def remove_keeping(db: Connection, collection_id: int, histories: Iterable[Sequence[Write]]) -> None:
    histories = list(histories)
    given = vectors.find(db, vectors.WRITES, [listing.kept(history).version for history in histories]).values()
    left = ((annotations.removal_of(it, bool(named)), named) for it, named in zip(histories, given, strict=True))
    removals.keep(db, collection_id, [(removal, named) for removal, named in left if removal])
    images.remove(db, [write.version for history in histories for write in history])


def _changing_shard(histories: Histories, moves: Moves, shards: int) -> dict[int, str]:
    """The new ids of the live writes among them, by version."""
    return {
        write.version: new
        for old, new in moves.items()
        for write in histories.get(old, ())
        if write.state == State.LIVE and shard_of(old, shards) != shard_of(new, shards)
    }
