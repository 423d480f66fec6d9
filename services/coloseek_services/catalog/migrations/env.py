"""Run by Alembic, inside the transaction that `Catalog.migrate` opened."""

from alembic import context

context.configure(**context.config.attributes, render_as_batch=True)
context.run_migrations()
