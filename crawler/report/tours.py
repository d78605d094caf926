"""How long a run's tours were, from its logged steps."""

from collections import Counter

import numpy as np

from crawler.records.record import Record
from crawler.records.steps import TOURING, tour_columns, unpacked
from crawler.report.reading import opening, per_record

MOST_STEPS = 10**8
MOST_STEPS_UNCACHED = 10**7
CACHED_ARCS = 200_000


def steps_read(record: Record) -> int:
    """Fewer over a graph that outgrows the processor's cache, where a step is five times dearer."""
    known, steps, _ = opening(record)
    return min(steps, MOST_STEPS if known.arc_count <= CACHED_ARCS else MOST_STEPS_UNCACHED)


@per_record
def tour_counts(record: Record) -> Counter[int]:
    """How many tours took each number of steps. Of a very long run, only the first are read."""
    counts: Counter[int] = Counter()
    if (walk := record.run.checkpoint.walk) in TOURING:
        known = opening(record).known
        for batch in tour_columns(walk, known, unpacked(known, record.chunks(steps_read(record)))):
            lengths, tours = np.unique(batch["steps"], return_counts=True)
            counts.update(dict(zip(lengths.tolist(), tours.tolist(), strict=True)))
    return counts
