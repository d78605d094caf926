"""Signs, in the answers themselves, that a source is not what a run assumes.

Any of them means that the run gives no confident size.
"""

from collections.abc import Iterator
from math import prod

import numpy as np
from scipy.special import bdtrc

from crawler.driver.renames import MOST_ONE_WAY, announced, one_way_arcs, suspected
from crawler.fetching.outages import IMPROBABLE, chance_of_blank
from crawler.settings import Settings
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from oracles.protocol import Traits

_BY_CHANCE = 1e-4
_LISTS_OF_ONE_LENGTH = 10
_MOST_RENAMED = 0.005
"""A smaller share of nodes that count twice is far inside any interval."""


def expects_one_way_links(traits: Traits, settings: Settings) -> bool:
    return traits.directions == ("out",) or (
        traits.directions == ("any",) and settings.links == "mutual"
    )


def audit(known: KnownGraph, traits: Traits, settings: Settings, verified: bool) -> list[str]:
    """A sentence for each sign. `verified` says that the doubtful answers were asked for again."""
    warnings = []
    if count := len(known.truncated):
        warnings.append(f"The source cut {count:,} of the lists short, so links are missing.")
    if not traits.local:
        warnings += _trailing_blanks(known, verified, traits.pages_batch or 0)
    if known.dead_arcs and not expects_one_way_links(traits, settings):
        one_way = one_way_arcs(known)
        causes = (_capped_lists(known, one_way), _unreturned(known, one_way, traits))
        warnings += [found for cause in causes for found in cause][:1]
    if not (warnings or traits.local) and (count := counted_twice(known, verified)):
        warnings.append(
            f"About {count:,} nodes seem to go by two ids, as when accounts are renamed during a"
            " crawl, and so count twice. Use ids that never change, if the source has them."
        )
    return warnings


def counted_twice(known: KnownGraph, verified: bool) -> int:
    """How many nodes may be counted under two ids, if they are enough to matter."""
    pairs = {*announced(known), *(() if verified else suspected(known))}
    count = len({old for old, _ in pairs})
    if known.exhausted:
        return count
    # Links that are lost at random make a few pairs look alike too.
    by_chance = 2 + len(one_way_arcs(known)) / 20
    return count if count > max(_MOST_RENAMED * len(known.answered), by_chance) else 0


def _trailing_blanks(known: KnownGraph, verified: bool, batch: int) -> Iterator[str]:
    """A cache in front of a broken source can pass the test of a good list, so a long enough streak
    stands even if it was verified. A `batch` of blanks is no sign, since a private node is finished
    with sooner than the others in its batch."""
    degrees = known.nodes["degree"][known.answered]
    end = int(np.flatnonzero(degrees).max(initial=-1)) + 1
    blanks, streak = end - np.count_nonzero(degrees), len(degrees) - end
    chance = prod(chance_of_blank(int(blanks) + k, end + k) for k in range(streak - batch))
    if chance < (IMPROBABLE**3 if verified else IMPROBABLE):
        yield (
            f"The last {streak:,} lists were all empty or unavailable, which looks like an outage"
            " at the source. Resuming the run asks for them again."
        )


def _capped_lists(known: KnownGraph, one_way: Array) -> Iterator[str]:
    """The longest lists omit links far more often than the rest, or many have just that length."""
    nodes = np.array(list(known.lengths) or known.answered)
    lengths = np.array(list(known.lengths.values()) or known.nodes["degree"][nodes][:, None])
    targets, listed = known.arcs["target"][one_way], known.nodes["listed"][nodes]
    omitted = np.bincount(targets, minlength=known.node_count)[nodes]
    readable = lengths.any(axis=1)
    for column in lengths.T:
        longest = column.max()
        at_cap, others = readable & (column == longest), readable & (column != longest)
        missing, count = int(omitted[at_cap].sum()), int(at_cap.sum())
        usual = (omitted[others].sum() + 1) / (listed[others].sum() + 2)
        nearly = np.count_nonzero(others & (column >= 0.8 * longest))
        piled_up = count >= _LISTS_OF_ONE_LENGTH + 5 * nearly
        odd = missing and bdtrc(missing - 1, listed[at_cap].sum(), usual) < _BY_CHANCE
        if (odd and missing >= 3) or (piled_up and missing > usual * listed[at_cap].sum()):
            yield (
                f"No list is longer than {longest:,} ids, and the {count:,} of that length omit"
                f" {missing:,} links that other lists have. The source probably caps its lists,"
                " or pages them in a way that is not being followed."
            )


def _unreturned(known: KnownGraph, one_way: Array, traits: Traits) -> Iterator[str]:
    checked = len(one_way) + len(known.confirmed_arcs())
    none_returned = known.exhausted and len(one_way) == checked > 0
    many = len(one_way) and bdtrc(len(one_way) - 1, checked, MOST_ONE_WAY) < 0.01
    if none_returned or many:
        cause = "its lists are cut short, or its out- and in-lists are swapped or out of date."
        if traits.directions == ("any",):
            cause = (
                "the network is directed, or its lists are cut short. For the mutual links of a"
                ' directed network, give `links="mutual"`.'
            )
        if none_returned:
            cause = f"the start goes by another id in other nodes' lists, {cause}"
        yield (
            f"Of {checked:,} links that were checked, {len(one_way):,} are not listed back by their"
            f" other end. Probably {cause}"
        )
