"""Following one collection from generation to generation.

Remote files are fetched in the background. Meanwhile the segments that they replace stand in for them, with the
newest deletes and edits applied, so a merge or a rebuild holds up no search.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from coloseek.errors import OverloadedError, UnavailableError
from coloseek.limits import MIB
from coloseek_engine.channels.network.inference import load_network
from coloseek_engine.deadline import Deadline
from coloseek_services.query.snapshots.contents import Contents, ListedSegment, Notes, read_contents
from coloseek_services.query.snapshots.generation import Generation, OpenSegment
from coloseek_services.query.snapshots.groups import Group
from coloseek_services.query.snapshots.lookups import attempted, in_background
from coloseek_services.query.snapshots.vectors import moved_columns
from coloseek_services.store.loading import load_model, load_segment
from coloseek_services.store.storage import Storage

_PATIENCE_SECONDS = 5  # for a file with new images; after that searches go on without them
_RETRY_SECONDS, _RETRY_DAMAGED_SECONDS = 1, 60
_PASSING = (UnavailableError, OverloadedError)
_LARGE_BYTES = 16 * MIB
_large_fetches = threading.Semaphore(2)  # fresh segments are small, and pass them
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Fetch:
    outcome: Future[Any]
    began: float
    earlier_error: BaseException | None = None

    @property
    def error(self) -> BaseException | None:
        return self.outcome.exception() if self.outcome.done() else self.earlier_error

    @property
    def succeeded(self) -> bool:
        return self.outcome.done() and not self.error

    @property
    def is_due_again(self) -> bool:
        pause = _RETRY_SECONDS if isinstance(self.error, _PASSING) else _RETRY_DAMAGED_SECONDS
        return time.monotonic() > self.began + pause


class Follower:
    def __init__(self, storage: Storage, collection_id: int, group: Group) -> None:
        self.generation: Generation | None = None
        self.behind_since: float | None = None
        self.used_at = time.monotonic()
        self._storage, self._collection_id, self._group = storage, collection_id, group
        self._reading = threading.Lock()  # may be held for long, by a thread whose catalog has gone down
        self._changed = threading.Condition()
        self._contents: Contents | None = None
        self._fetches: dict[str, _Fetch] = {}
        self._lacking: list[str] = []  # files

    def has_read(self, number: int) -> bool:
        return self._contents is not None and self._contents.collection.generation >= number

    def is_settled(self, number: int) -> bool:
        return self.has_read(number) and not self._lacking

    @property
    def awaits_model(self) -> bool:
        return bool(self._contents and (self._contents.next_model_file or self._contents.refusal))

    def read(self, number: int, *, again: bool = False) -> None:
        """Reads the catalog, unless generation `number` has been read, and starts to fetch what is lacking."""
        if self.is_settled(number) and not again:
            return
        with self._reading:
            contents, remote = self._contents, self._storage.is_remote
            if contents is None or again or not self.has_read(number):
                with self._storage.catalog.read() as db:
                    contents = read_contents(db, self._collection_id, self._group, contents, copies=remote)
            with self._changed:
                is_new = not self.has_read(contents.collection.generation)
                self._contents, begun = contents, self._fetch(contents)
                if is_new or self._lacking:
                    self._assemble(contents)
                for file in begun:
                    self._fetches[file].outcome.add_done_callback(partial(self._fetched, file))

    def current(self, deadline: Deadline, needs: Callable[[Generation], bool]) -> Generation:
        """Waits briefly for new images, and until the deadline for what the caller needs, which may still be absent."""
        self.used_at = time.monotonic()
        with self._changed:
            number = self._contents.collection.generation if self._contents else 0
            while (lacking := [self._fetches[it] for it in self._lacking]) and not any(it.error for it in lacking):
                until = deadline
                if self.generation and needs(self.generation):
                    if self.generation.number >= number:
                        break
                    patience = max(it.began for it in lacking) + _PATIENCE_SECONDS - time.monotonic()
                    until = deadline.share(0.5).within(patience)
                if not self._await_change(until):
                    break
            if self._contents and self._contents.refusal:
                raise self._contents.refusal.with_traceback(None)
            errors = [error for it in self._lacking if (error := self._fetches[it].error)]
            lasting = [it for it in errors if not (self._storage.is_remote and isinstance(it, _PASSING))]
            if self.generation and (self.generation.number >= number or not lasting):
                return self.generation
            cause = next(iter(lasting + errors), UnavailableError("this replica has not yet loaded the collection"))
            raise cause.with_traceback(None)

    def _await_change(self, deadline: Deadline) -> bool:
        before = self._lacking
        return deadline.wait(partial(self._changed.wait_for, lambda: self._lacking is not before))

    def is_warm(self) -> bool:
        """A damaged or outdated collection counts, or it would keep the replica from serving the others."""
        with self._changed:
            errors = [self._fetches[it].error for it in self._lacking]
            damaged = any(error and not isinstance(error, _PASSING) for error in errors)
            refused = bool(self._contents and self._contents.refusal)
            networks = [self._fetches.get(it) for it in self._contents.networks] if self._contents else []
            is_loaded = all(it.outcome.done() or it.error for it in networks if it)
            return damaged or refused or (self.generation is not None and self.behind_since is None and is_loaded)

    def _fetch(self, contents: Contents) -> list[str]:
        """Returns the files that it has begun on in the background."""
        remote = self._storage.is_remote
        entries = [it.entry for it in contents.segments]
        models = [contents.model_file, contents.next_model_file if remote else None]
        wanted: dict[str, Callable[[], Any]] = {it: partial(load_model, self._storage, it) for it in models if it}
        for entry in [*entries, *(contents.next_segments if remote else ())]:
            wanted[entry.file] = partial(self._load_segment, entry.file, entry.size)
        if remote:  # it takes seconds, which no search should wait for
            wanted |= {it: partial(load_network, it) for it in contents.networks}
        self._fetches = {it: self._fetches[it] for it in wanted if it in self._fetches}
        begun = []
        for file, load in wanted.items():
            last = self._fetches.get(file)
            if last is None or (last.outcome.done() and last.error and (last.is_due_again or not remote)):
                outcome = in_background(load) if remote else attempted(load)
                self._fetches[file] = _Fetch(outcome, time.monotonic(), last.error if last else None)
                begun.append(file)
        return begun if remote else []

    def _load_segment(self, file: str, size: int) -> Any:
        with _large_fetches if size > _LARGE_BYTES else nullcontext():
            return load_segment(self._storage, file)

    def _fetched(self, file: str, outcome: Future[Any]) -> None:
        with self._changed:
            if outcome.exception() and file in self._fetches and not self._fetches[file].earlier_error:
                _log.warning("cannot load %s: %s", file, outcome.exception())
            if self._contents and file in self._lacking:
                self._assemble(self._contents)

    def _assemble(self, contents: Contents) -> None:
        files = filter(None, [contents.model_file, *(it.entry.file for it in contents.segments)])
        outcomes = {it: self._fetches[it].outcome if self._fetches[it].succeeded else None for it in files}
        loaded = {file: outcome.result() for file, outcome in outcomes.items() if outcome}
        self._lacking = [it for it in outcomes if it not in loaded]
        collection, last = contents.collection, self.generation
        ready = [
            OpenSegment(it.entry, it.images, it.notes, it.live, it.vectors, loaded[it.entry.file])
            for it in contents.segments
            if it.entry.file in loaded
        ]
        if contents.refusal:
            self.generation = None
        elif not self._lacking:
            model = loaded.get(contents.model_file or "")
            self.generation = Generation(collection, collection.generation, contents.model_id, model, ready)
        elif last:
            ready = ready if last.model and last.model_id == contents.model_id else []
            awaited = [it for it in contents.segments if it.entry.id not in {part.entry.id for part in ready}]
            stand_ins, suffice = _stand_ins(last.parts, awaited)
            number = collection.generation if suffice and last.model else last.number
            self.generation = replace(last, collection=collection, number=number, parts=[*ready, *stand_ins])
        is_behind = self.generation is None or self.generation.number < collection.generation
        self.behind_since = (self.behind_since or time.monotonic()) if is_behind and not contents.refusal else None
        self._changed.notify_all()


def _stand_ins(old: Sequence[OpenSegment], awaited: Sequence[ListedSegment]) -> tuple[list[OpenSegment], bool]:
    """The old segments' rows that hold images of the awaited ones, and whether they hold them all."""
    wanted = {(it.images.versions[row], it.images.ids[row]) for it in awaited for row in np.flatnonzero(it.live)}
    notes = {int(it.images.versions[row]): data for it in awaited for row, data in it.notes.stored.items()}
    found = []
    for part in old:
        live = part.live & [row in wanted for row in zip(part.images.versions, part.images.ids, strict=True)]
        if live.any():
            stored = {row: notes[it] for row, it in enumerate(part.images.versions.tolist()) if it in notes}
            own_notes = part.notes if stored == part.notes.stored else Notes(stored)
            vectors = moved_columns(
                part.images.versions, part.vectors, [(it.images.versions, it.vectors) for it in awaited]
            )
            found.append(replace(part, live=live, notes=own_notes, vectors=vectors))
    return found, sum(int(part.live.sum()) for part in found) == len(wanted)
