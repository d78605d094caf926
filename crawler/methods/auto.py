"""The default method, which picks a walk by what the source offers."""

from crawler.methods.base import Walk
from crawler.methods.paged.paged_walk import PagedWalk
from crawler.methods.rim.walk import RimWalk
from crawler.settings import Settings
from crawler.walking.known import KnownGraph
from oracles.protocol import Traits


def choose(settings: Settings, traits: Traits, known: KnownGraph) -> type[Walk]:
    """Paged tours on a source that pages, batches or gives counts in its lists, and else rim tours.

    Called once the starts' first pages are read, and again if a later list shows that the source
    pages. `traits.page_size` is then the size that was seen.
    """
    # Only whole lists can show that a link is mutual, what its ends share, or that one is too long.
    mutual = settings.links == "mutual" or traits.directions == ("out",)
    if mutual or settings.needs_links or settings.max_degree:
        return RimWalk
    return PagedWalk if traits.page_size or traits.pages_batch or known.has_counts else RimWalk
