"""A search's questions to storage that may hang, which must hold up neither the search nor the process's exit."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from sqlalchemy import Connection

from coloseek.errors import UnavailableError
from coloseek_services.runtime.worker import Stopping
from coloseek_services.store.storage import Storage

_Result = TypeVar("_Result")
_TICK_SECONDS = 0.1
_STALL_TICKS = 30  # counted, not timed, so that a pause of this process is not blamed on the catalog
_PING_SECONDS = 0.25


def attempted(work: Callable[[], _Result], outcome: Future[_Result] | None = None) -> Future[_Result]:
    """Works in this thread, and keeps the result or the error."""
    outcome = outcome or Future()
    try:
        outcome.set_result(work())
    except Exception as error:
        outcome.set_exception(error)
    return outcome


def in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """A pool's threads would be joined at exit."""
    outcome = Future[_Result]()
    threading.Thread(target=attempted, args=[work, outcome], name="background", daemon=True).start()
    return outcome


class Lookups:
    """A catalog that refuses is tried by every search, which costs little and notices its return at once.

    One that has stopped answering is left to the pings.
    """

    def __init__(self, storage: Storage) -> None:
        self.away_since: float | None = None
        self._storage, self._stalled = storage, False

    def run(self, work: Callable[[], _Result]) -> _Result:
        if not self._storage.is_remote:
            return work()
        outcome = None if self._stalled else in_background(work)
        while outcome and not self._stalled:
            if wait([outcome], _TICK_SECONDS).done:
                return outcome.result()
        raise UnavailableError("the catalog does not answer")

    def read(self, question: Callable[[Connection], _Result]) -> _Result:
        return self.run(lambda: self._read(question))

    def watch(self, stopping: Stopping) -> None:
        def run() -> None:
            while not stopping.wait(_PING_SECONDS):
                began = time.monotonic()
                ping = in_background(lambda: self._read(lambda db: db.exec_driver_sql("SELECT 1").scalar()))
                self._stalled = not any(wait([ping], _TICK_SECONDS).done for _ in range(_STALL_TICKS))
                self.away_since = (self.away_since or began) if self._stalled or ping.exception() else None

        threading.Thread(target=run, name="pings", daemon=True).start()

    def _read(self, question: Callable[[Connection], _Result]) -> _Result:
        with self._storage.catalog.read() as db:
            return question(db)
