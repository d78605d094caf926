"""The tables at the latest revision. docs/log.md describes them; a change needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

REVISION = "0002"
VERSION_TABLE = "walkcensus_version"

metadata = MetaData()


def _run() -> Column[int]:
    return Column("run", Integer, ForeignKey("runs.id"), primary_key=True)


def _key(name: str) -> Column[int]:
    return Column(name, Integer, primary_key=True, autoincrement=False)


runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("created", Double, nullable=False),
    Column("source", Text, nullable=False),
    Column("traits", JSON, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("starts", JSON),
    Column("checkpoint", JSON, nullable=False),
    Column("reuses", JSON, nullable=False),
    Column("periods", JSON, nullable=False),
    Column("unconfirmed", Integer, nullable=False),
    Column("stop_reason", String(32)),
    Column("result", JSON),
)

answers = Table(
    "answers",
    metadata,
    _run(),
    _key("query"),
    _key("page"),
    Column("node", Text, nullable=False),
    Column("direction", String(3), nullable=False),
    Column("ids", Text),
    Column("extras", Text),
)

lookups = Table("lookups", metadata, _run(), _key("number"), Column("nodes", Text, nullable=False))

requests = Table(
    "requests",
    metadata,
    _run(),
    _key("number"),
    Column("query", Integer),
    Column("sent_at", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("outcome", String(16), nullable=False),
    Column("detail", Text),
    Column("held_until", Double),
    Column("kind", String(16)),
    Column("price", Double),
    Column("account", Text),
)

chunks = Table(
    "chunks",
    metadata,
    _run(),
    _key("stage"),
    _key("number"),
    Column("codec", String(16), nullable=False),
    Column("steps", Integer, nullable=False),
    Column("bits", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("checksum", BigInteger, nullable=False),
)

trace = Table(
    "trace",
    metadata,
    _run(),
    Column("name", String(32), primary_key=True),
    Column("first", BigInteger, primary_key=True, autoincrement=False),
    Column("data", LargeBinary, nullable=False),
)

history = Table(
    "history",
    metadata,
    _run(),
    Column("queries", Integer, primary_key=True, autoincrement=False),
    Column("steps", BigInteger, primary_key=True, autoincrement=False),
    Column("requests", Integer, nullable=False),
    Column("nodes_seen", Integer, nullable=False),
    Column("at", Double, nullable=False),
    Column("estimates", JSON, nullable=False),
)
