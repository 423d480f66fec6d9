"""Moving a collection to another catalog and file store. The original stays as it is, and must not change meanwhile."""

from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection
from xxhash import xxh32_hexdigest

from coloseek.errors import AlreadyExistsError, NotFoundError
from coloseek_services.catalog import aliases, collections, listing, models
from coloseek_services.catalog import successors as copies
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.state import read_state
from coloseek_services.store.storage import Storage
from coloseek_services.store.transfer import Copier

Progress = Callable[[int, int], None]  # writes done, and in all


def move(source: Storage, original_id: int, target: Storage, name: str, shards: int, show: Progress) -> bool:
    """False if it had been moved before. It gets its name only when whole, and a repeat goes on from the last."""
    with source.catalog.read() as db:
        state = read_state(db, original_id)
        original, its_models = state.collection, models.of(db, original_id)
        its_aliases = aliases.of(db, original_id) if name == original.name else []
        total = state.images + state.pending + listing.count_failed(db, original_id)
    with target.catalog.write() as db:
        collections.lock_names(db)
        if (there := _named(db, name)) and there.created_at == original.created_at:
            return False
        _require_free(db, [name, *its_aliases])
        copy = _unfinished_copy(db, original, name, shards)
    copier, done = Copier(source, original_id, target, copy.id), 0
    while step := copier.copy_next():
        show(done := done + step, total)
    with target.catalog.write() as db:
        collections.lock_names(db)
        _require_free(db, [name, *its_aliases])
        copies.finish(db, copy.id, original, its_models, name)
        for alias in its_aliases:
            aliases.point(db, alias, copy.id)
    return True


def _unfinished_copy(db: Connection, original: Collection, name: str, shards: int) -> Collection:
    """Its name tells which state of the original it is a copy of. Copies of earlier states are dropped."""
    prefix = f"{name[:32]}.arriving-{xxh32_hexdigest(name.encode())}-"
    draft = prefix + xxh32_hexdigest(repr((original, shards)).encode())
    for other in collections.list_all(db):
        if other.is_copy and other.name.startswith(prefix) and other.name != draft:
            collections.drop(db, other.id)
    return _named(db, draft) or copies.create(db, original, draft, shards)


def _named(db: Connection, name: str) -> Collection | None:
    with suppress(NotFoundError):
        return collections.find(db, name)
    return None


def _require_free(db: Connection, names: list[str]) -> None:
    for name in names:
        if _named(db, name):
            raise AlreadyExistsError(f"another collection is called {name!r} there: drop it, or use --as NAME")
