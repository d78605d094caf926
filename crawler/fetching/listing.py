"""A node's list, put together from pages, whether they come from an oracle or from a log."""

from collections.abc import Sequence

from oracles.errors import InputError, OracleError
from oracles.protocol import Direction, NodeId, Page, Traits

MOST_IDS = 10_000_000
MOST_IDLE_PAGES = 100
WAY_ROUND = "resume with `leave_out` to go on without that node"
_NOTHING_MORE = Page(())[2:]


def directions_to_ask(traits: Traits, links: str | None) -> tuple[Direction, ...]:
    """The lists that make up one node's answer. Each is a query."""
    if traits.directions == ("out",) and links == "both":
        raise InputError("this source gives only out-links, so only links=mutual can be estimated")
    if traits.directions not in (("any",), ("out",), ("out", "in")):
        raise InputError(f"an oracle cannot offer the directions {traits.directions}")
    if traits.multigraph and traits.directions != ("any",):
        raise InputError("a directed multigraph cannot be estimated: read it as directed alone")
    return traits.directions


def stalls(page: Page | None) -> bool:
    """Whether a page has no ids and yet says that there are more. Some sources give such pages at
    random, so they have no say in where a walk goes."""
    return page is not None and page.cursor is not None and not len(page.ids)


class Listing:
    """A list as far as it has been read. Once it is `finished`, `ids` are all of it, or are none
    if `left_out` gives a reason."""

    pages = stalled_pages = 0
    ids: Sequence[NodeId] = ()
    cursor: str | None = None
    finished = False
    left_out: str | None = None
    broke_off = False
    page_size: int | None = None
    """The length of the first page that had both ids and a cursor."""
    annotated: Sequence[tuple[Direction, Page]] = ()
    """The pages that say more than their ids."""
    lengths: tuple[int, int] | None = None
    """With two directions, how many ids each list had."""
    split: tuple[int, int] | None = None
    """With links in either direction, how many are mutual and how many are out only."""
    mutual_only = False
    _idle = 0

    def __init__(
        self, node: NodeId, direction: Direction, max_degree: int | None, multigraph: bool
    ) -> None:
        self.node, self.direction = node, direction
        self._max_degree, self._multigraph = max_degree, multigraph

    def take(self, page: Page | None) -> None:
        """Add the next page. None stands for "unavailable", which mid-list means: begin again.

        A list that twice breaks off before its first id, as after a redirect, is unavailable too.
        """
        self.pages += 1
        if page is None:
            if self.cursor is None or (self.broke_off and not self.ids):
                self._leave_out("unavailable")
            self.broke_off = True
            self.ids, self.cursor, self.annotated = (), None, ()
            return
        if self.cursor is None and page.cursor is None:
            self.ids = page.ids
        else:
            self._extend(page)
        self.cursor, self.finished = page.cursor, page.cursor is None
        if page[2:] != _NOTHING_MORE:
            if not isinstance(self.annotated, list):
                self.annotated = []
            self.annotated.append((self.direction, page))
        if self._max_degree and len(self.ids) > self._max_degree:
            self._check_degree()

    def _extend(self, page: Page) -> None:
        if self.cursor is None:
            self._gathered: list[NodeId] = []
            self._distinct: set[NodeId] = set()
            self._cursors: set[str | None] = set()
            self.ids = self._gathered
        self.stalled_pages += stalls(page)
        before = len(self._distinct)
        self._distinct.update(page.ids)
        self._idle = 0 if len(self._distinct) > before else self._idle + 1
        if page.cursor is not None:
            self.page_size = self.page_size or len(page.ids) or None
            if self._idle and page.cursor in self._cursors:
                raise OracleError(f"the list of {self.node!r} loops: a cursor came round again")
            if self._idle > MOST_IDLE_PAGES and not (self._multigraph and page.ids):
                raise OracleError(
                    f"the list of {self.node!r} gave {MOST_IDLE_PAGES} pages with no new id"
                )
            if len(self.ids) > MOST_IDS:
                raise OracleError(
                    f"the list of {self.node!r} runs past {MOST_IDS:,} ids; {WAY_ROUND}"
                )
        self._cursors.add(page.cursor)
        self._gathered += page.ids

    def _check_degree(self) -> None:
        own = str(self.node)
        others = [name for name in map(str, self.ids) if name != own]
        if len(others if self._multigraph else set(others)) > (self._max_degree or 0):
            self._leave_out("giant")

    def _leave_out(self, reason: str) -> None:
        self.ids, self.finished, self.left_out = (), True, reason


def neighbours_from(sides: Sequence[Listing], links: str | None) -> Listing:
    """A node's neighbours in the network that `links` picks, from its out- and in-lists.

    They are the mutual ones in the out-list's order, then those that are out only, then those that
    are in only. If either list leaves the node out, the other need not have been read.
    """
    joined = Listing(sides[0].node, "any", None, False)
    joined.finished, joined.mutual_only = True, links == "mutual"
    joined.pages = sum(side.pages for side in sides)
    joined.stalled_pages = sum(side.stalled_pages for side in sides)
    joined.page_size = next((side.page_size for side in sides if side.page_size), None)
    joined.annotated = [pair for side in sides for pair in side.annotated]
    joined.left_out = next((side.left_out for side in sides if side.left_out), None)
    outs, ins = ({} if joined.left_out else {str(n): n for n in sides[at].ids} for at in range(2))
    for side in (outs, ins):
        side.pop(str(joined.node), None)
    joined.lengths = len(outs), len(ins)
    ids = joined.ids = [name for key, name in outs.items() if key in ins]
    if not joined.mutual_only:
        joined.split = len(ids), len(outs) - len(ids)
        ids += [name for key, name in outs.items() if key not in ins]
        ids += [name for key, name in ins.items() if key not in outs]
    return joined
