"""Putting answers into the known graph. A live run and a replay both do it here."""

from collections.abc import Iterable

import numpy as np

from crawler.fetching.answers import Answers, HeldList
from crawler.fetching.listing import Listing
from crawler.walking.arrays import Array
from crawler.walking.asks import COUNTS, DIRECTIONS, PAGE, SAMPLE, WHOLE, Entry
from crawler.walking.known import SIDE, UNREPORTED, WITHHELD, KnownGraph
from crawler.walking.partial import PartialList
from oracles.errors import OracleError
from oracles.protocol import Attributes, Direction, Page


class NotFetched(OracleError):
    """An answer is needed that is not held, and there is no source to ask."""


def enter(known: KnownGraph, answers: Answers, entry: Entry) -> None:
    kind, node, side, number, requests = entry
    known.replies += requests
    if kind == WHOLE:
        lists = answers.lists_of(known.names.ids[node])
        listing = answers.joined(lists)
        if listing is None:
            raise NotFetched(f"the list of {known.names.ids[node]!r} is missing")
        enter_list(known, node, listing, lists)
    elif kind in (PAGE, SAMPLE):
        _enter_page(known, answers, node, DIRECTIONS[side], number, kind == SAMPLE)
    elif kind == COUNTS:
        _enter_counts(known, answers, node)
    else:
        known.add(node, ())
        known.left_out["unavailable"] += 1


def enter_list(known: KnownGraph, node: int, listing: Listing, lists: Iterable[HeldList]) -> None:
    """Enter the answer to an ask for a whole list, which `lists` were joined into."""
    replies = listing.pages - listing.stalled_pages
    known.replies += replies
    known.queries += 2 if listing.lengths else 1
    for held in lists:
        held.release()
        if known.partial and (part := known.partial.get((node, held.direction))):
            known.replies -= min(sum(map(bool, map(len, part.pages.values()))), replies)
            known.queries -= 1
    _enter_whole(known, node, listing)


def _enter_whole(known: KnownGraph, node: int, listing: Listing) -> None:
    known.add(node, listing.ids)
    if listing.left_out:
        known.left_out[listing.left_out] += 1
    if listing.lengths:
        known.lengths[node] = listing.lengths
        if listing.split:
            known.directed[node] = listing.split
    if listing.page_size and not known.page_size:
        known.page_size = listing.page_size
    for direction, page in listing.annotated:
        _enter_own_facts(known, node, direction, page)
        if not listing.left_out and (direction != "in" or not listing.mutual_only):
            _enter_listed_facts(known, page, None)
        if page.truncated:
            known.truncated.add(node)


def _enter_page(
    known: KnownGraph, answers: Answers, node: int, direction: Direction, number: int, sample: bool
) -> None:
    name, place = known.names.ids[node], -1 - number if sample else number
    held = answers.find(name, direction)
    if held is None or place not in held.replies:
        raise NotFetched(f"a page of {name!r} is missing")
    page = held.page(place)
    if (node, direction) not in known.partial:
        known.partial[node, direction] = PartialList()
        known.queries += 1
    part = known.partial[node, direction]
    if page is None:
        part.broken = True
    else:
        listed = known.numbers(page.ids)
        known.beyond_target |= answers.mutual
        _enter_own_facts(known, node, direction, page)
        _enter_listed_facts(known, page, listed)
        if sample:
            part.samples[number] = listed
            return
        part.page_count = part.page_count or page.page_count
        part.broken |= page.truncated
        part.add(number, listed, last=page.cursor is None and not page.truncated)
        if page.cursor is not None and len(listed) and not known.page_size:
            known.page_size = len(listed)
    parts = (known.partial.get((node, side)) for side in answers.directions)
    if (page is None and place == 0) or all(part and part.complete for part in parts):
        listing = answers.whole(name)
        if listing is not None:
            for held in answers.lists_of(name):
                held.listing = None
            listing.annotated = ()
            _enter_whole(known, node, listing)


def _enter_own_facts(known: KnownGraph, node: int, direction: Direction, page: Page) -> None:
    if page.attributes:
        _describe(known, node, page.attributes)
    if page.total is not None and known.totals[node, SIDE[direction]] == UNREPORTED:
        known.totals[node, SIDE[direction]] = page.total
    if page.renamed is not None and str(page.renamed) != str(known.names.ids[node]):
        known.renamed[node] = page.renamed


def _describe(known: KnownGraph, node: int, attributes: Attributes) -> None:
    earlier = known.attributes.get(node)
    known.attributes[node] = {**earlier, **attributes} if earlier else attributes


def _enter_listed_facts(known: KnownGraph, page: Page, listed: Array | None) -> None:
    """What a page says of the nodes on it, for those that the known graph has."""
    if not (page.listed_attributes or page.listed_counts or page.listed_unavailable):
        return
    if listed is None:
        listed = np.array([known.names.get(name, -1) for name in page.ids], np.int32)
    for node, attributes in zip(listed.tolist(), page.listed_attributes or (), strict=False):
        if node >= 0 and attributes is not None:
            known.attributes.setdefault(node, attributes)
    for direction, column in (page.listed_counts or {}).items():
        if direction in SIDE and len(column):
            counts, reported = known.counts[:, SIDE[direction]], np.array(column, float)
            new = (listed >= 0) & (reported >= 0) & (counts[listed] < 0)
            counts[listed[new]] = reported[new]
            known.has_counts = known.has_counts or bool(new.any())
    hidden = (known.names.get(name, -1) for name in page.listed_unavailable or ())
    known.hidden.update(node for node in hidden if node >= 0)


def _enter_counts(known: KnownGraph, answers: Answers, node: int) -> None:
    said = answers.lookups.get(str(known.names.ids[node]))
    if said is None:
        raise NotFetched(f"the counts of {known.names.ids[node]!r} are missing")
    counts = known.counts[node]
    for direction in answers.directions:
        if counts[SIDE[direction]] < 0:
            count = said.get(direction)
            counts[SIDE[direction]] = WITHHELD if count is None else count
    enter_looked_up(known, answers, [node])


def enter_leftovers(known: KnownGraph, answers: Answers, lists: bool) -> None:
    """Once the walk is over, use what was paid for and never given to it.

    That is what lookups said and, with `lists`, the pages of any whole list that it
    stopped in the middle of. Their ids raise the lower bound, unless only mutual links count.
    """
    for held in answers.lists.values() if lists else ():
        node = known.names.get(held.node, -1) if held.replies else -1
        if node < 0 or known.nodes["asked"][node] or answers.listing(held).finished:
            continue
        part = known.partial.setdefault((node, held.direction), PartialList())
        for place in range(part.next_page, answers.listing(held).pages):
            if page := held.page(place):
                _enter_own_facts(known, node, held.direction, page)
                known.beyond_target |= answers.mutual
                part.add(place, known.numbers(page.ids), last=False)
    for node, name in enumerate(known.names.ids if answers.lookups else ()):
        if str(name) in answers.lookups:
            _enter_counts(known, answers, node)


def enter_looked_up(known: KnownGraph, answers: Answers, nodes: Iterable[int]) -> None:
    """Take in the attributes from lookups that no walk asked for. Their counts could steer one."""
    for node in nodes:
        if attributes := answers.lookups.get(str(known.names.ids[node]), {}).get("attributes"):
            _describe(known, node, attributes)
        known.looked_up.add(node)
