"""A logged run, opened for reading."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import select

from crawler.api import replay
from crawler.fetching.listing import Listing
from crawler.fetching.plain import decode
from crawler.log import schema
from crawler.log.database import Database, Location
from crawler.log.pages import logged_pages, page_of
from crawler.log.recorder import chunk_sizes, read_chunk
from crawler.log.runs import cost_of, find_run, status_of
from crawler.records.steps import Stretch, unpacked
from crawler.result import Cost, Estimate, Result
from crawler.walking.chunks import Chunk
from crawler.walking.known import KnownGraph

if TYPE_CHECKING:
    import networkx
    import pyarrow


class Moment(NamedTuple):
    """The estimates of size at one point of a run. `at` is in seconds since 1970."""

    queries: int
    steps: int
    requests: int
    nodes_seen: int
    at: float
    estimates: dict[str, Estimate]


class Record:
    """Each part is read from the log when it is first used."""

    def __init__(self, db: Location, run: int | None = None) -> None:
        self.db = db
        with Database(db) as database:
            self.run = find_run(database, run)
            self.cost: Cost = cost_of(database, self.run)
            self._chunk_sizes = chunk_sizes(database, self.run.id)  # a running run adds more
            self.status = status_of(database, self.run)

    @cached_property
    def result(self) -> Result:
        """The logged result; for a run that was killed, that of a replay."""
        return self.run.result or self.replayed

    @cached_property
    def replayed(self) -> Result:
        """The result worked out again, which also has the weighted sample."""
        return replay(self.db, self.run.id)

    @cached_property
    def history(self) -> list[Moment]:
        columns = schema.history.c
        query = select(*(columns[name] for name in Moment._fields)).where(
            columns.run == self.run.id
        )
        with Database(self.db) as database:
            rows = database.rows(query.order_by(columns.queries, columns.steps))
        return [
            Moment._make([*counts, {name: Estimate.from_dict(e) for name, e in found.items()}])
            for *counts, found in rows
        ]

    def lists(self) -> Iterator[Listing]:
        """Each node's finished answer, in the order of asking."""
        settings, traits = self.run.settings, self.run.traits
        price = len(traits.directions)
        with Database(self.db) as database:
            for _, rows in groupby(logged_pages(database, self.run.id), lambda r: r[0] // price):
                sides: list[Listing] = []
                for _, number, node, _, ids, extras in rows:
                    if number == 0:
                        sides.append(Listing(decode(node), settings.max_degree, traits.multigraph))
                    sides[-1].take(page_of(ids, extras))
                if sides[-1].finished and (len(sides) == price or sides[0].left_out):
                    if price == 2:
                        sides[0].merge(sides[1] if sides[1:] else None, settings.links)
                    yield sides[0]

    def read_known(self, enough: Callable[[KnownGraph], bool]) -> tuple[KnownGraph, bool]:
        """The known graph as it was when it first held `enough`, and whether that is all of it."""
        known = KnownGraph(self.run.starts or (), self.run.traits.multigraph)
        for listing in self.lists():
            if enough(known):
                return known, False
            listing.enter(known, known.names[listing.node])
        return known, True

    @cached_property
    def known(self) -> KnownGraph:
        return self.read_known(lambda _: False)[0]

    def chunks(self, most: float = math.inf) -> Iterator[tuple[Chunk, int]]:
        """The chunks that hold the first `most` steps, each with the count to read of it."""
        with Database(self.db) as database:
            for place, size in self._chunk_sizes.items():
                if most > 0:
                    yield read_chunk(database, self.run.id, *place), int(min(size, most))
                most -= size

    def stretches(self) -> Iterator[Stretch]:
        """The steps, a chunk at a time."""
        yield from unpacked(self.known, self.chunks())

    def table(self, name: str) -> "pyarrow.Table":
        """One of the tables that `export` writes. `.to_pandas()` makes it a DataFrame."""
        import pyarrow

        from crawler.records.tables import batches

        return pyarrow.concat_tables(batches(self, name))

    def graph(self) -> "networkx.Graph":
        """The crawled graph. Nodes have `queried`, `confirmed` and the source's attributes."""
        from crawler.records.graph import as_networkx

        return as_networkx(self)


def open_run(db: Location, run: int | None = None) -> Record:
    """Run number `run` of a log, or the latest."""
    return Record(db, run)
