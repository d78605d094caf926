"""A list's pages by their numbers."""

import msgspec

from oracles.errors import OracleError, RequestFailed
from oracles.http.list_reader import ListReader, Place
from oracles.http.paging import Offset
from oracles.http.routes import with_params
from oracles.http.server import Server
from oracles.protocol import Page

_MOST_REDIRECTS = 5


class NumberedList:
    """One of a profile's lists, whose pages can be had in any order.

    A number carries nothing over from the page before, as a cursor does. So the cursors are
    remembered here, and a page that repeats the one before it is still noticed.
    """

    def __init__(self, reader: ListReader, page_size: int | None, server: Server) -> None:
        self._reader, self._page_size, self._server = reader, page_size, server
        self._cursors: dict[tuple[str, int], Place] = {}
        self._redirected: dict[tuple[str, int], list[Page]] = {}

    async def page(self, node: str, number: int) -> Page:
        """A redirect must not take up a number, so it fails, and the next try follows it."""
        key = node, number
        redirects = self._redirected.get(key, [])
        place = Place.parse(redirects[-1].cursor) if redirects else self._place(node, number)
        call = self._reader.call(node, place)
        reply = await self._server.send(call)
        page = self._reader.read(node, place, call, reply)
        self._redirected.pop(key, None)
        if reply.redirect is not None:
            if len(redirects) == _MOST_REDIRECTS:
                raise OracleError("the API's redirects loop")
            self._redirected[key] = [*redirects, page]
            raise RequestFailed("the API redirects")
        if page.ids and number and place == self._cursors.get(key) and self._in_doubt:
            raise self._wrong_size()
        self._cursors.pop(key, None)
        if page.cursor is not None:
            self._cursors[node, number + 1] = Place.parse(page.cursor)
        names = [step.renamed for step in (*redirects, page) if step.renamed is not None]
        return page._replace(renamed=names[-1] if names else None)

    def _place(self, node: str, number: int) -> Place:
        """The first page is numbered too: without a number, Gitea sends the whole list."""
        known = self._cursors.get((node, number))
        if number and self._in_doubt and (node, 1) in self._cursors:
            if not known:
                raise self._wrong_size()
            return known  # if anything follows the short first page, the size is wrong
        listing = self._reader.listing
        before = number * (self._page_size or self._reader.longest) if listing.cap else 0
        place = known or Place(before=before, guessed=number > 0)
        target = listing.call(node).target
        params = listing.paging.params_at(number, self._page_size) or {}
        if self._reader.in_body:
            return msgspec.structs.replace(place, target=target, params=params)
        return msgspec.structs.replace(place, target=with_params(target, params))

    @property
    def _in_doubt(self) -> bool:
        """Whether offsets rest on a page size that the server has never shown. It may be less."""
        by_offset = isinstance(self._reader.listing.paging, Offset)
        return by_offset and self._reader.longest < (self._page_size or 0)

    def _wrong_size(self) -> OracleError:
        return OracleError(
            f"this server's pages hold {self._reader.longest} ids, not {self._page_size}: correct"
            " or remove 'page_size' in the profile"
        )
