"""How to read a graph. Each setting is both a keyword argument and a command-line option."""

from dataclasses import dataclass, field
from typing import Any

from oracles.errors import InputError


def _setting(text: str, metavar: str | None = None, cli: Any = None) -> Any:
    return field(default=None, metadata={"help": text, "metavar": metavar, "cli": cli})


@dataclass(frozen=True)
class ReadOptions:
    """Settings for reading a graph. Whatever is None is taken from the source itself."""

    directed: bool | None = _setting(
        "Read links as arcs, or ignore a declared direction. A bare edge list is undirected."
    )
    multigraph: bool | None = _setting("Keep repeated links as parallel links.")
    attributes: Any = _setting("A table of node attributes, with a header.", "FILE", str | None)
    columns: Any = _setting("The columns of a link's ends: names or numbers.", "A,B", str | None)
    two_sided: bool | None = _setting("Each column has its own nodes, named L1, R1 and so on.")
    header_row: bool | None = _setting("Whether an edge list's first row names its columns.")
    skip_rows: int | None = _setting("Lines to skip at the top of an edge list.", "N")
    delimiter: str | None = _setting("What parts the columns: a character, tab or space.", "CHAR")
    encoding: str | None = _setting("The encoding of a text file that is not UTF-8.", "NAME")
    file_format: str | None = _setting(
        "edges, adjlist, metis, gml and so on, if misjudged.", "NAME"
    )
    table: str | None = _setting("The table of links in a SQLite database or a workbook.", "NAME")

    def allow_only(self, kind: str, *names: str) -> None:
        """Refuse any other setting, which would have no effect on this kind of source."""
        refuse({name for name, value in vars(self).items() if value is not None} - {*names}, kind)


@dataclass(frozen=True)
class SourceOptions(ReadOptions):
    """How to read a graph, and what its oracle shows of it."""

    out_only: bool = field(
        default=False, metadata={"help": "Hide a directed graph's in-links, as many APIs do."}
    )


def refuse(names: set[str], kind: str) -> None:
    if names:
        raise InputError(f"`{min(names)}` does not apply to {kind}")
