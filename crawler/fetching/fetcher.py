"""A node's whole answer: from the log where it is there, and page by page where it is not."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from crawler.fetching.adapters import pager_of, plain_id
from crawler.fetching.ledger import Ledger, Past
from crawler.fetching.listing import WAY_ROUND, Listing, directions_to_ask
from crawler.fetching.sender import Sender
from crawler.settings import Settings
from oracles.errors import OracleError
from oracles.protocol import Direction, NodeId, Traits


class NotFetched(OracleError):
    """An offline run needs a list that no logged run has."""


def in_flight_bound(traits: Traits, settings: Settings) -> int:
    """The most requests that can be sent and not yet committed, to a source that is not local."""
    return min(settings.walkers, traits.concurrency or settings.walkers)


class Fetcher:
    """With no oracle it is offline."""

    def __init__(
        self,
        oracle: Any,
        traits: Traits,
        settings: Settings,
        sender: Sender,
        ledger: Ledger | None,
        past: Past,
    ) -> None:
        self.directions = directions_to_ask(traits, settings.links)
        self.queries = 0
        self.reused = past.reused
        self._oracle, self._sender, self._ledger, self._shelf = oracle, sender, ledger, past.shelf
        self._page = oracle is not None and pager_of(oracle, traits)
        self._links, self._rules = settings.links, (settings.max_degree, traits.multigraph)
        self._left_out = set(map(str, settings.leave_out))
        self._secure = ledger is not None and not traits.local
        bound = in_flight_bound(traits, settings)
        self._alone = bound == 1
        self._gate: AbstractAsyncContextManager[Any] | None = None
        if bound < settings.walkers:
            self._gate = asyncio.Semaphore(bound)

    async def resolve(self, name: NodeId) -> NodeId | None:
        """The stable id behind a typed name, if there is one."""
        oracle = self._oracle
        if not hasattr(oracle, "resolve") or (hasattr(oracle, "is_id") and oracle.is_id(name)):
            return name
        found = await self._sender.send(None, oracle.resolve, name)
        return None if found is None else plain_id(found)

    async def fetch(self, query: int, node: NodeId) -> Listing:
        """`query` is the number of the node's first list among the run's queries."""
        if self._gate is None and len(self.directions) == 1:
            return await self._list(query, node, self.directions[0])
        async with self._gate or nullcontext():
            listing = await self._list(query, node, self.directions[0])
            if len(self.directions) == 2:
                inward = None if listing.left_out else await self._list(query + 1, node, "in")
                listing.merge(inward, self._links)
        return listing

    async def _list(self, query: int, node: NodeId, direction: Direction) -> Listing:
        listing, ledger = Listing(node, *self._rules), self._ledger
        saved = self._shelf and self._shelf.take(node, direction)
        if saved:
            for page in saved.pages:
                if not listing.finished:
                    if ledger and not saved.own:
                        ledger.answer(query, listing.pages, node, direction, page)
                    listing.take(page)
            self.queries += 1
            self.reused += not saved.own
        counted, restarted = bool(saved), False
        skipped = self._left_out and str(node) in self._left_out
        while not listing.finished:
            if not self._page:
                raise NotFetched(f"the run is offline, and needs {node!r}, which was never fetched")
            before = self._sender.requests
            try:
                ask = self._page, node, direction, listing.cursor
                page = None if skipped else await self._sender.send(query, *ask)
            except OracleError as error:
                error.add_note(f"asked about {node!r}")
                raise
            finally:
                if not counted and (self._sender.requests > before or skipped):
                    self.queries, counted = self.queries + 1, True
            if page is None and listing.cursor is not None:
                if restarted and listing.ids and not skipped:
                    raise OracleError(
                        f"the list of {node!r} broke off twice before its end; {WAY_ROUND}"
                    )
                restarted = True
            listing.take(page)
            if ledger:
                ledger.answer(query, listing.pages - 1, node, direction, page)
                if self._secure and self._alone:
                    ledger.secure()
                elif self._secure:
                    await ledger.secured()
        return listing
