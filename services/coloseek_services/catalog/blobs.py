"""Which stored record holds each image's upload, working copy and windows."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from coloseek_services.catalog import files
from coloseek_services.catalog.dialects import among
from coloseek_services.catalog.tables import Content, blobs
from coloseek_services.runtime.records import Blob

_CHOSEN = among(blobs.c.version, "versions"), among(blobs.c.content, "contents")
_ATTACH = insert(blobs)
_DETACH = delete(blobs).where(*_CHOSEN).returning(blobs.c.file)
_FIND = select(blobs.c.version, blobs.c.file, blobs.c.offset, blobs.c.length).where(*_CHOSEN)


def attach(db: Connection, content: Content, by_version: Mapping[int, Blob]) -> None:
    if not by_version:
        return
    names = {blob.file for blob in by_version.values()}
    files.claim(db, names)
    rows = [
        {"version": version, "content": content, "file": blob.file, "offset": blob.offset, "length": blob.length}
        for version, blob in by_version.items()
    ]
    db.execute(_ATTACH, rows)
    files.recount(db, names)


def detach(db: Connection, versions: Collection[int], *contents: Content) -> None:
    files.recount(db, set(db.scalars(_DETACH, {"versions": versions, "contents": contents})))


def find(db: Connection, versions: Collection[int], content: Content) -> dict[int, Blob]:
    rows = db.execute(_FIND, {"versions": versions, "contents": [content]})
    return {version: Blob(file, offset, length) for version, file, offset, length in rows}


def in_file(db: Connection, file: str) -> list[Blob]:
    query = select(blobs.c.offset, blobs.c.length).where(blobs.c.file == file).distinct().order_by(blobs.c.offset)
    return [Blob(file, offset, length) for offset, length in db.execute(query)]


def move(db: Connection, moves: Mapping[Blob, Blob]) -> None:
    """Points whatever still names an old blob at its copy."""
    files.claim(db, {new.file for new in moves.values()})
    statement = update(blobs).where(blobs.c.file == bindparam("old_file"), blobs.c.offset == bindparam("old_offset"))
    rows = [
        {"old_file": old.file, "old_offset": old.offset, "file": new.file, "offset": new.offset}
        for old, new in moves.items()
    ]
    db.execute(statement, rows)
    files.recount(db, {blob.file for move in moves.items() for blob in move})
