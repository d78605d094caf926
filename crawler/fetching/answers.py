"""The replies that a run holds, whether they have just come or were read from a log."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from crawler.fetching.listing import Listing, directions_to_ask, neighbours_from, stalls
from crawler.log.database import Database, LogError
from crawler.log.json_text import decode
from crawler.log.pages import EncodedPage, Lookup, logged_lookups, logged_pages, page_of
from crawler.log.runs import Run
from crawler.settings import Settings
from oracles.protocol import Direction, NodeId, Page, Traits

Reply = Page | EncodedPage | None


class HeldList:
    """The replies to one query, by their places in the list. Sample k has the place -1 - k.

    A list that is read by cursor and breaks off begins again at the next place.
    """

    __slots__ = ("asked", "direction", "listing", "node", "query", "replies")

    def __init__(self, node: NodeId, direction: Direction, query: int) -> None:
        self.node, self.direction, self.query = node, direction, query
        self.replies: dict[int, Reply] = {}
        self.asked = False
        """Whether it counts as a query yet. Until then it only has a share of the budget."""
        self.listing: Listing | None = None

    def page(self, place: int) -> Page | None:
        reply = self.replies[place]
        return reply if reply is None or isinstance(reply, Page) else page_of(*reply)

    def release(self) -> None:
        """Let go of what the known graph now has. Only pages that are held as text are kept."""
        self.listing = None
        if type(self.replies.get(0)) is Page:
            self.replies.clear()

    def is_blank(self, place: int) -> bool:
        """Whether the reply is "unavailable", or is empty and ends the list."""
        return not self._text_has_ids(place) and is_blank(self.page(place))

    def stalls(self, place: int) -> bool:
        """Whether the reply is empty and does not end the list."""
        return not self._text_has_ids(place) and stalls(self.page(place))

    def _text_has_ids(self, place: int) -> bool:
        """Whether the reply is held as text that has ids, which is told without decoding it."""
        reply = self.replies[place]
        return reply is not None and not isinstance(reply, Page) and reply[0] not in (None, "[]")

    @property
    def ends(self) -> bool:
        """Whether the last page held is the list's last."""
        page = self.page(max(self.replies))
        return page is None or page.cursor is None


def is_blank(page: Page | None) -> bool:
    return page is None or (not len(page.ids) and page.cursor is None)


class Answers:
    """A run's lists and lookups. Lists are numbered in the order in which they were granted."""

    def __init__(self, traits: Traits, settings: Settings) -> None:
        self.directions = directions_to_ask(traits, settings.links)
        self.mutual = settings.links == "mutual" or self.directions == ("out",)
        self.lists: dict[str, HeldList] = {}
        self.lookups: dict[str, Lookup] = {}
        self._traits, self._settings = traits, settings
        self._aliases: dict[str, HeldList] = {}
        self._numbers: Iterator[int] = count()

    @classmethod
    def logged(cls, database: Database, run: Run) -> "Answers":
        answers = cls(run.traits, run.settings)
        held = HeldList("", "any", -1)
        for query, place, text, direction, ids, extras in logged_pages(database, run.id):
            if query != held.query:
                try:
                    node = decode(text)
                except ValueError:
                    raise LogError("an answer cannot be read: the log is damaged") from None
                held = answers.lists[f"{direction} {node}"] = HeldList(node, direction, query)
                held.asked = True
            held.replies[place] = ids, extras
        for pairs in logged_lookups(database, run.id):
            answers.lookups.update((str(node), said) for node, said in pairs)
        answers._fill_gaps()
        answers.rename(run.checkpoint.aliases)
        return answers

    def _fill_gaps(self) -> None:
        """New lists take the numbers that a kill left unused, as they would have without it."""
        used = {held.query for held in self.lists.values()}
        self._numbers = (number for number in count() if number not in used)

    def find(self, node: NodeId, direction: Direction) -> HeldList | None:
        key = f"{direction} {node}"
        return self.lists.get(key) or self._aliases.get(key)

    def begin(self, node: NodeId, direction: Direction) -> HeldList:
        held = self.lists[f"{direction} {node}"] = HeldList(node, direction, next(self._numbers))
        return held

    def rename(self, aliases: Mapping[str, NodeId]) -> None:
        """Let a list that was read under an alias stand for the node's own, if that is not read."""
        for alias, node in aliases.items():
            for direction in self.directions:
                if held := self.find(alias, direction):
                    self._aliases[f"{direction} {node}"] = held

    def withdraw(self, replies: Iterable[tuple[HeldList, int]]) -> None:
        """Forget these replies, and give back to the budget every list that then has none."""
        for held, place in replies:
            held.replies.pop(place, None)
            held.listing = None
        self.release_unasked()

    def listing(self, held: HeldList) -> Listing:
        """The list from its first page, as far as the replies go."""
        listing = held.listing
        if listing is None:
            rules = self._settings.max_degree, self._traits.multigraph
            listing = held.listing = Listing(held.node, held.direction, *rules)
        while not listing.finished and listing.pages in held.replies:
            listing.take(held.page(listing.pages))
        return listing

    def lists_of(self, node: NodeId) -> list[HeldList]:
        return [held for side in self.directions if (held := self.find(node, side))]

    def whole(self, node: NodeId) -> Listing | None:
        return self.joined(self.lists_of(node))

    def joined(self, lists: Iterable[HeldList]) -> Listing | None:
        """A node's neighbours, if all these lists of its are finished or one leaves it out."""
        if len(self.directions) == 1:
            for held in lists:
                listing = held.listing
                if (listing and listing.finished) or (listing := self.listing(held)).finished:
                    return listing
            return None
        sides = list(map(self.listing, lists))
        if sum(side.finished for side in sides) == 2 or any(side.left_out for side in sides):
            return neighbours_from(sides, self._settings.links)
        return None

    def release_unasked(self) -> None:
        """Give back to the budget every list that has no reply."""
        self.lists = {key: held for key, held in self.lists.items() if held.replies}
        self._fill_gaps()

    def add_earlier(self, other: "Answers", left_out: Iterable[NodeId]) -> None:
        """Gather another run's answers for reuse. They win, unless they are less complete.

        Logs of format 0001 hold the nodes that a user left out as if they were unavailable.
        """
        skipped = set(map(str, left_out))
        for key, held in other.lists.items():
            if str(held.node) in skipped and held.page(max(held.replies)) is None:
                continue
            if key not in self.lists or held.ends or not self.lists[key].ends:
                self.lists[key] = held
        self.lookups |= other.lookups
