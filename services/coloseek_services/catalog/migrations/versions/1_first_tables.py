"""The first tables. A revision is a whole number, which is the catalog's format version."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("id", _KEY, nullable=False),
        sa.Column("name", _NAME, nullable=False),
        sa.Column("detail", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("generation", sa.BigInteger(), nullable=False),
        sa.Column("last_version", sa.BigInteger(), nullable=False),
        sa.Column("awaited_version", sa.BigInteger(), nullable=False),
        sa.Column("written_at", sa.Double(), nullable=False),
        sa.Column("rebuilds", sa.Integer(), nullable=False),
        sa.Column("pattern_training", sa.Text(), nullable=False),
        sa.Column("shards", sa.Integer(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("sealed_until", sa.Double(), nullable=False),
        sa.Column("successor_id", sa.BigInteger(), nullable=True),
        sa.Column("copied_version", sa.BigInteger(), nullable=False),
        sa.Column("retired_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["successor_id"], ["collections.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "files",
        sa.Column("name", _NAME, nullable=False),
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("used", sa.BigInteger(), nullable=False),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.Column("condemned", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_index("ix_files_collection_id", "files", ["collection_id"])
    op.create_index(
        "ix_files_waste",
        "files",
        ["changed_at"],
        sqlite_where=sa.text("used < size"),
        postgresql_where=sa.text("used < size"),
    )
    op.create_table(
        "aliases",
        sa.Column("name", _NAME, nullable=False),
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "changes",
        sa.Column("id", _KEY, nullable=False),
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("image_id", _NAME, nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_changes_collection_id", "changes", ["collection_id"])
    op.create_table(
        "images",
        sa.Column("version", _KEY, nullable=False),
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("image_id", _NAME, nullable=False),
        sa.Column("id_hash", sa.BigInteger(), nullable=False),
        sa.Column("shard", sa.Integer(), nullable=False),
        sa.Column("state", sa.Integer(), nullable=False),
        sa.Column("upload_bytes", sa.BigInteger(), nullable=False),
        sa.Column("page", sa.BigInteger(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("metadata", sa.LargeBinary(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("failure_reason", sa.Text(), nullable=False),
        sa.Column("failure_message", sa.Text(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("version"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_images_id", "images", ["collection_id", "image_id", "version"])
    op.create_index(
        "ix_images_state", "images", ["collection_id", "state", "version", "shard", "upload_bytes", "changed_at"]
    )
    op.create_table(
        "models",
        sa.Column("id", _KEY, nullable=False),
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("file", _NAME, nullable=False),
        sa.Column("serving", sa.Boolean(), nullable=False),
        sa.Column("images", sa.Integer(), nullable=False),
        sa.Column("wanted_images", sa.Integer(), nullable=False),
        sa.Column("seen_version", sa.BigInteger(), nullable=False),
        sa.Column("rebuilds", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["file"],
            ["files.name"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("collection_id", "serving"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_models_file", "models", ["file"])
    op.create_table(
        "problems",
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("job", sa.LargeBinary(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("collection_id", "job"),
    )
    op.create_table(
        "receipts",
        sa.Column("collection_id", sa.BigInteger(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("reply", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["collection_id"], ["collections.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("collection_id", "request_id"),
    )
    op.create_index("ix_receipts_created_at", "receipts", ["created_at"])
    op.create_table(
        "blobs",
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.Integer(), nullable=False),
        sa.Column("file", _NAME, nullable=False),
        sa.Column("offset", sa.BigInteger(), nullable=False),
        sa.Column("length", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["file"],
            ["files.name"],
        ),
        sa.ForeignKeyConstraint(["version"], ["images.version"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("version", "content"),
    )
    op.create_index("ix_blobs_file", "blobs", ["file", "length"])
    op.create_table(
        "segments",
        sa.Column("id", _KEY, nullable=False),
        sa.Column("model_id", sa.BigInteger(), nullable=False),
        sa.Column("file", _NAME, nullable=False),
        sa.Column("shard", sa.Integer(), nullable=False),
        sa.Column("rows", sa.Integer(), nullable=False),
        sa.Column("live_rows", sa.Integer(), nullable=False),
        sa.Column("edits", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["file"],
            ["files.name"],
        ),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_segments_file", "segments", ["file"])
    op.create_index("ix_segments_model_id", "segments", ["model_id"])
    op.create_table(
        "placements",
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("model_id", sa.BigInteger(), nullable=False),
        sa.Column("segment_id", sa.BigInteger(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["segment_id"], ["segments.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["version"], ["images.version"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("version", "model_id"),
    )
    op.create_index("ix_placements_segment", "placements", ["segment_id", "row", "version"])
