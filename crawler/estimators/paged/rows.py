"""The tables that paged tours log.

A run is a series of *stages*. Each fixes every node's zone, and its tours keep to those zones. On a
directed source a link is an arc in either direction, so a mutual pair is two links.
"""

import numpy as np

from crawler.walking.arrays import Array

UNSEEN, RIM, COUNTED_RIM, CORE, GIANT, COUNTED_GIANT, DEAD = range(7)
"""The zones. A *giant* has a list that is too long to read and cannot be sampled. *Counted* nodes
have a reported degree that the stage trusts. Tours enter only the first three zones."""

DRAW, STEP, STAY, SIDE_VISIT = range(4)
"""How a visit came about: from home, by trying a link, by passing over a link of a sampled list,
or by a branch that stops there."""

MOVED, FOUND_DEAD, FOUND_GIANT = range(3)
"""What became of a try. Unless it moved, the visit is to the node that the tour was already at."""

STAGE = np.dtype(
    [
        ("answers", np.int32),  # whole lists so far
        ("cap", np.int32),  # the most links of a list that is read whole
        ("allowance", np.int32),  # the steps after which a tour is cut
        ("uses_counts", np.bool_),
        ("sound_counts", np.bool_),  # whether hardly any count has been far off
        ("count_scale", np.float32),  # length ÷ count, over the lists read whole
        ("within_unseen", np.float32),  # the weight of a link between two unseen nodes
        ("home", np.float64),  # the weight of all of home's links
        ("core", np.int32),
        ("core_links", np.int64),
        ("core_ends", np.int64),  # its nodes' links, with those to hubs twice
        ("core_mutual_ends", np.int64),
        ("large_links", np.int64),  # of its nodes that have over a third of the cap
        ("large_to_hubs", np.int64),
        ("hub_links", np.int64),  # of its nodes that were once hubs
        ("hub_to_hubs", np.int64),
        ("hubs_read", np.int32),
        ("rim", np.int32),
        ("rim_listings", np.int64),  # links from the core
        ("counted_rim", np.int32),
        ("counted_rim_listings", np.int64),
        ("counted_rim_size", np.float64),
        ("counted_home", np.float64),  # the weight of home's links to the counted rim
        ("giants", np.int32),  # counted or not
        ("giant_listings", np.int64),
        ("open_giants", np.int32),  # those whose length is unknown
        ("counted_giant_listings", np.int64),
        ("counted_giant_links", np.float64),  # as reported
        ("from_giants", np.int32),  # ids first met while reading on in giants' lists
    ]
)

TOUR = np.dtype(
    [
        ("stage", np.int32),
        ("rim_size", np.float64),  # the total `size` of the uncounted rim, or an estimate of it
    ]
)

VISIT = np.dtype(
    [
        ("tour", np.int32),
        ("came", np.int8),
        ("outcome", np.int8),
        ("source_zone", np.int8),  # these six describe the link that was tried
        ("target_zone", np.int8),
        ("link_weight", np.float32),
        ("promise", np.float32),  # a guess at 1/degree of its target, 1 on average
        ("target_count", np.int32),  # its target's reported degree, or -1
        ("source_degree", np.int32),  # or 0 if the tour was going back the way it came
        ("node", np.int32),
        ("zone", np.int8),
        ("from_giant", np.bool_),
        ("size", np.float32),  # of a rim node: a measure whose total over its zone is known
        ("listings", np.int32),  # of a rim node: links from the core, as the core lists them
        ("to_home", np.float32),  # 0 unless a confirmed link joins it to what the stage knew
        ("share", np.float32),  # 1 ÷ the weight of its links, or 0 after a draw that failed
        ("branching", np.float32),  # side visits made for each step, along the link it came by
        ("promised", np.float32),  # Σ promise over its links to the unseen
        ("last", np.bool_),  # whether the tour went home from here
        ("whole", np.bool_),  # if not, the sums below are scaled up from one page
        ("to_unseen", np.float32),
        ("to_rim", np.float32),
        ("to_counted_rim", np.float32),
        ("to_core", np.float32),
        ("to_counted_giants", np.float32),
        ("to_other_giants", np.float32),
        ("probed", np.bool_),  # whether counts tell how many links lead to giants
        ("presumed_unseen_giants", np.float32),  # by the links looked up, among `to_unseen`
        ("presumed_rim_giants", np.float32),  # and among `to_rim`
        ("unseen_giants", np.float32),  # Σ 1/degree over the unseen ones among those
        ("to_hubs", np.float32),  # to nodes that are or have been giants, or are sampled
        ("mutual", np.float32),  # of its links, those that belong to a mutual pair
        ("mutual_to_hubs", np.float32),
    ]
)


def degrees(visits: Array) -> Array:
    """The links of each visit's node that were not known to be dead."""
    zones = ("unseen", "rim", "counted_rim", "core", "counted_giants", "other_giants")
    links: Array = np.sum([visits[f"to_{zone}"] for zone in zones], axis=0)
    return links
