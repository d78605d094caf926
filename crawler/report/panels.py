"""Which figures a run's report has, and what their captions say."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes

from crawler.formatting import duration
from crawler.records.record import Record
from crawler.report import plots
from crawler.report.crawl_drawing import drawn_part
from crawler.report.estimate_plots import cost_unit
from crawler.report.excerpts import opening, result_of, steps_read, tour_counts
from crawler.report.group_plots import MOST_GROUPS
from crawler.report.report_style import ROW_INCHES
from crawler.report.spending import spending
from crawler.theory.truth import Truth
from oracles.errors import counted

_SIZE = (4.5, 3.2)


class Panel(NamedTuple):
    """One plot of a report, with its words."""

    title: str
    caption: str
    draw: Callable[[Axes], Axes]
    size: tuple[float, float] = _SIZE


def convergence(record: Record, truth: Mapping[str, float]) -> Iterator[Panel]:
    """Against steps as well, if most of them cost no query."""
    history, walked_on = record.history, record.cost.steps > 10 * record.cost.requests
    for against in (cost_unit(record), "steps")[: 1 + walked_on]:
        for name in ("nodes", "edges"):
            if history and name in history[-1].estimates:
                caption = "What the run would have reported, had it stopped at each point."
                if against == "steps":
                    caption = "Steps over lists that were already read cost no queries."
                true = truth.get(name)
                draw = partial(plots.estimate, record, quantity=name, against=against, truth=true)
                yield Panel(f"{name.capitalize()} against {against}", caption, draw)


def groups(record: Record) -> Iterator[Panel]:
    """The groups' sizes, and the first other column of their table."""
    if (result := result_of(record)) and result.groups:
        by, cells = result.groups
        titles = dict.fromkeys(title for row in cells.values() for title in row if title != "share")
        caption = f"The first {MOST_GROUPS} groups." if len(cells) > MOST_GROUPS else ""
        size = (_SIZE[0], 1 + 0.22 * min(len(cells), MOST_GROUPS))
        for title in list(titles)[:2]:
            draw = partial(plots.groups, record, column=title)
            yield Panel(f"{'Nodes' if title == 'nodes' else title} by {by}", caption, draw, size)


def network(record: Record, truth: Mapping[str, float]) -> Iterator[Panel]:
    result, (known, _, whole) = result_of(record), opening(record)
    if not known.answered:
        return
    queried = "the queried nodes" if whole else f"the first {len(known.answered):,} nodes queried"
    bins = "Above 4, degrees share bins that double in width."
    laws = list(result.distributions) if result else []
    for name in laws:
        caption = bins
        if name == laws[0] and result and result.verdict != "exact":
            caption += f" Grey shows {queried}, with no weights."
        if name.startswith("listed"):
            caption += " A list's length includes private nodes and links that are not returned."
        true = truth.network.degrees if isinstance(truth, Truth) and name == "degree" else None
        title = name.replace("in_", "in-").replace("out_", "out-").replace("_", " ").capitalize()
        draw = partial(plots.degrees, record, name=name, truth=true)
        yield Panel(f"{title} distribution", caption, draw)
    if not laws:
        caption = f"The degrees of {queried}."
        if not (known.exhausted and whole):
            caption += " Walks favour hubs, so this is no estimate of the network's distribution."
        yield Panel("Degrees met", f"{caption} {bins}", partial(plots.degrees, record))
    caption = "Distinct ids in the lists read so far. The curve flattens as the lists overlap."
    yield Panel("Discovery", caption, partial(plots.discovery, record, truth=truth.get("nodes")))
    yield from _tours(record)


def _tours(record: Record) -> Iterator[Panel]:
    tours, steps = tour_counts(record), steps_read(record)
    draw = partial(plots.tour_lengths, record)
    part = f" in the first {steps:,} steps" if steps < record.run.checkpoint.steps else ""
    if tours:
        caption = (
            f"{counted(tours.total(), 'tour')}{part}; the longest took"
            f" {counted(max(tours), 'step')}. The more steps lie in rare, long tours, the slower"
            " an estimate settles."
        )
        yield Panel("Tour lengths", caption, draw)
    elif part and record.cost.tours:
        caption = f"No tour ended{part}. An export of the tours has them all."
        yield Panel("Tour lengths", caption, draw, (_SIZE[0], 1))


def cost(record: Record) -> Iterator[Panel]:
    spent = spending(record)
    if not spent.kinds:
        return
    size = (_SIZE[0], ROW_INCHES * max(len(spent.kinds), len(spent.shares)))
    caption = f"{counted(len(spent.sent), 'request')} in all. Each page and each retry is one."
    if lost := record.run.unconfirmed:
        caption += f" Up to {lost:,} more were in flight at a kill."
    yield Panel("Where requests went", caption, partial(plots.requests, record), size)
    caption = f"{duration(spent.seconds)} of running time."
    if spent.breaks:
        stopped = duration(sum(seconds for _, seconds in spent.breaks))
        caption += f" That leaves out {counted(len(spent.breaks), 'break')} of {stopped} in all."
    yield Panel("Where time went", caption, partial(plots.time_spent, record), size)
    yield Panel("Pace", "Where the line is flat, nothing was sent.", partial(plots.pace, record))
    caption = "From sending a request to its end."
    yield Panel("Latency", caption, partial(plots.latency, record))


def crawl(record: Record) -> Iterator[Panel]:
    drawn, known = drawn_part(record), opening(record).known
    if not drawn.queried:
        return
    caption = f"The {counted(drawn.queried, 'node')} queried"
    if drawn.queried < len(known.answered):
        caption = f"The first {drawn.queried:,} nodes queried"
    caption += ", sized by degree"
    if listed := len(drawn.nodes) - drawn.queried:
        caption += f", and {listed:,} more from the lists they gave"
    caption += "." if record.run.traits.directions == ("any",) else ". Directions are not shown."
    yield Panel("The crawl", caption, partial(plots.drawing, record), (5, 5.5))
