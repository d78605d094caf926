"""The store's format. A change to it needs a new `VERSION`, and a reader for the old one."""

import sqlalchemy as sa

APPLICATION_ID = int.from_bytes(b"wcgs")
"""In SQLite's `application_id`: the file is a store."""

VERSION = 1
"""In SQLite's `user_version`."""

STARTS_PER_ROW = 1024

GRAPH_FACTS = ("label", "directed", "multigraph", "notes", "self_links", "repeats")
"""The fields of a `Graph` that `facts` holds."""

DERIVED_FACTS = ("fingerprint", "starts", "numbered", "attributes")

metadata = sa.MetaData()

facts = sa.Table(
    "facts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False, comment="JSON"),
)

nodes = sa.Table(
    "nodes",
    metadata,
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("attributes", sa.Text, comment="a JSON object"),
    sa.Column("links", sa.Text, nullable=False, comment="a JSON array of ids: out-links, or all"),
    sa.Column("in_links", sa.Text, comment="a JSON array of ids, if the graph is directed"),
)

nodes_by_id = sa.Index("nodes_by_id", nodes.c.id, unique=True)

starts = sa.Table(
    "starts",
    metadata,
    sa.Column("mutual", sa.Boolean, primary_key=True),
    sa.Column("block", sa.Integer, primary_key=True),
    sa.Column("ids", sa.JSON, nullable=False, comment="the next nodes of the largest component"),
)
