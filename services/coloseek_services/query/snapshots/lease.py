"""This replica's lease: while it lasts, no delete is acknowledged that the replica has not read."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from coloseek.errors import ColoSeekError
from coloseek_services.catalog import leases
from coloseek_services.catalog.database import Catalog
from coloseek_services.query.snapshots.lookups import Lookups
from coloseek_services.runtime.worker import Stopping

_USED_SHARE = 0.9  # the database's clock may run faster than ours
_RENEWAL_SECONDS = 1.0
_log = logging.getLogger(__name__)


class Lease:
    """Only PostgreSQL gives any. `awaited` is set when a writer waits for the next reading."""

    def __init__(self, catalog: Catalog, lookups: Lookups, seconds: float) -> None:
        self.awaited = threading.Event()
        self._catalog = catalog
        self._lookups = lookups
        self._replica = uuid.uuid4().hex
        self._seconds = seconds if catalog.is_remote else 0
        self._renew_at = self._granted_until = self._holds_until = 0.0  # on `time.monotonic`

    def holds(self) -> bool:
        return time.monotonic() < self._holds_until

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Surrounds each reading of all collections.

        A renewal counts only after the next reading: a delete just before it may have seen no lease to wait for.
        """
        if self.awaited.is_set():
            self.awaited.clear()
            self._renew_at = 0.0
        is_due = self._seconds and time.monotonic() >= self._renew_at
        read_at = self._lookups.read(leases.now) if is_due else None
        yield
        self._holds_until = self._granted_until
        if read_at is not None:
            asked_at = time.monotonic()
            self._lookups.run(partial(self._renew, read_at))
            self._granted_until = asked_at + _USED_SHARE * self._seconds
            self._renew_at = asked_at + min(_RENEWAL_SECONDS, self._seconds / 4)

    def release(self) -> None:
        """Spares the writers the wait for its end."""
        self._granted_until = self._holds_until = 0.0
        if self._seconds:
            with suppress(ColoSeekError), self._catalog.write() as db:
                leases.release(db, self._replica)

    def listen(self, stopping: Stopping) -> None:
        def run() -> None:
            while not stopping.is_set():
                try:
                    leases.listen(self._catalog, self.awaited.set, stopping.is_set)
                except Exception as error:  # the readings report a catalog that is down
                    _log.debug("cannot listen for deletes: %s", error)
                    stopping.wait(1)

        if self._seconds:
            threading.Thread(target=run, name="listening", daemon=True).start()

    def _renew(self, read_at: float) -> None:
        with self._catalog.write() as db:
            leases.renew(db, self._replica, read_at, self._seconds)
