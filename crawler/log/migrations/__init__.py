"""Alembic revisions of the log's schema."""
