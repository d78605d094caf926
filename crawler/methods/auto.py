"""The default method, which picks a walk by what the source offers."""

from crawler.methods.base import Walk
from crawler.methods.rim.walk import RimWalk
from crawler.settings import Settings
from crawler.walking.known import KnownGraph
from oracles.protocol import Traits


def choose(settings: Settings, traits: Traits, known: KnownGraph) -> type[Walk]:
    """Called once the starts' first pages are read, and again if a later list shows that the
    source pages. `traits.page_size` is then the size that was seen."""
    return RimWalk
