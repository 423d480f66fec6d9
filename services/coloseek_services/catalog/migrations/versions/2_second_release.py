"""What the second release adds to the tables."""

import json

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _add_recipes()
    _add_working_sizes()
    op.add_column("collections", sa.Column("network", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "leases",
        sa.Column("replica", sa.Text(), primary_key=True),
        sa.Column("read_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
    op.add_column("images", sa.Column("damaged", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("images", sa.Column("generation", sa.BigInteger(), nullable=False, server_default="0"))
    op.create_table(
        "removals",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column(
            "collection_id", sa.BigInteger(), sa.ForeignKey("collections.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("image_id", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.Column("metadata", sa.LargeBinary(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Index("ix_removals_id", "collection_id", "image_id"),
        sqlite_autoincrement=True,
    )
    _add_vectors()


def _add_vectors() -> None:
    op.add_column("collections", sa.Column("vectors", sa.Text(), nullable=False, server_default="[]"))
    op.create_table(
        "vectors",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("version", sa.BigInteger(), sa.ForeignKey("images.version", ondelete="CASCADE")),
        sa.Column("removal_id", sa.BigInteger(), sa.ForeignKey("removals.id", ondelete="CASCADE"), index=True),
        sa.Column("name", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.Index("ix_vectors_version", "version", "name", "id"),
        sqlite_autoincrement=True,
    )


def _add_recipes() -> None:
    first = json.dumps([[name, 1, ""] for name in ("pattern", "shape", "color", "thumbnail", "features", "colormap")])
    op.add_column("models", sa.Column("recipe", sa.Text(), nullable=False, server_default=first))
    if op.get_bind().dialect.name == "postgresql":  # so that a worker of the first release can install no model
        op.alter_column("models", "recipe", server_default=None)
    for table, name in (("models", "population"), ("models", "filled_version"), ("collections", "writes")):
        op.add_column(table, sa.Column(name, sa.BigInteger(), nullable=False, server_default="0"))


def _add_working_sizes() -> None:
    op.add_column("collections", sa.Column("fixed_detail", sa.Boolean(), nullable=False, server_default=sa.false()))
    for name, default in (("copy_side", "640"), ("decoder", "1"), ("weight", "1")):
        op.add_column("images", sa.Column(name, sa.Integer(), nullable=False, server_default=default))
    for detail in (2, 3, 4):
        op.execute(
            f"UPDATE images SET copy_side = {640 * detail}, weight = {detail**2} "
            f"WHERE collection_id IN (SELECT id FROM collections WHERE detail = {detail})"
        )
    op.drop_index("ix_images_state")
    backlog = ["collection_id", "state", "version", "shard", "upload_bytes", "changed_at", "weight"]
    op.create_index("ix_images_state", "images", backlog)
