"""Leases, which let a query replica answer for a while without PostgreSQL and still miss no acknowledged delete.

A delete is acknowledged only when each replica has read it, or has lost its lease. All times are the database's.
"""

import time
from collections.abc import Callable

from sqlalchemy import Connection, Double, cast, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from coloseek_services.catalog.database import Catalog
from coloseek_services.catalog.tables import leases

_CHANNEL = "coloseek_changes"
_NOW = cast(func.extract("epoch", func.clock_timestamp()), Double)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 0.1


def now(db: Connection) -> float:
    return float(db.execute(select(_NOW)).scalar_one())


def renew(db: Connection, replica: str, read_at: float, seconds: float) -> None:
    """Also confirms that the replica has everything that was committed before `read_at`."""
    values = {"read_at": read_at, "expires_at": _NOW + seconds}
    first = insert(leases).values(replica=replica, **values)
    db.execute(first.on_conflict_do_update(index_elements=["replica"], set_=values))


def release(db: Connection, replica: str) -> None:
    """Takes along those that killed replicas left."""
    db.execute(delete(leases).where((leases.c.replica == replica) | (leases.c.expires_at < _NOW)))


def await_replicas(catalog: Catalog) -> None:
    """Returns when no replica can answer any more without what has been committed so far."""
    if not catalog.is_remote:
        return
    with catalog.write() as db:
        committed_at, pause = now(db), _FIRST_PAUSE
        db.exec_driver_sql(f"NOTIFY {_CHANNEL}")
    behind = select(func.count()).where(leases.c.read_at < committed_at, leases.c.expires_at > _NOW)
    while True:
        with catalog.read() as db:
            if not db.scalar(behind):
                return
        time.sleep(pause)
        pause = min(1.3 * pause, _LONGEST_PAUSE)


def listen(catalog: Catalog, hurry: Callable[[], None], is_over: Callable[[], bool]) -> None:
    """Calls `hurry` whenever someone begins to wait. That only saves time: a pooler may pass nothing on."""
    with catalog.own_connection() as connection:
        connection.execute(f"LISTEN {_CHANNEL}")
        while not is_over():
            for _ in connection.notifies(timeout=1):
                hurry()
