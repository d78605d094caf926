"""A logged run as a library user opens it, with its tables and its graph."""

from typing import TYPE_CHECKING

from crawler.log.database import Location
from crawler.records.crawled_graph import as_networkx
from crawler.records.logged_run import LoggedRun

if TYPE_CHECKING:
    import networkx
    import pyarrow


class Record(LoggedRun):
    """A logged run that can also be had as tables and as a graph."""

    def table(self, name: str) -> "pyarrow.Table":
        """One of the tables that `export` writes. `.to_pandas()` makes it a DataFrame."""
        import pyarrow

        from crawler.records.export_tables import batches

        return pyarrow.concat_tables(batches(self, name))

    def graph(self) -> "networkx.Graph":
        """The crawled graph. Nodes have `queried`, `confirmed` and the source's attributes."""
        return as_networkx(self)


def open_run(db: Location, run: int | None = None) -> Record:
    """Run number `run` of a log, or the latest."""
    return Record(db, run)
