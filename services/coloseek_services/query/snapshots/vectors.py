"""A segment's vectors in memory. Only those that the replica does not hold yet are read from the catalog."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from sqlalchemy import Connection

from coloseek.types.vectors import VectorSpace
from coloseek_engine.arrays import Array
from coloseek_engine.channels.vectors.column import VectorColumn
from coloseek_services.catalog import vectors
from coloseek_services.catalog.segments import SegmentEntry

_READ_AT_ONCE = 1_024


@dataclass(frozen=True, eq=False)
class StampedColumn(VectorColumn):
    stamps: Array  # of the entries, ascending

    @cached_property
    def row_stamps(self) -> Array:
        """0 for a row without a vector."""
        return np.append(self.stamps, 0)[self.entry_of]


Columns = Mapping[str, StampedColumn]  # by name, without those that no row has


def read_columns(
    db: Connection, entry: SegmentEntry, spaces: Sequence[VectorSpace], known: Sequence[Columns]
) -> Columns:
    stamps = {space.name: np.zeros(entry.rows, np.int64) for space in spaces}
    for name, row, stamp in vectors.placed_stamps(db, entry.id) if spaces else ():
        stamps[name][row] = stamp
    read = partial(vectors.stamped, db)
    return {
        it.name: _column(stamps[it.name], it.length, _named(it.name, known), read)
        for it in spaces
        if stamps[it.name].any()
    }


def moved_columns(versions: Array, own: Columns, newer: Sequence[tuple[Array, Columns]]) -> Columns:
    """For a segment that stands in for newer ones: their vectors, in its rows. Rows are matched by version."""
    columns = {}
    for name in {name for _, theirs in newer for name in theirs}:
        holders = _named(name, (theirs for _, theirs in newer))
        stamp_of: dict[int, int] = {}
        for written, theirs in newer:
            stamp_of |= zip(written.tolist(), theirs[name].row_stamps.tolist(), strict=True) if name in theirs else ()
        if (stamps := np.array([it and stamp_of.get(it, 0) for it in versions.tolist()])).any():
            columns[name] = _column(stamps, holders[0].values.shape[1], _named(name, [own]) + holders, lambda _: {})
    return columns


def _named(name: str, held: Iterable[Columns]) -> list[StampedColumn]:
    return [columns[name] for columns in held if name in columns]


def _column(
    row_stamps: Array, length: int, known: Sequence[StampedColumn], read: Callable[[list[int]], Mapping[int, bytes]]
) -> StampedColumn:
    if same := next((it for it in known if np.array_equal(it.row_stamps, row_stamps)), None):
        return same
    stamps = np.sort(row_stamps[row_stamps > 0])
    values = np.empty((len(stamps), length), np.float32)
    lacking = np.arange(len(stamps))
    for column in known:
        places = column.stamps.searchsorted(stamps[lacking]).clip(max=len(column.stamps) - 1)
        if (has := column.stamps[places] == stamps[lacking]).any():
            values[lacking[has]], lacking = column.values[places[has]], lacking[~has]
    for start in range(0, len(lacking), _READ_AT_ONCE):
        found = read(stamps[lacking[start : start + _READ_AT_ONCE]].tolist())
        values[stamps.searchsorted(list(found))] = np.frombuffer(b"".join(found.values()), "<f4").reshape(-1, length)
    return StampedColumn(np.where(row_stamps > 0, stamps.searchsorted(row_stamps), -1), values, stamps)
