"""Tables for walks' visits and for lookups, and what each request was and cost.

A run's visits are filled in when it is first read: see `crawler.driver.upgrade`.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "lookups",
        sa.Column("run", sa.Integer, sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("nodes", sa.Text, nullable=False),
    )
    op.create_table(
        "trace",
        sa.Column("run", sa.Integer, sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("name", sa.String(32), primary_key=True),
        sa.Column("first", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.add_column("requests", sa.Column("kind", sa.String(16)))
    op.add_column("requests", sa.Column("price", sa.Double))
    op.add_column("requests", sa.Column("account", sa.Text))
    op.alter_column("runs", "sittings", new_column_name="periods")
