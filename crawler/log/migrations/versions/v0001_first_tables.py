"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _of_run(name: str, keys: dict[str, Any], needed: dict[str, Any], **optional: Any) -> None:
    op.create_table(
        name,
        sa.Column("run", sa.Integer, sa.ForeignKey("runs.id"), primary_key=True),
        *(sa.Column(n, kind, primary_key=True, autoincrement=False) for n, kind in keys.items()),
        *_columns(needed, optional),
    )


def _columns(needed: dict[str, Any], optional: dict[str, Any]) -> list[sa.Column[Any]]:
    return [sa.Column(n, kind, nullable=n in optional) for n, kind in (needed | optional).items()]


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        *_columns(
            {"created": sa.Double, "source": sa.Text}
            | dict.fromkeys(("traits", "settings", "checkpoint", "reuses", "sittings"), sa.JSON)
            | {"unconfirmed": sa.Integer},
            {"starts": sa.JSON, "stop_reason": sa.String(32), "result": sa.JSON},
        ),
    )
    _of_run(
        "answers",
        {"query": sa.Integer, "page": sa.Integer},
        {"node": sa.Text, "direction": sa.String(3)},
        ids=sa.Text,
        extras=sa.Text,
    )
    _of_run(
        "requests",
        {"number": sa.Integer},
        {"sent_at": sa.Double, "seconds": sa.Double, "outcome": sa.String(16)},
        query=sa.Integer,
        detail=sa.Text,
        held_until=sa.Double,
    )
    _of_run(
        "chunks",
        {"stage": sa.Integer, "number": sa.Integer},
        {
            "codec": sa.String(16),
            "steps": sa.Integer,
            "bits": sa.Integer,
            "data": sa.LargeBinary,
            "checksum": sa.BigInteger,
        },
    )
    _of_run(
        "history",
        {"queries": sa.Integer, "steps": sa.BigInteger},
        {"requests": sa.Integer, "nodes_seen": sa.Integer, "at": sa.Double, "estimates": sa.JSON},
    )
