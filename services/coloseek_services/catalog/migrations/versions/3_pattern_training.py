"""Collections keep the options of their pattern model."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("collections", sa.Column("pattern_training", sa.Text(), nullable=False, server_default="{}"))
