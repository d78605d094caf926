"""The asks in flight: granted, and their replies used, in an order that ignores timing."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from crawler.fetching.answers import HeldList
from crawler.fetching.entering import enter, enter_list
from crawler.fetching.fetcher import Fetcher
from crawler.fetching.listing import stalls
from crawler.settings import Settings
from crawler.walking import asks
from crawler.walking.asks import Ask, BatchAsk, CountsAsk, Entry, PageAsk
from crawler.walking.known import KnownGraph
from oracles.protocol import Direction

_Lists = dict[tuple[int, Direction], HeldList]


class AskQueue:
    """The queue between a walk and the fetcher, which also keeps to the budget of queries.

    A granted ask is sent at once if the queue is `concurrent`, and else when its turn comes.
    """

    def __init__(
        self,
        known: KnownGraph,
        fetcher: Fetcher,
        settings: Settings,
        in_flight: int,
    ) -> None:
        self.budget = settings.query_limit
        self.concurrent = False
        self.until_paged = False
        """Whether a whole list is given up at a page with a cursor, and entered as pages."""
        self.on_entry: Callable[[Entry], None] | None = None
        self._known, self._fetcher, self._answers = known, fetcher, fetcher.answers
        self._size, self._left_out = settings.walkers, set(map(str, settings.leave_out))
        self._gate = asyncio.Semaphore(in_flight) if in_flight < self._size else None
        self.pending: dict[Ask, _Lists] = {}
        self._tasks: dict[Ask, asyncio.Task[None]] = {}
        self._only_whole = True
        self._all_new = not (self._answers.lists or self._left_out)
        """Whether every list that the known graph lacks is sure to be new and to be asked for."""
        self.refused = False

    def __bool__(self) -> bool:
        return bool(self.pending)

    def grant(self, wanted: Sequence[Ask]) -> None:
        """Take on as many of `wanted` as there is room and budget for.

        After one is refused none is granted, so that the run is a prefix of any longer one.
        """
        pending = self.pending
        for ask in wanted:
            if ask not in pending:
                if len(pending) == self._size or self.refused:
                    break
                if self._all_new and not isinstance(ask, tuple):
                    self._reserve_new(ask)
                elif needed := self._unanswered(ask):
                    self._reserve(ask, needed)

    def _unanswered(self, ask: Ask) -> Sequence[tuple[int, Direction]]:
        return asks.unanswered(self._known, ask, self._answers.directions)

    def _reserve_new(self, node: int) -> None:
        """`_reserve` for the commonest case, which takes a fifth off a crawl of a file."""
        known, answers = self._known, self._answers
        if known.hidden:
            self._all_new = False
            self.grant([node])
        elif len(answers.lists) + len(answers.directions) > self.budget:
            self.refused = True
        elif not known.nodes["asked"][node]:
            lists = self.pending[node] = {}
            for side in answers.directions:
                lists[node, side] = answers.begin(known.names.ids[node], side)
            if self.concurrent:
                self._send(node)

    def _reserve(self, ask: Ask, needed: Sequence[tuple[int, Direction]]) -> None:
        answers, ids, lists = self._answers, self._known.names.ids, {}
        if isinstance(ask, tuple):
            self._only_whole = self._all_new = False
        if not isinstance(ask, CountsAsk):
            if self._known.hidden or self._left_out:
                needed = [pair for pair in needed if not self._is_left_out(ask, pair[0])]
            found = [answers.find(ids[node], side) for node, side in needed]
            new = found.count(None)
            if new and len(answers.lists) + new > self.budget:
                self.refused = True
                return
            for pair, held in zip(needed, found, strict=True):
                lists[pair] = held or answers.begin(ids[pair[0]], pair[1])
        self.pending[ask] = lists
        if self.concurrent:
            self._send(ask)

    def _is_left_out(self, ask: Ask, node: int) -> bool:
        """A node that the user left out counts as unavailable from the first reply not held."""
        name = self._known.names.ids[node]
        if node in self._known.hidden and node >= len(self._known.starts):
            return True
        if str(name) not in self._left_out:
            return False
        if not isinstance(ask, tuple):
            return self._answers.whole(name) is None
        assert not isinstance(ask, CountsAsk)
        held = self._answers.find(name, ask.direction)
        return not held or (ask.place if isinstance(ask, PageAsk) else 0) not in held.replies

    def send_ahead(self) -> None:
        """From now on send each ask as it is granted."""
        self.concurrent = True
        for ask in self.pending:
            self._send(ask)

    def _send(self, ask: Ask) -> None:
        """An ask that might need a page that another is fetching waits for its turn."""
        lists = self.pending[ask].keys()
        for other in () if self._only_whole else self.pending:
            by_page = isinstance(ask, PageAsk) and isinstance(other, PageAsk)
            if other != ask and not by_page and not lists.isdisjoint(self.pending[other]):
                return
        self._tasks[ask] = asyncio.create_task(self._fetch(ask, self.pending[ask]))

    async def _fetch(self, ask: Ask, lists: _Lists) -> None:
        fetcher, held = self._fetcher, list(lists.values())
        async with self._gate or nullcontext():
            if not isinstance(ask, tuple):
                await fetcher.whole(held, self.until_paged)
            elif isinstance(ask, CountsAsk):
                ids = self._known.names.ids
                await fetcher.counts([ids[node] for node in dict.fromkeys(ask.nodes)])
            elif isinstance(ask, BatchAsk):
                await fetcher.first_pages(held)
            elif held:
                await fetcher.page(held[0], ask.place)

    async def deliver(self) -> None:
        """Enter the reply to the ask that was granted earliest."""
        ask, lists = next(iter(self.pending.items()))
        if task := self._tasks.get(ask):
            task.result() if task.done() else await asyncio.shield(task)
            del self._tasks[ask]
        elif isinstance(ask, tuple) or self._gate:
            await self._fetch(ask, lists) if self._unanswered(ask) else None
        elif self._only_whole or self._unanswered(ask):
            await self._fetcher.whole(lists.values(), self.until_paged)
        del self.pending[ask]
        if self._only_whole and lists and not isinstance(ask, tuple):
            listing = self._answers.joined(lists.values())
            if listing and not (self.until_paged and listing.page_size):
                enter_list(self._known, ask, listing, lists.values())
                if self.on_entry:
                    self.on_entry((asks.WHOLE, ask, 0, 0, 0))
                return
        for entry in self._entries(ask, lists):
            enter(self._known, self._answers, entry)
            if self.on_entry:
                self.on_entry(entry)

    def _entries(self, ask: Ask, lists: _Lists) -> list[Entry]:
        if not isinstance(ask, tuple):
            if not self._only_whole and not self._unanswered(ask):
                return []
            pages = self.until_paged and self._pages_to_a_cursor(lists)
            return pages or [(asks.WHOLE if lists else asks.LEFT_OUT, int(ask), 0, 0, 0)]
        entries: list[Entry] = []
        requests = 1
        for node, direction in dict.fromkeys(self._unanswered(ask)):
            side = asks.DIRECTIONS.index(direction)
            if isinstance(ask, CountsAsk):
                entries.append((asks.COUNTS, int(node), 0, 0, requests))
            elif (node, direction) not in lists:
                entries.append((asks.LEFT_OUT, int(node), 0, 0, 0))
                continue
            elif isinstance(ask, PageAsk) and ask.sample:
                entries.append((asks.SAMPLE, int(node), side, int(ask.number), requests))
            else:
                first = int(ask.number) if isinstance(ask, PageAsk) else 0
                for place in self._fetcher.places(lists[node, direction], first):
                    entries.append((asks.PAGE, int(node), side, place, requests * (place == first)))
            requests = 0
        return entries

    def _pages_to_a_cursor(self, lists: _Lists) -> list[Entry]:
        """The pages up to the first that shows that the source pages, if one does."""
        if not any(self._answers.listing(held).page_size for held in lists.values()):
            return []
        self._only_whole = self._all_new = False
        entries: list[Entry] = []
        for (node, direction), held in lists.items():
            for place in sorted(held.replies):
                page, side = held.page(place), asks.DIRECTIONS.index(direction)
                entries.append((asks.PAGE, int(node), side, place, int(not stalls(page))))
                if page and len(page.ids) and page.cursor is not None:
                    return entries
        return []

    async def finish(self) -> None:
        """Fetch what was granted but is no longer needed, so that the cost never varies."""
        for ask, lists in self.pending.items():
            if task := self._tasks.get(ask):
                await asyncio.shield(task)
            elif self._unanswered(ask):
                await self._fetch(ask, lists)
        self.pending.clear()

    async def cancel(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
