"""The tables that rim tours write. Logs hold them, so a field keeps its name and meaning."""

import numpy as np

UNSEEN, RIM, CLOSED = 0, 1, 2
"""No tour enters a closed node: it is in the core, or known to be unavailable."""

RIM_UNSEEN, RIM_RIM, UNSEEN_UNSEEN, UNSEEN_RIM = range(4)
"""The kinds of arc that a tour can take, named by the zones of their ends. Each is the first kind
that leaves its zone, plus the zone that it enters."""

DRAW = 4
"""In place of a kind of arc: the step from home that begins a tour."""

CONFIRMED_RIM, UNCONFIRMED_RIM, BEYOND_RIM = range(3)
"""A visit's stratum: a rim node that lists the core back, another rim node, or an unseen one."""

TOUR = np.dtype(
    [
        ("began", np.int64),  # the time; the next four are the frontier's totals at that time
        ("core", np.int64),
        ("core_links", np.int64),
        ("rim", np.int64),
        ("listings", np.int64),
        ("home", np.float64),  # the total weight of the links from home to the rim
        ("allowed", np.float64),  # it is cut short at its first step beyond this many
    ]
)

VISIT = np.dtype(
    [
        ("tour", np.int32),
        ("time", np.int32),
        ("node", np.int32),
        ("arc", np.int32),  # the one that was tried
        ("to_unseen", np.int32),  # how many of the node's arcs lead to each zone
        ("to_rim", np.int32),
        ("listings", np.int32),  # arcs from the core to it, and how many of them it lists back
        ("anchors", np.int32),
        ("to_home", np.float64),  # the weight of its link to home
        ("share", np.float64),  # 1 ÷ the weight of all its links; 0 if the tour cannot be there
        ("came_weight", np.float64),  # the weight of the link that was tried
        ("came_by", np.int8),  # its kind
        ("moved", np.bool_),  # False if it was dead, so that the tour stayed where it was
        ("stratum", np.int8),
        ("last", np.bool_),  # whether the tour ended here
    ],
    align=True,
)
"""One for each step."""
