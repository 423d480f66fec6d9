"""Segments count the edits of their images' metadata."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("segments", sa.Column("edits", sa.BigInteger(), nullable=False, server_default="0"))
