"""Getting the replies that an ask needs: from an earlier run if it has them, or from the source."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from crawler.fetching import adapters
from crawler.fetching.answers import Answers, HeldList, is_blank
from crawler.fetching.entering import NotFetched
from crawler.fetching.listing import WAY_ROUND
from crawler.fetching.outages import OutageDetector
from crawler.fetching.sender import Sender
from crawler.log.pages import Lookup, encoded
from crawler.log.writer import RunLog
from oracles.errors import BatchTooLarge, InputError, OracleError
from oracles.protocol import Direction, NodeId, Page, RequestKind, Traits

_EMPTY_LISTS_TO_TEST = 5
_TRIES_OF_AN_EMPTY_LIST = 4
_PAGES_TO_A_PROBE = _MOST_STALLS = 10
_BATCHES_BEFORE_GROWING = 8
"""A batch that was too heavy may have been a stray fault. If it was not, one request in nine is
then spent on finding that out."""


class Fetcher:
    """The filler of a run's `answers`. It asks for nothing that they hold.

    With no oracle it is offline.
    """

    def __init__(
        self,
        oracle: Any,
        traits: Traits,
        sender: Sender,
        log: RunLog | None,
        answers: Answers,
        earlier: Answers | None,
    ) -> None:
        self.answers = answers
        self.queries = len(answers.lists)
        self.reused = log.run.checkpoint.reused if log else 0
        self.refusal: OracleError | None = None
        """If it is set, it is raised in place of any request."""
        self.remote = oracle is not None and not traits.local
        self.outages = OutageDetector(answers.lists.values() if self.remote else ())
        self._oracle, self._traits, self.sender = oracle, traits, sender
        self._log, self._earlier = log, earlier
        self._page: Any = oracle is not None and adapters.pager_of(oracle, traits)
        self._batch = traits.pages_batch or 1
        self._good_batches = self._empty_lists = 0
        self._blanks_at_random = False

    async def resolve(self, name: NodeId) -> NodeId | None:
        """The stable id behind a typed name, if there is one."""
        oracle = self._oracle
        if not hasattr(oracle, "resolve") or (hasattr(oracle, "is_id") and oracle.is_id(name)):
            return name
        found = await self.sender.send("resolve", None, oracle.resolve, name)
        await self.sender.make_safe()
        return None if found is None else adapters.plain_id(found)

    async def whole(self, lists: Iterable[HeldList], until_paged: bool) -> None:
        """Read a node's lists to their ends; or, if `until_paged`, to a page with a cursor."""
        for held in lists:
            listing, restarted = self.answers.listing(held), False
            while not listing.finished and not (until_paged and listing.page_size):
                cursor, had_ids = listing.cursor, bool(listing.ids)
                # A cursor that came with a numbered page need not be one that `page` takes.
                by_number = cursor is not None and self._slices(held, listing.pages)
                page = await self._obtain(held, listing.pages, cursor, by_number)
                if page is None and cursor is not None:
                    if had_ids and (restarted or by_number):
                        raise OracleError(
                            f"the list of {held.node!r} broke off twice before its end. If the API"
                            ' ends its lists with a 404, give the profile a rule that means "end";'
                            f" or {WAY_ROUND}"
                        )
                    restarted = True
                listing.take(page)
                if not listing.finished:
                    self.answers.listing(held)
            if listing.left_out or not listing.finished:
                return

    def _slices(self, held: HeldList, place: int) -> bool:
        """Whether the page at this place is to be asked for by its number."""
        traits = self._traits
        numbered = bool(traits.numbered_pages) and not traits.sampled_pages
        return numbered and place > 0 and not (held.listing and held.listing.broke_off)

    def places(self, held: HeldList, place: int) -> Iterator[int]:
        """The pages that answer an ask for one: itself, and the next for as long as they stall.
        Each must be held before the next is drawn."""
        yield place
        if place >= 0 and not self._slices(held, place + 1):
            for later in range(place + 1, place + 1 + _MOST_STALLS):
                if not held.stalls(later - 1):
                    return
                yield later

    async def page(self, held: HeldList, place: int) -> None:
        for each in self.places(held, place):
            if each not in held.replies:
                await self._one_page(held, each)

    async def _one_page(self, held: HeldList, place: int) -> None:
        by_number, cursor = place < 0 or self._slices(held, place), None
        if place > 0 and not by_number:
            before = held.page(place - 1) if place - 1 in held.replies else None
            if before is None or before.cursor is None:
                raise InputError(f"page {place} of {held.node!r} does not follow a page with more")
            cursor = before.cursor
        await self._obtain(held, place, cursor, by_number)
        if cursor is not None:
            self.answers.listing(held)  # refuses a list that loops or never ends

    async def first_pages(self, lists: Sequence[HeldList]) -> None:
        """In as few requests as the source allows. All the lists have one direction."""
        wanted = [held for held in lists if 0 not in held.replies and not self._borrow(held, 0)]
        batched = self._traits.batch_directions or self._traits.directions
        if wanted and self._traits.pages_batch and wanted[0].direction in batched:
            for group in self._by_kind(wanted, [held.node for held in wanted]):
                while group:
                    size = self._batch
                    try:
                        await self._ask_batch(group[:size])
                        group = group[size:]
                        self._good_batches += 1
                        if self._good_batches % _BATCHES_BEFORE_GROWING == 0:
                            self._batch = min(2 * self._batch, self._traits.pages_batch)
                    except BatchTooLarge:
                        self._good_batches = 0
                        self._batch = min(self._batch, (min(size, len(group)) + 1) // 2)
                        group = group if len(group[:size]) > 1 else group[1:]
        for held in lists:
            await self.page(held, 0)

    async def _ask_batch(self, lists: Sequence[HeldList]) -> None:
        """A node that the reply has an error for is left without a page."""
        names = [held.node for held in lists]
        self._require_source(names[0])
        ask = self._oracle.pages, names, lists[0].direction
        reply = await self.sender.send("pages", lists[0].query, *ask)
        if reply is None:
            return
        suspect = False
        pages = adapters.checked_batch(reply, names, self._traits.local)
        for held, page in zip(lists, pages, strict=True):
            if not isinstance(page, Exception):
                suspect |= self._hold(held, 0, page)
        await self.sender.make_safe()
        if suspect:
            await self.outages.test(self.probe_list)

    async def counts(self, names: Sequence[NodeId]) -> None:
        """Look up those of these nodes that have not been looked up."""
        held, earlier = self.answers.lookups, self._earlier.lookups if self._earlier else {}
        names = [name for name in names if str(name) not in held]
        if borrowed := [(name, earlier[str(name)]) for name in names if str(name) in earlier]:
            self._hold_lookup(borrowed)
        wanted, size = [name for name in names if str(name) not in held], self._traits.counts_batch
        if wanted and not size:
            raise InputError("this source cannot look up counts")
        for group in self._by_kind(wanted, wanted):
            while group:
                self._require_source(group[0])
                try:
                    reply = await self.sender.send(
                        "counts", None, self._oracle.counts, group[:size]
                    )
                except BatchTooLarge:
                    if (size := len(group[:size]) // 2) == 0:
                        raise
                    continue
                said = adapters.checked_counts(reply or {}, group[:size], self._traits)
                self._hold_lookup(list(zip(group, said, strict=False)))
                await self.sender.make_safe()
                group = group[size:]

    def _by_kind(self, items: Sequence[Any], names: Sequence[NodeId]) -> list[list[Any]]:
        """One request covers only one side of a two-sided network."""
        kinds = [str(name).partition(":")[0] if self._traits.kinds else "" for name in names]
        order = sorted(range(len(items)), key=kinds.__getitem__)
        return [[items[at] for at in group] for _, group in groupby(order, kinds.__getitem__)]

    def _hold_lookup(self, nodes: list[tuple[NodeId, Lookup]]) -> None:
        self.answers.lookups.update((str(name), said) for name, said in nodes)
        if self._log:
            self._log.lookup(nodes)

    async def probe(self, node: NodeId, direction: Direction) -> Page | None:
        """Ask again for the beginning of a list, only to compare it. The reply is not held."""
        self._require_source(node)
        page: Page | None = await self._ask_page(None, node, direction, None)
        renamed = None
        for _ in range(_PAGES_TO_A_PROBE):
            if page is None or page.ids or page.cursor is None:
                break
            renamed = renamed or page.renamed
            page = await self._ask_page(None, node, direction, page.cursor)
        await self.sender.make_safe()
        return page._replace(renamed=renamed) if page and renamed else page

    async def probe_list(self, held: HeldList) -> Page | None:
        return await self.probe(held.node, held.direction)

    def withdraw_doubtful(self) -> list[tuple[int, int]]:
        """Forget the replies that proved false. Returns the query and the place of each."""
        doubtful = self.outages.doubtful
        self.answers.withdraw(doubtful)
        self.queries = len(self.answers.lists)
        self.outages = OutageDetector(self.answers.lists.values())
        return [(held.query, place) for held, place in doubtful]

    def _require_source(self, node: NodeId) -> None:
        if self.refusal:
            raise self.refusal
        if self._oracle is None:
            raise NotFetched(f"the run is offline, and needs {node!r}, which was never fetched")

    def _ask_page(self, query: int | None, node: NodeId, side: Direction, cursor: Any) -> Any:
        kind: RequestKind = "page" if cursor is None else "later page"
        return self.sender.send(kind, query, self._page, node, side, cursor)

    async def _obtain(
        self, held: HeldList, place: int, cursor: str | None, by_number: bool
    ) -> Page | None:
        if self._earlier and self._borrow(held, place):
            return held.page(place)
        if self.refusal or self._oracle is None:
            self._require_source(held.node)
        page: Page | None
        before = self.sender.requests
        try:
            if by_number:
                pager = adapters.checking(self._oracle.page_at, self._traits)
                ask: tuple[Any, ...] = (
                    pager,
                    held.node,
                    held.direction,
                    place if place > 0 else -1 - place,
                )
                page = await self.sender.send("later page", held.query, *ask)
            else:
                kind: RequestKind = "page" if cursor is None else "later page"
                ask = self._page, held.node, held.direction, cursor
                page = await self.sender.send(kind, held.query, *ask)
                if self.remote and page and not place and is_blank(page):
                    page = await self._confirm_empty(held, page)
        except OracleError as error:
            error.add_note(f"asked about {held.node!r}")
            raise
        finally:
            if not held.asked and self.sender.requests > before:
                held.asked = True
                self.queries += 1
        suspect = self._hold(held, place, page)
        if self.remote:
            await self.sender.make_safe()
            if suspect:
                await self.outages.test(self.probe_list)
        return page

    async def _confirm_empty(self, held: HeldList, page: Page | None) -> Page | None:
        """In an undirected network a node that was listed has a neighbour, so an empty list is a
        hidden one or a fault. The first few are asked for again, and all are if one was a fault."""
        if held.direction != "any" or not held.query:
            return page
        self._empty_lists += 1
        tries = _TRIES_OF_AN_EMPTY_LIST if self._blanks_at_random else 1
        for _ in range(
            tries * (self._blanks_at_random or self._empty_lists <= _EMPTY_LISTS_TO_TEST)
        ):
            page = await self._ask_page(held.query, held.node, held.direction, None)
            if not is_blank(page):
                self._blanks_at_random = True
                break
        return page

    def _borrow(self, held: HeldList, place: int) -> bool:
        earlier = self._earlier and self._earlier.find(held.node, held.direction)
        if not earlier or place not in earlier.replies:
            return False
        self.reused += not held.replies
        self._hold(held, place, earlier.page(place))
        return True

    def _hold(self, held: HeldList, place: int, page: Page | None) -> bool:
        """Keep and log a reply. Returns whether it makes an outage likely."""
        if not held.asked:
            held.asked = True
            self.queries += 1
        held.replies[place] = page
        if self._log or self.remote:
            text = encoded(page)
            if self.remote:  # text takes far less memory, and a run that begins again needs it
                held.replies[place] = text
            if self._log:
                self._log.answer(held.query, place, held.node, held.direction, text)
        return self.remote and self.outages.note(held, place, is_blank(page))
