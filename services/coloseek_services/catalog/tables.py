"""The catalog's tables. A change here needs a migration. Times are seconds since 1970."""

from enum import IntEnum
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
    text,
)


class State(IntEnum):
    """Where a write stands."""

    UPLOADED = 1
    EXTRACTED = 2
    LIVE = 3
    FAILED = 4


class Content(IntEnum):
    """What a blob holds."""

    UPLOAD = 1
    WORKING_COPY = 2
    WINDOWS = 3


PENDING = (State.UPLOADED, State.EXTRACTED)
schema = MetaData()
_NAME = Text().with_variant(Text(collation="C"), "postgresql")  # ordered by bytes, whatever the locale


def _key(name: str) -> Column[int]:
    """A number that is never given out twice. SQLite does that only for a column of type INTEGER."""
    return Column(name, BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _owner(name: str, target: str, **options: Any) -> Column[int]:
    return Column(name, BigInteger, ForeignKey(target, ondelete="CASCADE"), nullable=False, **options)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


collections = Table(
    "collections",
    schema,
    _key("id"),
    _required("name", _NAME, unique=True),
    _required("detail", Integer),  # 1 if automatic
    _required("created_at", Double),
    _required("generation", BigInteger, default=0),
    _required("last_version", BigInteger, default=0),
    _required("awaited_version", BigInteger, default=0),  # someone waits for the writes up to here
    _required("written_at", Double, default=0),
    _required("rebuilds", Integer, default=0),  # how many were asked for
    _required("pattern_training", Text),  # JSON
    _required("shards", Integer),
    _required("features", Text),  # JSON: the specs added to the default set
    _required("sealed_until", Double, default=0),  # callers' writes are refused until then; infinite in a copy
    Column("successor_id", BigInteger, ForeignKey("collections.id", ondelete="SET NULL")),  # a resharded copy
    _required("copied_version", BigInteger, default=0),  # in a copy, how far the original has been gone through
    Column("retired_at", Double),  # when its successor took over
    _required("fixed_detail", Boolean, server_default=false()),  # tells a detail of 1 from an automatic one
    _required("writes", BigInteger, server_default="0"),  # how many it has had; versions are shared among collections
    _required("network", Text, server_default=""),  # a pretrained network's name and hash
    _required("vectors", Text, server_default="[]"),  # JSON: the name, length and measure of each
    sqlite_autoincrement=True,
)

# Further names of collections. Names and aliases never coincide.
aliases = Table("aliases", schema, Column("name", _NAME, primary_key=True), _owner("collection_id", "collections.id"))

# A file is entered here before it is written, so cleaning up never lists the store or removes a stranger's file.
files = Table(
    "files",
    schema,
    Column("name", _NAME, primary_key=True),
    _required("collection_id", BigInteger, index=True),  # outlives the collection
    _required("size", BigInteger),
    _required("used", BigInteger, default=0),  # bytes that something names
    _required("changed_at", Double),
    _required("condemned", Boolean, default=False),  # being removed; nothing may name it any more
    Index("ix_files_waste", "changed_at", sqlite_where=text("used < size"), postgresql_where=text("used < size")),
)

# One row per write. An id has at most one live row, and any others are newer; a failed row is always the newest.
images = Table(
    "images",
    schema,
    _key("version"),
    _owner("collection_id", "collections.id"),
    _required("image_id", _NAME),
    _required("id_hash", BigInteger),  # orders the training sample
    _required("shard", Integer),
    _required("state", Integer),
    _required("upload_bytes", BigInteger),
    _required("page", BigInteger),
    _required("width", Integer, default=0),
    _required("height", Integer, default=0),
    _required("metadata", LargeBinary),  # an Image message with only metadata, labels and what was imported
    _required("source", Text),
    _required("fingerprint", Text),
    _required("request_id", Text, default=""),  # for the logs of its jobs
    _required("attempts", Integer, default=0),
    _required("failure_reason", Text, default=""),
    _required("failure_message", Text, default=""),
    _required("damaged", Boolean, server_default=false()),  # the last check found its upload or working copy lost
    _required("added_at", Double),
    _required("changed_at", Double),
    _required("copy_side", Integer, server_default="640"),  # the working copy's long side, if the original's is longer
    _required("decoder", Integer, server_default="1"),  # the version that made the working copy
    _required("weight", Integer, server_default="1"),  # for how many ordinary photos the working copy's pixels count
    _required("generation", BigInteger, server_default="0"),  # in which it became live; -1 until a copy is opened
    Index("ix_images_id", "collection_id", "image_id", "version"),
    Index("ix_images_state", "collection_id", "state", "version", "shard", "upload_bytes", "changed_at", "weight"),
    sqlite_autoincrement=True,
)

# What callers gave to images whose files have gone, for when they come back. An id may have had several pictures.
removals = Table(
    "removals",
    schema,
    _key("id"),
    _owner("collection_id", "collections.id"),
    _required("image_id", _NAME),
    _required("metadata", LargeBinary),
    _required("source", Text),
    _required("fingerprint", Text),
    _required("added_at", Double),
    Index("ix_removals_id", "collection_id", "image_id"),
    sqlite_autoincrement=True,
)

# The callers' own vectors. Each belongs to a write or to a removal. A changed vector is a new row.
vectors = Table(
    "vectors",
    schema,
    _key("id"),
    Column("version", BigInteger, ForeignKey("images.version", ondelete="CASCADE")),
    Column("removal_id", BigInteger, ForeignKey("removals.id", ondelete="CASCADE"), index=True),
    _required("name", _NAME),
    _required("data", LargeBinary),
    Index("ix_vectors_version", "version", "name", "id"),
    sqlite_autoincrement=True,
)

blobs = Table(
    "blobs",
    schema,
    _owner("version", "images.version", primary_key=True),
    Column("content", Integer, primary_key=True),
    Column("file", _NAME, ForeignKey("files.name"), nullable=False),
    _required("offset", BigInteger),
    _required("length", BigInteger),
    Index("ix_blobs_file", "file", "length"),
)

# A collection has at most one serving model, and one more whose index is being filled in.
models = Table(
    "models",
    schema,
    _key("id"),
    _owner("collection_id", "collections.id"),
    Column("file", _NAME, ForeignKey("files.name"), nullable=False, index=True),
    _required("serving", Boolean),
    _required("images", Integer),  # in its sample
    _required("wanted_images", Integer),  # in a full sample
    _required("seen_version", BigInteger, key="seen_writes"),  # the sample was drawn after so many of the writes
    _required("rebuilds", Integer),  # the collection's count when the sample was drawn
    _required("population", BigInteger, server_default="0"),  # the images that the sample was drawn from
    _required("recipe", Text),  # JSON; also that of its segments
    _required("filled_version", BigInteger, server_default="0"),  # where to look for images that it lacks
    UniqueConstraint("collection_id", "serving"),
    sqlite_autoincrement=True,
)

segments = Table(
    "segments",
    schema,
    _key("id"),
    _owner("model_id", "models.id", index=True),
    Column("file", _NAME, ForeignKey("files.name"), nullable=False, index=True),
    _required("shard", Integer),
    _required("rows", Integer),
    _required("live_rows", Integer),  # only ever falls, so a reader can tell whether anything changed
    _required("edits", BigInteger, default=0),  # rises when the metadata or labels of its images change
    sqlite_autoincrement=True,
)

# The rows of segments that count: one for each live image and model.
placements = Table(
    "placements",
    schema,
    _owner("version", "images.version", primary_key=True),
    Column("model_id", BigInteger, primary_key=True),
    _owner("segment_id", "segments.id"),
    _required("row", Integer),
    Index("ix_placements_segment", "segment_id", "row", "version"),
)

receipts = Table(
    "receipts",
    schema,
    _owner("collection_id", "collections.id", primary_key=True),
    Column("request_id", Text, primary_key=True),
    _required("digest", LargeBinary),
    _required("reply", LargeBinary),
    _required("created_at", Double, index=True),
)

# The ids that a collection's successor has yet to copy again.
changes = Table(
    "changes",
    schema,
    _key("id"),
    _owner("collection_id", "collections.id", index=True),
    _required("image_id", _NAME),
    sqlite_autoincrement=True,
)

# Why a job was last buried.
problems = Table(
    "problems",
    schema,
    _owner("collection_id", "collections.id", primary_key=True),
    Column("job", LargeBinary, primary_key=True),
    _required("cause", Text),
)

# The query replicas that may answer without the catalog. The times are the database's.
leases = Table(
    "leases",
    schema,
    Column("replica", Text, primary_key=True),
    _required("read_at", Double),  # it has everything that was committed before
    _required("expires_at", Double),
)
