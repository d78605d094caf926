"""A handful of requests that show what a profile reads from its API, and what to change."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from oracles.errors import NodeUnavailable, OracleError, RequestFailed
from oracles.http import suggestions
from oracles.http.oracle import HttpOracle
from oracles.protocol import Direction, NodeId, Page

MOST_REQUESTS = 20
_TRIES = 3  # enough for a token to be renewed, or for a name to be redirected
_NEIGHBOURS = 2
_OPPOSITE: dict[Direction, Direction] = {"any": "any", "out": "in", "in": "out"}


@dataclass
class ProbeReport:
    """What a probe saw. `problems` would spoil a crawl, and `suggestions` would improve one."""

    source: str
    start: NodeId
    requests: int = 0
    seen: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)


async def probe(oracle: HttpOracle, start: NodeId) -> ProbeReport:
    """Try each request of the oracle's profile near `start`, with at most `MOST_REQUESTS`."""
    trial = Probe(oracle, start)
    async with oracle:
        await trial.run()
    report, mask = trial.report, oracle.server.secrets.mask_data
    report.seen = {topic: mask(text) for topic, text in report.seen.items()}
    report.problems = [*dict.fromkeys(map(mask, report.problems))]
    report.suggestions = [*dict.fromkeys(map(mask, report.suggestions))]
    return report


class _OutOfRequests(Exception):
    pass


