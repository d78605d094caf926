"""A node's list, put together from pages, whether they come from an oracle or from a log."""

from collections.abc import Sequence

from crawler.walking.known import KnownGraph
from oracles.errors import InputError, OracleError
from oracles.protocol import Attributes, Direction, NodeId, Page, Traits

MOST_IDS = 10_000_000
MOST_IDLE_PAGES = 100
WAY_ROUND = "resume with --leave-out to go on without that node"


def directions_to_ask(traits: Traits, links: str | None) -> tuple[Direction, ...]:
    """The lists that make up one node's answer. Each is a query."""
    if traits.directions == ("out",) and links == "both":
        raise InputError("this source gives only out-links, so only links=mutual can be estimated")
    if traits.directions not in (("any",), ("out",), ("out", "in")):
        raise InputError(f"an oracle cannot offer the directions {traits.directions}")
    if traits.multigraph and traits.directions != ("any",):
        raise InputError("a directed multigraph cannot be estimated: read it as directed alone")
    return traits.directions


class Listing:
    """`ids` are the whole list once `finished`, and none if `left_out` gives a reason."""

    pages = 0
    ids: Sequence[NodeId] = ()
    cursor: str | None = None
    finished = False
    left_out: str | None = None
    attributes: Attributes | None = None
    listed_attributes: list[tuple[NodeId, Attributes]] | None = None
    split: tuple[int, int] | None = None
    _idle = 0
    _broke_off = False

    def __init__(self, node: NodeId, max_degree: int | None, multigraph: bool) -> None:
        self.node, self._max_degree, self._multigraph = node, max_degree, multigraph

    def take(self, page: Page | None) -> None:
        """Add the next page. None stands for "unavailable", which mid-list means: begin again.

        A list that twice breaks off before its first id, as after a redirect, is unavailable too.
        """
        self.pages += 1
        if page is None:
            if self.cursor is None or (self._broke_off and not self.ids):
                self._leave_out("unavailable")
            self._broke_off = True
            self.ids, self.cursor, self.listed_attributes = (), None, None
            return
        if self.cursor is None and page.cursor is None:
            self.ids = page.ids
        else:
            self._extend(page)
        self.cursor, self.finished = page.cursor, page.cursor is None
        if page.attributes:
            self.attributes = (
                {**self.attributes, **page.attributes} if self.attributes else page.attributes
            )
        if page.listed_attributes:
            self.listed_attributes = self.listed_attributes or []
            self.listed_attributes += zip(page.ids, page.listed_attributes, strict=True)
        if self._max_degree and len(self.ids) > self._max_degree:
            self._check_degree()

    def _extend(self, page: Page) -> None:
        if self.cursor is None:
            self._gathered: list[NodeId] = []
            self._distinct: set[NodeId] = set()
            self._cursors: set[str | None] = set()
            self.ids = self._gathered
        before = len(self._distinct)
        self._distinct.update(page.ids)
        self._idle = 0 if len(self._distinct) > before else self._idle + 1
        if page.cursor is not None:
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
        self.ids, self.finished, self.left_out, self.listed_attributes = (), True, reason, None

    def merge(self, inward: "Listing | None", links: str | None) -> None:
        """Turn this out-list into the node's neighbours in the network that `links` picks.

        A node that its out-list has already left out needs no in-list.
        """
        inward = inward or Listing(self.node, None, False)
        outs, ins = ({str(name): name for name in side.ids} for side in (self, inward))
        for side in (outs, ins):
            side.pop(str(self.node), None)
        ids = [name for key, name in outs.items() if key in ins]
        if links != "mutual":
            self.split = len(ids), len(outs) - len(ids)
            ids += [name for key, name in outs.items() if key not in ins]
            ids += [name for key, name in ins.items() if key not in outs]
        self.ids = ids
        self.attributes = {**(inward.attributes or {}), **(self.attributes or {})}
        described = [*(self.listed_attributes or ()), *(inward.listed_attributes or ())]
        if links == "mutual":
            described = [pair for pair in described if str(pair[0]) in outs and str(pair[0]) in ins]
        self.listed_attributes = described
        if reason := self.left_out or inward.left_out:
            self._leave_out(reason)
            self.split = self.split and (0, 0)

    def enter(self, known: KnownGraph, node: int) -> None:
        """Add the finished list to the known graph."""
        known.add(node, self.ids)
        if self.left_out:
            known.left_out[self.left_out] += 1
        if self.split:
            known.directed[node] = self.split
        if self.attributes:
            earlier = known.attributes.get(node)
            known.attributes[node] = {**earlier, **self.attributes} if earlier else self.attributes
        for name, attributes in self.listed_attributes or ():
            known.attributes.setdefault(known.names[name], attributes)
