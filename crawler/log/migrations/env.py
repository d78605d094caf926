"""Alembic's entry point. `crawler.log.database` supplies the connection and its transaction."""

from alembic import context

from crawler.log.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
