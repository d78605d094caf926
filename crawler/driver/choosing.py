"""Which walk a run makes, and what it needs to know of its starts."""

from dataclasses import replace

from crawler.driver.job import BadStart, Job
from crawler.fetching.answers import Answers
from crawler.log.runs import Checkpoint
from crawler.measures import Measures
from crawler.methods import walk_for
from crawler.methods.base import Walk
from crawler.walking.asks import Ask, PageAsk
from crawler.walking.known import KnownGraph
from oracles.protocol import Traits


def shown_traits(traits: Traits, known: KnownGraph) -> Traits:
    """The source's traits, with a page size that it did not declare but has shown."""
    return replace(traits, page_size=traits.page_size or known.page_size)


def choose_walk(job: Job, point: Checkpoint, known: KnownGraph) -> tuple[type[Walk], bool]:
    """The walk, and whether another would take over if the source proved to page.

    Measures that were added on resuming have no say, since they must not alter the walk.
    """
    settings, traits = job.settings, shown_traits(job.traits, known)
    if point.method:
        settings = replace(settings, method=point.method)
    if point.by_request:
        settings = replace(settings, **vars(Measures()), epsilon_on=None)
    walk = walk_for(settings, traits, known)
    if traits.page_size:
        return walk, False
    return walk, walk is not walk_for(settings, replace(traits, page_size=100), known)


def asks_of_starts(known: KnownGraph, answers: Answers, whole: bool) -> list[Ask]:
    """What is still to be read of the starts: their whole lists, or else their first pages."""
    unread = [node for node in known.starts.tolist() if not known.nodes["asked"][node]]
    if whole:
        return list(unread)
    sides = ((node, side) for node in unread for side in answers.directions)
    return [PageAsk(node, side, 0) for node, side in sides if (node, side) not in known.partial]


def require_good_starts(known: KnownGraph) -> None:
    for node in known.starts.tolist():
        if known.nodes["asked"][node] and not known.arcs_of(node):
            name = known.names.ids[node]
            cause = "has no neighbours"
            if known.left_out["giant"]:
                cause = "exceeds `max_degree`"
            elif known.left_out["unavailable"]:
                cause = "is unknown or private"
            raise BadStart(f"the start {name!r} {cause}")