class Probe:
    """One probe of an API."""

    def __init__(self, oracle: HttpOracle, start: NodeId) -> None:
        self.report = ProbeReport(oracle.traits.name, start)
        self._oracle, self._traits = oracle, oracle.traits
        self._seen, self._problems = self.report.seen, self.report.problems
        self._first: dict[tuple[NodeId, Direction], Page] = {}
        tight = [seconds / count for count, seconds in self._traits.rates if count < MOST_REQUESTS]
        self._pause = max(tight, default=0.0)

    async def run(self) -> None:
        try:
            await self._step("start", self._resolve)
            if not self._problems:
                for direction in self._traits.directions:
                    await self._step(_list_name(direction), self._own_list, direction)
            if self._first:
                await self._step("listed back", self._neighbours)
                await self._step("counts", self._counts)
                await self._step("batch", self._batches)
                await self._step("unknown id", self._unknown)
        except _OutOfRequests:
            self._seen["stopped"] = f"after {MOST_REQUESTS} requests"
        self._describe_access()

    async def _step(self, topic: str, check: Callable[..., Awaitable[None]], *what: Any) -> None:
        self._oracle.server.latest_reply = None
        try:
            await check(*what)
        except NodeUnavailable as error:
            self._problems.append(f"{topic}: unknown or private ({error}). Check the URL too.")
        except OracleError as error:
            self._problems.append(f"{topic}: {error}")
            reply = self._oracle.server.latest_reply
            unread = reply and reply.status == 200 and "list" in topic
            if reply and unread and (lines := suggestions.for_unread_reply(reply)):
                advice = f"These keys fit the whole reply, with no 'subject': {'; '.join(lines)}"
                self.report.suggestions.append(advice)

    async def _ask(self, ask: Callable[..., Awaitable[Any]], *what: Any) -> Any:
        for tries_left in reversed(range(_TRIES)):
            if self.report.requests == MOST_REQUESTS:
                raise _OutOfRequests
            await asyncio.sleep(self._pause if self.report.requests else 0)
            self.report.requests += 1
            try:
                return await ask(*what)
            except RequestFailed as error:
                if not tries_left or error.wait:
                    raise
        return None

    async def _page(self, node: NodeId, direction: Direction, cursor: str | None = None) -> Page:
        """The page at the cursor, past any redirects."""
        while True:
            page: Page = await self._ask(self._oracle.page, node, direction, cursor)
            if page.renamed is not None:
                self._seen["renamed"] = f"{node} now goes by {page.renamed}"
                if node == self.report.start:
                    self.report.start = page.renamed
            reply, cursor = self._oracle.server.latest_reply, page.cursor
            if not reply or reply.redirect is None:
                return page

    async def _first_page(self, node: NodeId, direction: Direction) -> Page:
        page = await self._page(node, direction)
        self._first[node, direction] = page
        profile, reply = self._oracle.profile, self._oracle.server.latest_reply
        listing = profile.listings[self._kind(node) or direction]
        if reply and reply.status == 200:
            lookup = bool(self._traits.counts_batch)
            self.report.suggestions += suggestions.for_read_reply(reply, listing, lookup)
        if listing.graphql is not None and not listing.batch:
            self.report.suggestions.append("Add batch = { size = 50 } to read 50 lists at a time.")
        if page.cursor is None and page.total is not None and page.total > 1.5 * len(page.ids):
            self._problems.append(
                f"The list of {node} ends after {len(page.ids):,} ids of a reported"
                f" {page.total:,}. Check its 'paging' and 'total'."
            )
        return page

    async def _resolve(self) -> None:
        typed = self.report.start
        if not self._oracle.is_id(typed):
            self.report.start = await self._ask(self._oracle.resolve, typed)
        found = self.report.start
        self._seen["start"] = str(typed) if found == typed else f"{typed} has the id {found}"

    async def _own_list(self, direction: Direction) -> None:
        name, page = _list_name(direction), await self._first_page(self.report.start, direction)
        self._seen[name] = _describe_page(page)
        if names := sorted({*(page.attributes or ())}.union(*page.listed_attributes or ())):
            self._seen[f"{name}, attributes"] = ", ".join(names)
        if page.listed_counts:
            self._seen[f"{name}, counts"] = "; ".join(
                f"{side} for {sum(n is not None for n in counts)} of {len(counts)} ids"
                for side, counts in page.listed_counts.items()
            )
        if page.cursor is None:
            self._seen[f"{name}, paging"] = "not tried: start at a node with more than one page"
        else:
            self._seen[f"{name}, paging"] = await self._paging(direction, page)

    async def _paging(self, direction: Direction, first: Page) -> str:
        node, size = self.report.start, self._traits.page_size
        second = await self._page(node, direction, first.cursor)
        new = _texts(second.ids) - _texts(first.ids)
        if second.ids and not new:
            self._problems.append("The second page repeats the first. Check 'param' in 'paging'.")
        if new and size not in (None, len(first.ids)):
            self.report.suggestions.append(
                f"If a full page has {len(first.ids)} ids, set page_size = {len(first.ids)}"
            )
        said = f"the second page has {len(new):,} new ids"
        if new and self._traits.numbered_pages:
            picked: Page = await self._ask(self._oracle.page_at, node, direction, 1)
            if self._traits.sampled_pages:
                return f"{said}; a sample has {len(picked.ids):,}"
            if _texts(picked.ids) != _texts(second.ids):
                self._problems.append(
                    "The second page differs when it is asked for by number. Check 'page_size',"
                    " and 'first' in 'paging'."
                )
            return f"{said}, and can be asked for by number"
        return said

    async def _neighbours(self) -> None:
        start, verdicts = self.report.start, []
        for (_, direction), page in list(self._first.items()):
            back = _OPPOSITE[direction] if "in" in self._traits.directions else direction
            skipped = _texts([start, *(page.listed_unavailable or ())])
            for node in [node for node in page.ids if str(node) not in skipped][-_NEIGHBOURS:]:
                try:
                    theirs = await self._first_page(node, back)
                except NodeUnavailable:
                    verdicts.append("unavailable")
                    continue
                found = str(start) in _texts(theirs.ids)
                verdicts.append(
                    "yes" if found else "not on the first page" if theirs.cursor else "no"
                )
                if self._traits.kinds:
                    self._seen[f"list of a {self._kind(node)}"] = _describe_page(theirs)
        self._seen["listed back"] = ", ".join(verdicts) or "not tried: the start has no neighbours"
        if set(verdicts) == {"unavailable"}:
            self._problems.append(
                "No listed id could be read. Is 'id' the value that the URL takes?"
            )
        elif "no" in verdicts and "yes" not in verdicts and self._traits.directions != ("out",):
            self._problems.append(
                f"No neighbour lists {start} back. Check that 'id' is the neighbour's id, and not"
                " the link's. If links have a direction, give [lists.out] and [lists.in]. If the"
                " lists spell the start otherwise, add [[resolve]]."
            )

    def _nodes(self, direction: Direction | None = None) -> list[list[NodeId]]:
        """The nodes whose first page has been read, in a group for each kind."""
        nodes = [*dict.fromkeys(node for node, side in self._first if direction in (side, None))]
        kinds = dict.fromkeys(map(self._kind, nodes))
        return [[node for node in nodes if self._kind(node) == kind] for kind in kinds]

    async def _counts(self) -> None:
        if not (size := self._traits.counts_batch):
            return
        pairs = []
        for nodes in self._nodes():
            counts = await self._ask(self._oracle.counts, nodes[:size])
            for side in self._traits.directions:
                for node, count in zip(nodes, counts.get(side, ()), strict=False):
                    page = self._first.get((node, side))
                    if count is not None:
                        pairs.append((count, len(page.ids) if page and not page.cursor else None))
        checked = [f"{count:,} for a list of {length:,}" for count, length in pairs if length]
        self._seen["counts"] = "; ".join([f"{size} nodes to a request", *checked[:3]])
        if not pairs:
            self._problems.append("The lookup gave no count. Check the expressions in [counts].")

    async def _batches(self) -> None:
        if not (size := self._traits.pages_batch):
            return
        agreed = []
        for direction in self._traits.batch_directions or self._traits.directions:
            for nodes in self._nodes(direction):
                pages = await self._ask(self._oracle.pages, nodes[:size], direction)
                for node, page in zip(nodes, pages, strict=False):
                    alone = self._first[node, direction]
                    agreed.append(isinstance(page, Page) and _agree(page, alone))
                    if isinstance(page, Exception):
                        self._seen["batch, left out"] = f"{node}: {page}"
                    elif not agreed[-1]:
                        self._problems.append(f"The batch gives another list for {node}.")
        self._seen["batch"] = (
            f"{size} lists to a request; {sum(agreed)} of {len(agreed)} equal those read alone"
        )
        if not any(agreed):
            self._problems.append("The batch gave no list. Check its 'entries' and 'key'.")

    async def _unknown(self) -> None:
        """A node that is gone must not pass for one with no links, nor stop the crawl."""
        start = str(self.report.start)
        stem = start.rstrip("0123456789")
        # An id of the same form, since some servers refuse a malformed one in another way.
        unknown = f"{stem}2147483646" if stem != start else f"{start[:-5]}zq0x9"
        if (kind := self._kind(start)) and not unknown.startswith(f"{kind}:"):
            unknown = f"{kind}:zq0x9"
        try:
            page = await self._page(unknown, self._traits.directions[0])
            self._seen["unknown id"] = f"{unknown} gives a list of {len(page.ids)}"
        except NodeUnavailable as error:
            self._seen["unknown id"] = f"{unknown} is gone ({error})"
        except OracleError as error:
            self._seen["unknown id"] = f"{unknown} gives an error: {error}"
            self.report.suggestions.append(
                'If a deleted node answers like the unknown id, add a rule that means "gone".'
            )

    def _describe_access(self) -> None:
        rates = ", ".join(f"{count:,} in {seconds:g} s" for count, seconds in self._traits.rates)
        self._seen["rate"] = rates or "no limit"
        quota = next((page.quota for page in reversed(self._first.values()) if page.quota), None)
        self._seen["quota"] = (
            f"{quota.remaining:,} requests left for {quota.seconds:,.0f} s"
            if quota
            else "not stated"
        )
        credentials = self._oracle.server.credentials
        if credentials.renewer:
            self._seen["token"] = f"renewed as needed ({credentials.renewer.number} so far)"
        else:
            self._seen["token"] = "sent" if credentials.account else "none"

    def _kind(self, node: NodeId) -> str | None:
        return str(node).partition(":")[0] if self._traits.kinds else None


def _list_name(direction: Direction) -> str:
    return "list" if direction == "any" else f"{direction}-list"


def _describe_page(page: Page) -> str:
    said = f"{len(page.ids):,} ids"
    if page.cursor:
        said += f" on the first of {page.page_count:,} pages" if page.page_count else " on page 1"
    if page.total is not None:
        said += f", of a reported {page.total:,}"
    shown = ", ".join(str(node)[:60] for node in page.ids[:3])
    return f"{said}: {shown}{', ...' if page.ids[3:] else ''}" if shown else said


def _agree(batched: Page, alone: Page) -> bool:
    """Whether two first pages, which may differ in length, can be of one list."""
    whole = [_texts(page.ids) for page in (batched, alone) if page.cursor is None]
    return all(_texts([*batched.ids, *alone.ids]) == ids for ids in whole)


def _texts(ids: Sequence[NodeId]) -> set[str]:
    return set(map(str, ids))
